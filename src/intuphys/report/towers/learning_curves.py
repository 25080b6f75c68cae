"""How each network's loss and accuracy changed as it trained."""

from pathlib import Path
from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from intuphys.report import style
from intuphys.report.towers.legend import shared_legend
from intuphys.storage import read_table

COLUMNS = 4
SPLITS = {"train": ("Training", style.BLUE, "-"), "validation": ("Validation", style.VERMILION, "--")}


def draw_learning_curves(curves: list[Path], labels: list[str], out: Path) -> None:
    lines = -(-len(curves) // COLUMNS)
    figure, axes = style.new_figure(2 * lines, COLUMNS, height=0.4 + 3.1 * lines)
    pairs = [axes[2 * line : 2 * line + 2, column] for line in range(lines) for column in range(COLUMNS)]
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
    style.save_figure(figure, out)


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
