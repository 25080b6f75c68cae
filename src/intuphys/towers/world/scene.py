"""The record of one simulated tower. Every picture and mask is a pure function of it.

Lengths are in block widths, z is up, and a pose is (x, y, z, qx, qy, qz, qw).
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias, overload

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from intuphys.errors import InputError
from intuphys.outputs import claiming
from intuphys.storage import read_arrow, write_batches
from intuphys.towers.world.camera import Camera
from intuphys.towers.world.statics import joint_margins

FALL_DROP = 0.25  # a block whose centre sinks this far has fallen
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


Scenes: TypeAlias = "SceneTable | Path | str | pd.DataFrame | Iterable[Scene]"


class SceneTable:
    """A sequence of scenes, kept in Arrow's compact form until one is asked for.

    An integer index gives a `Scene`. A slice, a list of rows or a mask over `summary` gives a smaller table.

    >>> from intuphys import towers
    >>> scenes = towers.generate(4)
    >>> len(scenes[scenes.summary["fell"]])
    2
    """

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @classmethod
    def read(cls, path: Path | str) -> "SceneTable":
        """Open a stored table, also one that pandas wrote back. Labels must fit their scenes."""
        with suppress(OSError, pa.ArrowInvalid):  # read_arrow names the cause
            file = pq.ParquetFile(path, page_checksum_verification=True)
            if not any(key.startswith(b"intuphys") for key in file.schema_arrow.metadata or ()):
                return cls(_checked(file.read(use_threads=False), str(path)))
        return cls(_checked(read_arrow(Path(path), KIND), str(path)))

    @classmethod
    def of(cls, scenes: Scenes) -> "SceneTable":
        """Return a table from a path, a data frame with a table's columns, or some scenes."""
        if isinstance(scenes, SceneTable):
            return scenes
        if isinstance(scenes, Path | str):
            return cls.read(scenes)
        if isinstance(scenes, pd.DataFrame):
            known = scenes.filter(SCHEMA.names).to_dict("list")
            return cls(_checked(known, "The data frame"))
        return cls(pa.concat_tables([SCHEMA.empty_table(), *_batches(scenes)]))

    def write(self, path: Path | str, overwrite: bool = False) -> None:
        """Store the table as Parquet."""
        with claiming_table(Path(path), overwrite):
            write_scenes(self, Path(path))

    def to_pandas(self) -> pd.DataFrame:
        """Return every column, as `pandas.read_parquet` gives them."""
        return self._table.to_pandas(use_threads=False)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per scene: id, n_blocks, fell and margin."""
        return self._table.select(["id", "n_blocks", "fell", "margin"]).to_pandas(use_threads=False)

    def __len__(self) -> int:
        return self._table.num_rows

    def __iter__(self) -> Iterator[Scene]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<SceneTable of {len(self):,} towers, of which {self.summary['fell'].sum():,} fall>"

    @overload
    def __getitem__(self, index: int) -> Scene: ...

    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> "SceneTable": ...

    def __getitem__(self, index: int | slice | Sequence[int] | np.ndarray) -> "Scene | SceneTable":
        if not isinstance(index, int | np.integer):
            return SceneTable(self._table.take(np.arange(len(self))[index]))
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


@contextmanager
def claiming_table(path: Path, overwrite: bool) -> Iterator[None]:
    """Be the only one who writes to `path`, which must be new unless `overwrite` is set."""
    with claiming(path):
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another name, or pass --overwrite (overwrite=True).")
        yield


def write_scenes(scenes: Iterable[Scene], path: Path) -> None:
    """Store scenes as they arrive, in flat memory."""
    write_batches([scenes._table] if isinstance(scenes, SceneTable) else _batches(scenes), path, KIND)


def _batches(scenes: Iterable[Scene]) -> Iterator[pa.Table]:
    remaining = iter(scenes)
    while rows := [_as_row(scene) for scene in islice(remaining, ROWS_PER_BATCH)]:
        yield pa.Table.from_pylist(rows, SCHEMA)


def _checked(columns: pa.Table | dict, source: str) -> pa.Table:
    """Return a table in our own types, or say what keeps it from being a table of labelled scenes."""
    names = columns.column_names if isinstance(columns, pa.Table) else list(columns)
    if missing := [name for name in SCHEMA.names if name not in names]:
        raise InputError(f"{source} is not a table of tower scenes: it lacks {', '.join(missing)}.")
    try:
        table = pa.table({name: columns[name] for name in SCHEMA.names}).cast(SCHEMA)
    except pa.ArrowException as error:
        raise InputError(f"{source} has a column of the wrong type ({error}).") from error
    if not len(table):
        raise InputError(f"{source} holds no towers.")
    if gaps := [name for name in SCHEMA.names if table[name].null_count]:
        raise InputError(f"{source} has empty cells in {', '.join(gaps)}.")
    ids, n_blocks = table["id"].to_pandas(), table["n_blocks"].to_numpy().astype(int)

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            raise InputError(f"{source}: tower {ids[wrong.argmax()]} {fault} ({wrong.sum():,} in all).")

    refuse(ids.duplicated().to_numpy(), "is there twice; give each set that you mix its own name")
    for name, per_block in {"colors": 1, "half_sizes": 3, "poses": 7 * len(MASK_TIMES)}.items():
        lengths = table[name].combine_chunks().value_lengths().to_numpy()
        refuse(lengths != per_block * n_blocks, f"has {name} that do not fit its n_blocks")
    drops, margins = np.empty((2, len(table)))
    for count in np.unique(n_blocks):
        rows = n_blocks == count
        half_sizes, poses = (
            table[name].filter(rows).combine_chunks().flatten().to_numpy() for name in ("half_sizes", "poses")
        )
        start, *_, end = poses.reshape(-1, len(MASK_TIMES), count, 7).swapaxes(0, 1)
        drops[rows] = (start[..., 2] - end[..., 2]).max(axis=1)
        yaws = 2 * np.arctan2(start[..., 5], start[..., 6])
        margins[rows] = joint_margins(start[..., :3], yaws, half_sizes.reshape(-1, count, 3)).min(axis=1)
    advice = "that contradicts its blocks. Labels are computed: restore it, or generate the tower anew"
    beyond = np.where(table["fell"].to_numpy(), drops - FALL_DROP, FALL_DROP - drops)
    refuse(~(beyond > -1e-5), f"has a label `fell` {advice}")
    refuse(~(np.abs(margins - table["margin"].to_numpy()) < 1e-4), f"has a `margin` {advice}")
    return table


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
