"""Tower models beside people: Figure 6, and how well each follows the votes."""

from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys import charts
from intuphys.people.comparison import draw_agreement
from intuphys.people.towers.accuracy import NO_STUDY
from intuphys.people.towers.human_fit import VOTES_KIND
from intuphys.report.towers.scores import DATASETS, featured_lines, read_result, shared_legend
from intuphys.storage import read_table
from intuphys.towers.photos import Photos

PEOPLE_LINE = {"label": "People", "color": charts.PEOPLE, "marker": "o"}


def draw_people(roster: Path, roc: Path, by_height: Path, subjects: Path, out: Path) -> None:
    """A row per study and kind of tower. Without responses, the synthetic row holds models alone."""
    lines = featured_lines(roster) | {"people": PEOPLE_LINE}
    curves, heights, people = (read_result(path) for path in (roc, by_height, subjects))
    shown = people.drop_duplicates(["study", "dataset"])
    has_all = shown["study"].isin(shown.loc[shown["dataset"] == "real", "study"])
    shown = shown[~(has_all & shown["dataset"].isin(["real_test", "real_dev"]))]
    rows = list(zip(shown["study"], shown["dataset"], shown["label"], strict=True))
    if "synthetic" not in set(shown["dataset"]):
        rows.append((NO_STUDY, "synthetic", "Models alone: the paper's responses are lost"))

    figure, axes = charts.new_figure(len(rows), 2, height=0.6 + 2.9 * len(rows), width_ratios=[1, 1.6])
    for (left, right), (study, dataset, label) in zip(axes, rows, strict=True):
        own = [t[(t["study"] == study) & (t["dataset"] == dataset)] for t in (curves, heights, people)]
        _draw_roc(left, own[0], lines)
        _draw_heights(right, own[1], own[2], lines)
        left.set_title(DATASETS.get(dataset, dataset), loc="left")
        right.set_title(label, loc="left")
    shared_legend(figure)
    charts.save_figure(figure, out)


def draw_human_fit(table: Path, out: Path) -> None:
    """A panel per study, with each model's correlation beside the ceiling and the target."""
    rows = read_result(table).astype({"towers": int})
    models = rows[rows["model"] != "ceiling"].drop_duplicates("model")
    studies = rows.dropna(subset="r")["study"].unique()
    width = 3.2 + 2 * len(studies)
    figure, axes = charts.new_figure(
        1, len(studies), 1.3 + 0.22 * len(models), width, sharex=True, sharey=True
    )
    for panel, study in zip(axes[0], studies, strict=True):
        scores = rows[rows["study"] == study].set_index("model")
        ceiling, scores = scores.loc["ceiling"], scores.loc[models["model"]].reset_index()
        for is_observer, color, label in (
            (True, charts.VERMILION, "Model of people"),
            (False, charts.BLUE, "Other"),
        ):
            part = scores[(scores["group"] == "observer") == is_observer]
            panel.hlines(part.index, part["r_low"], part["r_high"], color)
            panel.plot(part["r"], part.index, "o", color=color, label=label)
        for place in scores.index[scores["towers"] == 0]:
            panel.text(0.03, place, "not run", color=charts.GREY, va="center", fontsize="small")
        panel.axvline(ceiling["r"], color=charts.PEOPLE, linewidth=1, label="Noise ceiling")
        if pd.notna(ceiling["target"]):
            panel.axvline(
                ceiling["target"], color=charts.GREEN, linewidth=1, linestyle="--", label="Our target"
            )
        panel.axvline(0, **charts.REFERENCE)
        panel.set(title=f"{study}\n{ceiling['towers']} towers", xlabel="r with the votes")
    axes[0, 0].set_yticks(range(len(models)), models["label"])
    axes[0, 0].set_ylim(len(models) - 0.4, -0.6)
    shared_legend(figure)
    charts.save_figure(figure, out)


def draw_votes(roster: Path, table: Path, votes: Path, out: Path) -> None:
    """A row per study: the votes on each tower against each observer and each featured model."""
    scores, points = read_result(table), read_table(votes, VOTES_KIND)
    models = [*scores.loc[scores["group"] == "observer", "model"].unique(), *featured_lines(roster)]
    studies = points["study"].unique()
    figure, axes = charts.new_figure(
        len(studies), len(models), 2.6 * len(studies), 2.4 * len(models), sharey=True
    )
    for panels, study in zip(axes, studies, strict=True):
        rows = (
            scores[scores["study"] == study]
            .set_index("model")
            .rename(columns={"r_low": "low", "r_high": "high"})
        )
        for panel, model in zip(panels, models, strict=True):
            own, row = points[(points["study"] == study) & (points["model"] == model)], rows.loc[model]
            draw_agreement(panel, own, row["label"], {**row, "ceiling": rows.loc["ceiling", "r"]})
            panel.set_visible(len(own) > 0)
        panels[0].set_ylabel(f"Votes in {study}")
    charts.save_figure(figure, out)


def draw_disagreements(table: Path, votes: Path, dev_photos: Path, out: Path) -> None:
    """A row per model: the dev photos on which it is furthest from the study with the most voters."""
    scores, photos = read_result(table), Photos.read(dev_photos)
    models = scores[(scores["group"] == "observer") | (scores["model"] == "derender")].drop_duplicates(
        "model"
    )
    points = read_table(votes, VOTES_KIND).query("study == 'schulze_buschoff2025'")
    points = points.assign(
        id=points["stimulus"].str.removeprefix("real/"), gap=(points["people"] - points["prediction"]).abs()
    )
    points = points[points["id"].isin(photos)].sort_values(["gap", "id"], ascending=False)
    figure, axes = charts.new_figure(len(models), 5, 2 * len(models), subplot_kw={"xticks": [], "yticks": []})
    for panels, model in zip(axes, models.itertuples(), strict=True):
        for panel, tower in zip(panels, points[points["model"] == model.model].itertuples(), strict=False):
            panel.imshow(photos[tower.id])
            panel.set_title(f"People {tower.people:.0%}, model {tower.prediction:.0%}", fontsize="small")
        panels[0].set_ylabel(fill(model.label, 20))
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
