"""The one colour-blind-safe style of every figure."""

from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from PIL.PngImagePlugin import MAX_TEXT_CHUNK, PngInfo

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
SVG_KEY = "SVG"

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
    "svg.hashsalt": "intuphys",  # without one, an SVG's ids are random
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


def save_figure(figure: Figure, path: Path, with_svg: bool = True) -> None:
    """Write a PNG whose bytes depend on the drawing alone.

    A chart, which is a figure that shows no picture, carries its SVG in a text chunk for the report to offer.
    """
    chunks = PngInfo()
    has_pictures = any(len(image.get_shape()) == 3 for axes in figure.axes for image in axes.images)
    if with_svg and not has_pictures:
        svg = StringIO()
        figure.savefig(svg, format="svg", metadata={"Creator": None, "Date": None})
        figure.set_layout_engine("none")  # it is laid out now, and that is the slow part
        if len(svg.getvalue().encode()) < MAX_TEXT_CHUNK:  # Pillow refuses to open a PNG with a larger one
            chunks.add_itxt(SVG_KEY, svg.getvalue(), zip=True)
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", pil_kwargs={"pnginfo": chunks})
