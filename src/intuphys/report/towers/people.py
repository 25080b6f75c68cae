"""Figure 6: ROC curves and accuracy by height, for people and the featured models."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys import charts
from intuphys.people.tower_comparison import NO_STUDY
from intuphys.report.towers.scores import DATASETS, featured_lines, read_result, shared_legend

PEOPLE_LINE = {"label": "People", "color": charts.PEOPLE, "marker": "o"}


def draw_people(roster: Path, roc: Path, by_height: Path, subjects: Path, out: Path) -> None:
    """A row per study and kind of tower. Without responses, the synthetic row holds models alone."""
    lines = featured_lines(roster) | {"people": PEOPLE_LINE}
    curves, heights, people = (read_result(path) for path in (roc, by_height, subjects))
    shown = people.drop_duplicates(["study", "dataset"])
    has_all = shown["study"].isin(shown.loc[shown["dataset"] == "real", "study"])
    shown = shown[~(has_all & shown["dataset"].isin(["real_test", "real_dev"]))]
    rows = list(zip(shown["study"], shown["dataset"], shown["label"], strict=True))
    answered = curves[(curves["dataset"] == "synthetic") & (curves["study"] != NO_STUDY)]
    if (answered["model"] == "people").all():
        rows.append((NO_STUDY, "synthetic", "Models alone: the paper's responses are lost"))

    figure, axes = charts.new_figure(len(rows), 2, height=0.6 + 2.9 * len(rows), width_ratios=[1, 1.6])
    for (left, right), (study, dataset, label) in zip(axes, rows, strict=True):
        own = [t[(t["study"] == study) & (t["dataset"] == dataset)] for t in (curves, heights, people)]
        _draw_roc(left, own[0], lines)
        _draw_heights(right, own[1], own[2], lines)
        left.set_title(DATASETS[dataset], loc="left")
        right.set_title(label, loc="left")
    shared_legend(figure)
    charts.save_figure(figure, out)


def _draw_roc(panel: Axes, curves: pd.DataFrame, lines: dict[str, dict[str, Any]]) -> None:
    for model, line in lines.items():
        curve = curves[curves["model"] == model]
        if len(curve):
            panel.plot([0, *curve["false_alarms"]], [0, *curve["hits"]], **line, markevery=10)
    panel.plot([0, 1], [0, 1], **charts.REFERENCE)
    panel.set(xlabel="False alarm rate", ylabel="Hit rate")


def _draw_heights(
    panel: Axes, heights: pd.DataFrame, subjects: pd.DataFrame, lines: dict[str, dict[str, Any]]
) -> None:
    offsets = np.linspace(-0.3, 0.25, len(lines))
    for offset, (model, line) in zip(offsets, lines.items(), strict=True):
        rows = heights[heights["model"] == model]
        panel.vlines(rows["n_blocks"] + offset, 100 * rows["low"], 100 * rows["high"], line["color"])
        panel.plot(rows["n_blocks"] + offset, 100 * rows["accuracy"], linestyle="", markersize=6, **line)
    each = subjects[subjects["towers"] != "all"]
    if len(each):
        place = (
            each["towers"].astype(int) + offsets[-1] + np.random.default_rng(0).uniform(0.05, 0.2, len(each))
        )
        look: dict[str, Any] = {"s": 12, "facecolors": "none", "edgecolors": charts.GREY, "linewidths": 0.7}
        panel.scatter(place, 100 * each["accuracy"], label="One subject", **look)
    panel.axhline(50, **charts.REFERENCE)
    panel.set(xlabel="Blocks", ylabel="Accuracy (%)", xticks=heights["n_blocks"].unique())
    panel.set_ylim(top=103)
