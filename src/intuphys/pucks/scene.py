"""The record of a puck scene: what there is to see, and nothing of the laws behind it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from intuphys.digests import numbers_digest
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.theory import present_questions
from intuphys.storage import read_table, write_batches

_SCENES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Scene:
    """Lengths are pixels with y down; velocities are pixels per unit of time (1,000 steps)."""

    id: str
    colors: np.ndarray  # (pucks,) indices into PUCK_COLORS
    patches: np.ndarray  # (patches, 4) x0, y0, x1, y1; the first that a puck touches counts
    patch_colors: np.ndarray  # (patches,) indices into PATCH_COLORS
    states: np.ndarray  # (steps + 1, pucks, 4) x, y, vx, vy; row 0 is the start
    arena: Arena = PAPER_ARENA

    @property
    def present(self) -> np.ndarray:
        """Which of the 13 questions concern something in the scene."""
        return present_questions(self.colors, self.patch_colors)

    @property
    def digest(self) -> str:
        """What identifies the scene, whatever its id. Response files store it, so it must never change."""
        heading = f"pucks {len(self.colors)} {len(self.patch_colors)}"
        return numbers_digest(heading, self.colors, self.patch_colors, self.patches, self.states[..., :2])


def stimulus_id(world: int, scenario: int) -> str:
    return f"world{world}_{scenario}"


def world_of(scene_id: str) -> str:
    """`world3` for `world3_5`."""
    return scene_id.rpartition("_")[0]


def write_scenes(scenes: Iterable[Scene], path: Path) -> None:
    rows = (
        {
            "id": scene.id,
            "colors": scene.colors,
            "patches": scene.patches.ravel(),
            "patch_colors": scene.patch_colors,
            "states": scene.states.ravel(),
            "arena": asdict(scene.arena),
        }
        for scene in scenes
    )
    batches = iter(lambda: list(islice(rows, _SCENES_AT_ONCE)), [])
    write_batches(map(pa.Table.from_pylist, batches), path, "puck_scenes")


def read_scenes(path: Path) -> list[Scene]:
    return [
        Scene(
            row["id"],
            np.array(row["colors"], dtype=np.int64),
            np.array(row["patches"], dtype=float).reshape(-1, 4),
            np.array(row["patch_colors"], dtype=np.int64),
            np.array(row["states"], dtype=float).reshape(-1, len(row["colors"]), 4),
            Arena(**row.get("arena", {})),
        )
        for row in read_table(path, "puck_scenes").to_dict("records")
    ]
