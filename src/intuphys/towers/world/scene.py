"""The record of one simulated tower. Every picture and mask is a pure function of it.

Lengths are in block widths, z is up, and a pose is (x, y, z, qx, qy, qz, qw).
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from intuphys.storage import read_arrow, write_batches
from intuphys.towers.world.camera import Camera

MASK_TIMES = (0, 1, 2, 4)  # seconds
COLORS = ("red", "green", "blue", "yellow")  # a mask's class is the index plus one; 0 is background


@dataclass(frozen=True)
class Scene:
    id: str
    colors: np.ndarray  # (blocks,) mask classes 1 to 4, from the bottom up
    half_sizes: np.ndarray  # (blocks, 3)
    poses: np.ndarray  # (len(MASK_TIMES), blocks, 7)
    fell: bool
    margin: float  # distance from tipping by statics; positive if the tower should stand
    camera: Camera
    look_seed: int  # sets light, paint and background

    @property
    def n_blocks(self) -> int:
        return len(self.colors)


KIND = "tower scenes"
ROWS_PER_BATCH = 2000
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "n_blocks": pa.int8(),
        "fell": pa.bool_(),
        "margin": pa.float32(),
        "colors": pa.list_(pa.int8()),
        "half_sizes": pa.list_(pa.float32()),
        "poses": pa.list_(pa.float32()),
        "camera": pa.struct({field.name: pa.float32() for field in fields(Camera)}),
        "look_seed": pa.uint32(),
    }
)


class SceneTable:
    """A sequence of scenes, kept in Arrow's compact form until one is asked for."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @classmethod
    def read(cls, path: Path | str) -> "SceneTable":
        return cls(read_arrow(Path(path), KIND))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per scene: id, n_blocks, fell and margin."""
        return self._table.select(["id", "n_blocks", "fell", "margin"]).to_pandas(use_threads=False)

    def __len__(self) -> int:
        return self._table.num_rows

    def __iter__(self) -> Iterator[Scene]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Scene:
        (row,) = self._table.slice(range(len(self))[index], 1).to_pylist()
        return Scene(
            id=row["id"],
            colors=np.array(row["colors"]),
            half_sizes=np.reshape(row["half_sizes"], (-1, 3)),
            poses=np.reshape(row["poses"], (len(MASK_TIMES), -1, 7)),
            fell=row["fell"],
            margin=row["margin"],
            camera=Camera(**row["camera"]),
            look_seed=row["look_seed"],
        )


def write_scenes(scenes: Iterable[Scene], path: Path) -> None:
    """Store scenes as they arrive, in flat memory."""
    remaining = iter(scenes)
    batches = iter(lambda: [_as_row(scene) for scene in islice(remaining, ROWS_PER_BATCH)], [])
    write_batches((pa.Table.from_pylist(rows, SCHEMA) for rows in batches), path, KIND)


def _as_row(scene: Scene) -> dict[str, object]:
    return {
        "id": scene.id,
        "n_blocks": scene.n_blocks,
        "fell": scene.fell,
        "margin": scene.margin,
        "colors": scene.colors.tolist(),
        "half_sizes": scene.half_sizes.ravel().tolist(),
        "poses": scene.poses.ravel().tolist(),
        "camera": asdict(scene.camera),
        "look_seed": scene.look_seed,
    }
