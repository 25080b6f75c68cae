"""Accuracy of the filter observer against noise and against seconds watched."""

from pathlib import Path

import pandas as pd

from intuphys.charts import BLACK, GREY, MARKERS, PALETTE, new_figure, save_figure
from intuphys.pucks.arena import PAPER_ARENA
from intuphys.pucks.theory import N_STEPS, PROPERTIES

# Each curve also passes through the whole scene at 1 px of noise.
_PANELS = (
    ("noise", 1.0, "Noise in the positions (px)", "Whole scenes"),
    ("seconds", N_STEPS / PAPER_ARENA.frame_rate, "Seconds watched", "1 px of noise"),
)


def draw(accuracy: Path, out: Path) -> None:
    table = pd.read_csv(accuracy)
    figure, axes = new_figure(1, 2, sharey=True)
    for axis, (condition, usual, label, title) in zip(axes[0], _PANELS, strict=True):
        shared = table[table["condition"] == "noisy"].assign(level=usual)
        rows = pd.concat([shared, table[table["condition"] == condition]]).sort_values("level")
        for name, color, marker in zip(PROPERTIES, PALETTE, MARKERS, strict=False):
            axis.plot(
                rows["level"], 100 * rows[name], color=color, marker=marker, lw=1, label=name.capitalize()
            )
        axis.plot(rows["level"], 100 * rows["accuracy"], color=BLACK, lw=2.2, label="All questions")
        axis.plot(rows["level"], 100 * rows["confidence"], color=GREY, ls="--", label="Its own confidence")
        axis.set(xscale="log", xlabel=label, title=title)
        axis.set_xticks(rows["level"], [f"{level:g}" for level in rows["level"]])
        axis.minorticks_off()
    axes[0, 0].set_ylabel("Right (%)")
    axes[0, 1].legend(loc="lower right")
    save_figure(figure, out)
