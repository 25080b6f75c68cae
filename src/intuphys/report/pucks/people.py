"""The paper's Figure 4: how people answer."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys.charts import BLACK, GREY, VERMILION, new_figure, save_figure
from intuphys.people.pucks.ratings import LEVELS, answer_probabilities
from intuphys.pucks.theory import ANSWERS
from intuphys.report.pucks.parts import ANSWER_COLORS, TITLES, draw_confusion, read_study
from intuphys.storage import read_table


def _draw_regression(axis: Axes, draws: pd.DataFrame, confusions: pd.DataFrame, name: str) -> None:
    values = np.linspace(LEVELS[name][0], LEVELS[name][-1], 40)
    curves = answer_probabilities(draws["slope"].to_numpy(), draws[["lower", "upper"]].to_numpy(), values)
    axis.stackplot(values, curves.mean(axis=0).T, colors=ANSWER_COLORS, labels=ANSWERS[name], alpha=0.6)
    low, high = np.percentile(curves.cumsum(axis=-1), [2.5, 97.5], axis=0)
    for boundary in range(2):
        axis.fill_between(values, low[:, boundary], high[:, boundary], color=BLACK, alpha=0.5, linewidth=0)
    for truth, rows in confusions[
        (confusions["property"] == name) & (confusions["model"] == "people")
    ].groupby("truth"):
        value = LEVELS[name][ANSWERS[name].index(str(truth))]
        axis.plot(
            [value] * 2, rows["share"].cumsum()[:2], "o", color="white", mec=BLACK, clip_on=False, zorder=5
        )
    axis.set(xlim=values[[0, -1]], ylim=(0, 1), ylabel="Cumulative probability")
    axis.legend(loc="lower left", reverse=True, frameon=True)


def _draw_ratings(axis: Axes, ratings: pd.DataFrame) -> None:
    for _, scene in ratings.sort_values("value").groupby("scene"):
        axis.plot(scene["value"], scene["rating"], ":", color=GREY, linewidth=0.6)
    axis.plot(ratings["value"], ratings["rating"], ".", color=BLACK)
    axis.plot(ratings.groupby("value")["rating"].mean(), color=VERMILION, linewidth=2.5)
    axis.set_ylabel("Expected rating")


def draw(draws: Path, ratings: Path, confusions: Path, out: Path, study: str) -> None:
    fits = read_table(draws, "puck_ordinal_draws")
    rated, matrices = read_study(ratings, study), read_study(confusions, study)
    figure, axes = new_figure(2, 3, height=5.6)
    for row, name in zip(axes, LEVELS, strict=True):
        fit = fits[(fits["study"] == study) & (fits["property"] == name)]
        if len(fit):
            _draw_regression(row[0], fit, matrices, name)
            _draw_ratings(row[1], rated[rated["property"] == name])
        for axis, title in zip(row, ("(a) {}: ordinal regression", "(b) {}: by scene"), strict=False):
            axis.set(title=title.format(TITLES[name]), xlabel=f"True {name}", xticks=LEVELS[name])
    for axis, name in zip(axes[:, 2], ("pairwise", "global"), strict=True):
        draw_confusion(axis, matrices, "people", name)
        axis.set(title=f"(c) {TITLES[name]} (%)", xlabel="Truth", ylabel="Answer")
    save_figure(figure, out)
