"""The reliability diagram, and accuracy against distance from tipping."""

from pathlib import Path

import numpy as np

from intuphys.report import style
from intuphys.report.towers.legend import DATASETS, featured_lines, read_result, shared_legend


def draw_reliability(roster: Path, bins: Path, out: Path) -> None:
    table = read_result(bins)
    datasets = ["synthetic", "real_test" if "real_test" in set(table["dataset"]) else "real_dev"]
    figure, axes = style.new_figure(1, len(datasets), height=4.2, sharey=True)
    for panel, dataset in zip(axes[0], datasets, strict=True):
        panel.plot([0, 1], [0, 1], **style.REFERENCE)
        for model, line in featured_lines(roster).items():
            rows = table[(table["model"] == model) & (table["dataset"] == dataset)]
            panel.plot(rows["p_fall"], rows["fell"], **line)
        panel.set(title=DATASETS[dataset], xlabel="Predicted probability of a fall")
    axes[0, 0].set_ylabel("Share that fell")
    shared_legend(figure)
    style.save_figure(figure, out)


def draw_margins(roster: Path, by_margin: Path, out: Path) -> None:
    table, lines = read_result(by_margin), featured_lines(roster)
    starts = np.sort(table["distance"].unique())
    figure, ((panel,),) = style.new_figure(height=3.6)
    for offset, (model, line) in zip(np.linspace(-0.08, 0.08, len(lines)), lines.items(), strict=True):
        rows = table[table["model"] == model]
        place = np.searchsorted(starts, rows["distance"]) + offset
        panel.vlines(place, 100 * rows["low"], 100 * rows["high"], line["color"], linewidth=1)
        panel.plot(place, 100 * rows["accuracy"], **line)
    bands = table.drop_duplicates("distance").sort_values("distance")
    names = [
        f"{band.distance:g} to {band.up_to:g}\n{band.n:,} towers".replace("to inf", "and more")
        for band in bands.itertuples()
    ]
    panel.set_xticks(range(len(starts)), names)
    panel.axhline(50, **style.REFERENCE)
    panel.set(xlabel="Distance from tipping (block widths)", ylabel="Accuracy (%)")
    shared_legend(figure)
    style.save_figure(figure, out)
