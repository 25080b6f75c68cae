"""The one colour-blind-safe style of every figure."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from intuphys.storage import replacing

# Okabe and Ito's palette.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
BLACK = "#1A1A1A"
GREY = "#8C8C8C"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
PEOPLE = BLACK
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":", "zorder": 0}
DIVERGING = "PuOr_r"
SEQUENTIAL = "cividis"
WIDTH = 9.0

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "image.cmap": SEQUENTIAL,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.dpi": 150,
    # Labels can be users' text, in which a dollar sign is a dollar sign.
    "text.parse_math": False,
}


def blank_figure(height: float, width: float = WIDTH, layout: Any = "constrained") -> Figure:
    mpl.rcParams.update(STYLE)
    return Figure(figsize=(width, height), layout=layout)


def new_figure(
    rows: int = 1, columns: int = 1, height: float = 3.2, width: float = WIDTH, **subplots: Any
) -> tuple[Figure, Any]:
    """Return a styled figure and its (rows, columns) array of axes. Sizes are in inches."""
    figure = blank_figure(height, width)
    return figure, figure.subplots(rows, columns, squeeze=False, **subplots)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a PNG whose bytes depend on the drawing alone."""
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", metadata={"Software": None})
