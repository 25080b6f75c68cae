"""Look up and show the pictures and masks that the galleries are made of."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from intuphys.report import style
from intuphys.towers.world.scene import COLORS, Scene
from intuphys.towers.world.scene_table import SceneTable

BLOCK_COLORS = {"red": style.VERMILION, "green": style.GREEN, "blue": style.BLUE, "yellow": style.YELLOW}
CLASS_COLORS = np.array([to_rgb("#EEEEEE"), *(to_rgb(BLOCK_COLORS[name]) for name in COLORS)])


def scenes_by_id(path: Path, ids: set[str]) -> dict[str, Scene]:
    scenes = SceneTable.read(path)
    return {name: scenes[row] for row, name in enumerate(scenes.summary["id"]) if name in ids}


def paint_probabilities(masks: NDArray[np.floating]) -> NDArray[np.float64]:
    """Mix the class colours by probability: (..., classes, height, width) to (..., height, width, 3)."""
    return np.clip(np.moveaxis(masks, -3, -1) @ CLASS_COLORS, 0, 1)


def show(axes: Axes, picture: np.ndarray, title: str = "", side: str = "") -> None:
    axes.imshow(picture)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_title(title, fontsize=8, pad=2)
    axes.set_ylabel(side, fontsize=8, labelpad=2)
