"""Each observer's cross-validated correlation with people, between the two references."""

from pathlib import Path

import pandas as pd

from intuphys.charts import BLACK, GREY, new_figure, save_figure
from intuphys.pucks.theory import PROPERTIES
from intuphys.report.pucks.parts import COLORS, LABELS, TITLES

REFERENCES = {
    "truth_only": ("Guess from the true answer", GREY, "--"),
    "ceiling": ("Noise ceiling", BLACK, ":"),
}


def draw(fit: Path, out: Path) -> None:
    table = pd.read_csv(fit).set_index(["property", "model"])
    models = [model for model in LABELS if model != "people"]
    figure, axes = new_figure(1, len(PROPERTIES), height=3.0, sharey=True)
    for axis, name in zip(axes[0], PROPERTIES, strict=True):
        rows = table.loc[name]
        for position, model in enumerate(models):
            axis.vlines(position, rows["r_low"][model], rows["r_high"][model], color=COLORS[model])
            axis.plot(position, rows["r"][model], "o", color=COLORS[model], markersize=6)
        for model, (label, color, dashes) in REFERENCES.items():
            axis.axhline(rows["r"][model], color=color, linestyle=dashes, linewidth=1, label=label)
        axis.set_xticks(range(len(models)), [LABELS[model] for model in models], size=7)
        axis.set(title=TITLES[name], xlim=(-0.5, len(models) - 0.5))
    axes[0, 0].set_ylabel("r with answer shares, world left out")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    save_figure(figure, out)
