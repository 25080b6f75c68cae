"""The blocks that a viewer sees in a stimulus: from its scene if it has one, and else from its picture."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.progress import progress
from intuphys.storage import read_table, write_table
from intuphys.towers.stimuli import Stimulus, Towers, read_stimuli
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.statics import Structures

KIND = "tower_percepts"
STORED = ("centres", "yaws", "half_sizes", "shapes", "densities")


@dataclass(frozen=True)
class Percept:
    """`blocks` has x to the viewer's right and y away, in median block widths. None means none seen."""

    id: str
    digest: str
    blocks: Structures | None


def perceive(towers: Towers) -> list[Percept]:
    stimuli = read_stimuli(towers)
    return [
        Percept(each.id, each.digest, _in_picture(each) if each.scene is None else _in_scene(each.scene))
        for each in progress(stimuli, "Finding the blocks", len(stimuli))
    ]


def write_percepts(stimuli: Path, out: Path) -> None:
    rows = [
        {"id": each.id, "digest": each.digest}
        | {name: getattr(each.blocks, name).ravel() if each.blocks else None for name in STORED}
        for each in perceive(stimuli)
    ]
    write_table(pd.DataFrame(rows), out, KIND)


def read_percepts(path: Path) -> list[Percept]:
    def blocks(row: dict) -> Structures | None:
        if row["centres"] is None:
            return None
        centres, half_sizes = row["centres"].reshape(-1, 3), row["half_sizes"].reshape(-1, 3)
        return Structures.of(centres, row["yaws"], half_sizes, row["shapes"], row["densities"])

    return [
        Percept(row["id"], row["digest"], blocks(row)) for row in read_table(path, KIND).to_dict("records")
    ]


def _in_scene(scene: Scene) -> Structures:
    blocks = scene.structure
    x, y = blocks.centres[0, :, :2].mean(axis=0) - (scene.camera.x, scene.camera.y)
    turn = np.arctan2(x, y)  # which brings the line of sight onto y
    cos, sin = np.cos(turn), np.sin(turn)
    centres = blocks.centres[0] @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return _in_widths(centres, blocks.yaws + turn, scene.half_sizes, scene.shapes, scene.densities)


def _in_picture(stimulus: Stimulus) -> Structures | None:
    """The de-renderer's best fit, even one that it would refuse: people answer about every picture."""
    from intuphys.towers.derender.layout import upright_stack  # these bring in PyTorch
    from intuphys.towers.derender.reconstruction import reconstruct

    network, calibration = _derenderer()
    if (tower := reconstruct(network, stimulus.picture, calibration.least_support).tower) is None:
        return None
    centres, yaws, half_sizes = upright_stack(tower.likeliest.layout)
    boxes = tower.likeliest.boxes
    centres[:, :2] = boxes.centres[:, :2]  # a tilt carries the blocks above it sideways
    return _in_widths(centres, yaws, half_sizes, boxes.shapes)


@cache
def _derenderer() -> tuple:
    from intuphys.towers.derender.calibration import load_shipped

    return load_shipped()


def _in_widths(
    centres: np.ndarray, yaws: np.ndarray, half_sizes: np.ndarray, *materials: np.ndarray
) -> Structures:
    width = 2 * np.median(np.sqrt(half_sizes[:, 0] * half_sizes[:, 1]))
    return Structures.of(centres / width, yaws, half_sizes / width, *materials)
