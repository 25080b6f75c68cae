"""Names, colours and panels that the puck figures share."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys import charts
from intuphys.pucks.theory import ANSWERS

LABELS = {"people": "People", "ideal": "IO", "sba": "SBA", "combined": "IO&SBA", "bounded": "Bounded"}
COLORS = dict(
    zip(LABELS, (charts.PEOPLE, charts.BLUE, charts.ORANGE, charts.GREEN, charts.VERMILION), strict=True)
)
TITLES = {"mass": "Mass", "friction": "Friction", "pairwise": "Pairwise forces", "global": "Global force"}
ANSWER_COLORS = (charts.SKY, charts.GREY, charts.PURPLE)


def read_study(path: Path, study: str) -> pd.DataFrame:
    table = pd.read_csv(path, converters={"study": str})
    return table[table["study"] == study]


def draw_confusion(axis: Axes, confusions: pd.DataFrame, model: str, name: str) -> None:
    """Percentages of answers, with a column for each true answer."""
    answers = ANSWERS[name]
    rows = confusions[(confusions["model"] == model) & (confusions["property"] == name)]
    shares = rows.pivot(index="answer", columns="truth", values="share").reindex(
        index=answers, columns=answers
    )
    axis.imshow(shares.to_numpy(float), vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares.to_numpy(float)):
        if np.isfinite(share):
            color = "white" if share < 0.55 else charts.BLACK
            axis.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=color, size=8)
    axis.set_xticks(range(len(answers)), answers, size=7)
    axis.set_yticks(range(len(answers)), answers, size=7)
    axis.tick_params(length=0)
    axis.spines[:].set_visible(False)
