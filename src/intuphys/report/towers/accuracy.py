"""Table 1 as a chart: every model's accuracy, beside the paper's and people's."""

from pathlib import Path

import numpy as np

from intuphys.report import style
from intuphys.report.towers.legend import DATASETS, read_result, shared_legend


def draw_accuracy(table: Path, out: Path) -> None:
    rows = read_result(table)
    datasets = ["synthetic", *(["real_test", "real"] if "real" in rows else ["real_dev"])]
    figure, axes = style.new_figure(1, len(datasets), height=1.2 + 0.24 * len(rows), sharex=True, sharey=True)
    place = np.arange(len(rows))
    people = (rows["group"] == "people").to_numpy()
    for panel, dataset in zip(axes[0], datasets, strict=True):
        for chosen, color, label in ((~people, style.BLUE, "This run"), (people, style.PEOPLE, "People")):
            panel.hlines(
                place[chosen], *(100 * rows.loc[chosen, f"{dataset}_{e}"] for e in ("low", "high")), color
            )
            panel.plot(100 * rows.loc[chosen, dataset], place[chosen], "o", color=color, label=label)
        if f"paper_{dataset}" in rows:
            panel.plot(100 * rows[f"paper_{dataset}"], place, "x", color=style.VERMILION, label="The paper")
        panel.axvline(50, **style.REFERENCE)
        panel.grid(axis="y", color="#EEEEEE")
        panel.set(title=DATASETS[dataset], xlabel="Accuracy (%)", axisbelow=True)
    axes[0, 0].set_xlim(right=100)
    axes[0, 0].set_yticks(place, rows["label"])
    axes[0, 0].set_ylim(len(rows) - 0.4, -0.6)
    shared_legend(figure)
    style.save_figure(figure, out)
