"""The paper's Figure 5: the observers' answers beside people's."""

from pathlib import Path

from intuphys.charts import new_figure, save_figure
from intuphys.people.pucks.questions import PUBLISHED
from intuphys.pucks.theory import PROPERTIES
from intuphys.report.pucks.parts import LABELS, TITLES, draw_confusion, read_study


def draw(confusions: Path, fit: Path, out: Path) -> None:
    matrices = read_study(confusions, PUBLISHED)
    correlations = read_study(fit, PUBLISHED).set_index(["model", "property"])["r_in_sample"]
    figure, axes = new_figure(len(PROPERTIES), len(LABELS), height=7.4, sharey="row")
    for row, name in zip(axes, PROPERTIES, strict=True):
        for axis, (model, label) in zip(row, LABELS.items(), strict=True):
            draw_confusion(axis, matrices, model, name)
            axis.set_title(label if model == "people" else f"{label}, r = {correlations[model, name]:.2f}")
        row[0].set_ylabel(f"{TITLES[name]}: answer")
    figure.supxlabel("Truth", size=9)
    save_figure(figure, out)
