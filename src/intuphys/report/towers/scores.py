"""Charts of the tower models' scores, in names and colours that they keep from one to the next."""

from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from intuphys import charts
from intuphys.stats.intervals import wilson
from intuphys.storage import read_table

DATASETS = {
    "synthetic": "Synthetic towers",
    "tall": "Towers of 5 and 6",
    "real": "All photos, with dev",
    "real_test": "Test photos",
    "real_dev": "Dev photos",
}


def read_result(path: Path) -> pd.DataFrame:
    """Read a result table in which any name, even `NA` or `2024`, stays a name."""
    names = dict.fromkeys(("model", "label", "study", "dataset", "towers"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def without_fitting(table1: pd.DataFrame, by_fitting: pd.DataFrame) -> pd.DataFrame:
    """Table 1, with every model's accuracy on photos as it is when nothing is fitted to their labels."""
    table = table1.set_index("model")
    fitted = by_fitting[(by_fitting["reported"] == "fitted") & by_fitting["model"].isin(table.index)]
    for model, splits in fitted.groupby("model"):
        table.loc[model, table.columns.str.startswith("real")] = np.nan
        for dataset, rows in [*splits.groupby("dataset"), ("real", splits)]:
            if dataset in table:
                share = np.average(rows["unfitted"], weights=rows["n"])
                columns = [dataset, f"{dataset}_low", f"{dataset}_high"]
                table.loc[model, columns] = [share, *wilson(share, rows["n"].sum())]
    return table.reset_index()


def featured_lines(roster: Path) -> dict[str, dict[str, Any]]:
    """Plot options for each featured model, strongest kind first."""
    models = read_result(roster).query("featured").iloc[::-1]
    return {
        row.model: {"label": row.label, "color": color, "marker": marker}
        for row, color, marker in zip(models.itertuples(), cycle(charts.PALETTE), cycle(charts.MARKERS))
    }


def shared_legend(figure: Figure) -> None:
    """One legend under the figure, with each label of any panel once."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        found, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, found, strict=True))
    if handles:
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=3)


def draw_accuracy(table: Path, by_fitting: Path, out: Path) -> None:
    rows = without_fitting(read_result(table), read_result(by_fitting))
    datasets = ["synthetic", *(["real_test", "real"] if "real" in rows else ["real_dev"])]
    figure, axes = charts.new_figure(
        1, len(datasets), height=1.2 + 0.24 * len(rows), sharex=True, sharey=True
    )
    place = np.arange(len(rows))
    people = (rows["group"] == "people").to_numpy()
    for panel, dataset in zip(axes[0], datasets, strict=True):
        for chosen, color, label in ((~people, charts.BLUE, "This run"), (people, charts.PEOPLE, "People")):
            panel.hlines(
                place[chosen], *(100 * rows.loc[chosen, f"{dataset}_{e}"] for e in ("low", "high")), color
            )
            panel.plot(100 * rows.loc[chosen, dataset], place[chosen], "o", color=color, label=label)
        if f"paper_{dataset}" in rows:
            panel.plot(100 * rows[f"paper_{dataset}"], place, "x", color=charts.VERMILION, label="The paper")
        panel.axvline(50, **charts.REFERENCE)
        panel.grid(axis="y", color="#EEEEEE")
        panel.set(title=DATASETS[dataset], xlabel="Accuracy (%)", axisbelow=True)
    axes[0, 0].set_xlim(right=100)
    axes[0, 0].set_yticks(place, rows["label"])
    axes[0, 0].set_ylim(len(rows) - 0.4, -0.6)
    shared_legend(figure)
    charts.save_figure(figure, out)


def draw_reliability(roster: Path, bins: Path, out: Path) -> None:
    table = read_result(bins)
    datasets = ["synthetic", "real_test" if "real_test" in set(table["dataset"]) else "real_dev"]
    figure, axes = charts.new_figure(1, len(datasets), height=4.2, sharey=True)
    for panel, dataset in zip(axes[0], datasets, strict=True):
        panel.plot([0, 1], [0, 1], **charts.REFERENCE)
        for model, line in featured_lines(roster).items():
            rows = table[(table["model"] == model) & (table["dataset"] == dataset)]
            panel.plot(rows["p_fall"], rows["fell"], **line)
        panel.set(title=DATASETS[dataset], xlabel="Predicted probability of a fall")
    axes[0, 0].set_ylabel("Share that fell")
    shared_legend(figure)
    charts.save_figure(figure, out)


def draw_margins(roster: Path, by_margin: Path, out: Path) -> None:
    table, lines = read_result(by_margin), featured_lines(roster)
    starts = np.sort(table["distance"].unique())
    figure, ((panel,),) = charts.new_figure(height=3.6)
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
    panel.axhline(50, **charts.REFERENCE)
    panel.set(xlabel="Distance from tipping (block widths)", ylabel="Accuracy (%)")
    shared_legend(figure)
    charts.save_figure(figure, out)


CURVE_COLUMNS = 4
SPLITS = {"train": ("Training", charts.BLUE, "-"), "validation": ("Validation", charts.VERMILION, "--")}


def draw_learning_curves(curves: list[Path], labels: list[str], out: Path) -> None:
    lines = -(-len(curves) // CURVE_COLUMNS)
    figure, axes = charts.new_figure(2 * lines, CURVE_COLUMNS, height=0.4 + 3.1 * lines)
    pairs = [
        axes[2 * line : 2 * line + 2, column] for line in range(lines) for column in range(CURVE_COLUMNS)
    ]
    for (above, below), path, label in zip(pairs, curves, labels, strict=False):
        points = read_table(path, "learning_curve")
        _draw_measure(above, points, "loss")
        _draw_measure(below, points, "accuracy")
        above.set_title(fill(label, 26), fontsize=8)
        (below if below.lines else above).set_xlabel("Examples seen")
        above.set_ylabel("Loss")
        below.set_ylabel("Fall accuracy")
    for panel in figure.axes:
        panel.set_visible(bool(panel.lines))
    shared_legend(figure)
    charts.save_figure(figure, out)


def _draw_measure(panel: Axes, points: pd.DataFrame, measure: str) -> None:
    for (_, split), curve in points[points["measure"] == measure].groupby(["learning_rate", "split"]):
        label, color, dashes = SPLITS[split]
        if "chosen" in curve and not curve["chosen"].all():
            label, color = "Another learning rate", "#CCCCCC"
        order = 1 if color == "#CCCCCC" else 2
        panel.plot(curve["examples"], curve["value"], f".{dashes}", color=color, label=label, zorder=order)
    panel.xaxis.set_major_locator(MaxNLocator(3))
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.tick_params(labelsize=7)
