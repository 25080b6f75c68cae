"""The record of one simulated tower. Every picture and mask is a pure function of it.

Lengths are in block widths, z is up, and a pose is (x, y, z, qx, qy, qz, qw).
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from intuphys.errors import InputError
from intuphys.outputs import claiming
from intuphys.storage import read_arrow, write_batches
from intuphys.towers.world.boxes import Boxes, posed_boxes
from intuphys.towers.world.camera import Camera
from intuphys.towers.world.falls import fall_directions, sinking
from intuphys.towers.world.shapes import CUBOID, SHAPES, masses_of
from intuphys.towers.world.statics import Structures

MOST_BLOCKS = 30
UNTINTED = -1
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
    # The rest differ from their defaults only in designed towers. One value for all blocks will do.
    shapes: np.ndarray = field(default_factory=lambda: np.array(CUBOID))  # indices into SHAPES
    densities: np.ndarray = field(default_factory=lambda: np.array(1.0))
    tints: np.ndarray = field(default_factory=lambda: np.array(UNTINTED))  # 0xRRGGBB in place of paint
    room: float = 1.0  # how many times larger the room is than the paper's
    plain: bool = False  # a bare grey room and smooth blocks, whatever the look's seed
    pair: str = ""  # the same for both towers of a matched pair

    def __post_init__(self) -> None:
        for name in PER_BLOCK_DEFAULTS:
            object.__setattr__(self, name, np.full(self.n_blocks, getattr(self, name)))

    @property
    def n_blocks(self) -> int:
        return len(self.colors)

    @property
    def structure(self) -> Structures:
        """The tower at its start, as statics takes it."""
        return Structures.posed(self.half_sizes, self.poses[0], self.shapes, self.densities)

    def boxes(self, poses: np.ndarray | None = None) -> Boxes:
        """Return the blocks as the renderer takes them, at their start or at `poses`."""
        return posed_boxes(self.half_sizes, self.poses[0] if poses is None else poses, self.shapes)


# Tables of the first release lack these columns, and so may a user's table of cubes.
PER_BLOCK_DEFAULTS: dict[str, Any] = {"shapes": CUBOID, "densities": 1.0, "tints": UNTINTED}
PER_TOWER_DEFAULTS = {"room": 1.0, "plain": False, "pair": ""}
NUMBERS_PER_BLOCK = {"colors": 1, "half_sizes": 3, "poses": 7 * len(MASK_TIMES)} | dict.fromkeys(
    PER_BLOCK_DEFAULTS, 1
)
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
        "camera": pa.struct({part.name: pa.float32() for part in fields(Camera)}),
        "look_seed": pa.uint32(),
        "shapes": pa.list_(pa.int8()),
        "densities": pa.list_(pa.float32()),
        "tints": pa.list_(pa.int32()),
        "room": pa.float32(),
        "plain": pa.bool_(),
        "pair": pa.string(),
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

    @cached_property
    def labels(self) -> pd.DataFrame:
        """The summary, each tower's pair, and how it falls, all computed from its blocks.

        `n_fallen` counts the blocks that fall. The joint that statics says fails first lies between
        `failing_block` and `failing_support`, numbered from 1, with 0 for the floor. `fall_direction` is in
        degrees as the camera sees it: 0 is right, 90 away, 180 left and 270 towards it.
        """
        labels = self.summary.assign(pair=self._table["pair"].to_pandas())
        counts, joints, angles = np.empty(len(self), int), np.empty((len(self), 2), int), np.empty(len(self))
        for rows, towers, poses in _by_height(self._table):
            fallen = _sinking(towers, poses) > 1
            counts[rows] = fallen[:, -1].sum(axis=1)
            joints[rows] = towers.weakest_joints(labels["margin"].to_numpy(float)[rows]) + 1
            angles[rows] = fall_directions(
                poses, fallen, masses_of(towers.half_sizes, towers.shapes, towers.densities)
            )
        headings = self._table["camera"].combine_chunks().field("heading").to_numpy()
        return labels.assign(
            n_fallen=counts,
            failing_block=pd.Series(joints[:, 1], dtype="Int64").where(labels["fell"]),
            failing_support=pd.Series(joints[:, 0], dtype="Int64").where(labels["fell"]),
            fall_direction=pd.Series(np.degrees(angles - headings).round(1) % 360)
            .where(labels["fell"])
            .round(1),
        )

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
            **{name: row[name] for name in PER_BLOCK_DEFAULTS | PER_TOWER_DEFAULTS},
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
    if missing := [
        name for name in SCHEMA.names if name not in [*names, *PER_BLOCK_DEFAULTS, *PER_TOWER_DEFAULTS]
    ]:
        raise InputError(f"{source} is not a table of tower scenes: it lacks {', '.join(missing)}.")
    try:
        given = pa.schema(column for column in SCHEMA if column.name in names)
        table = pa.table({name: columns[name] for name in given.names}).cast(given)
    except pa.ArrowException as error:
        raise InputError(f"{source} has a column of the wrong type ({error}).") from error
    if not len(table):
        raise InputError(f"{source} holds no towers.")
    if gaps := [name for name in given.names if table[name].null_count]:
        raise InputError(f"{source} has empty cells in {', '.join(gaps)}.")
    ids, n_blocks = table["id"].to_pandas(), table["n_blocks"].to_numpy().astype(int)

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            raise InputError(f"{source}: tower {ids[wrong.argmax()]} {fault} ({wrong.sum():,} in all).")

    refuse(ids.duplicated().to_numpy(), "is there twice; give each set that you mix its own name")
    refuse((n_blocks < 1) | (n_blocks > MOST_BLOCKS), f"does not have 1 to {MOST_BLOCKS} blocks")
    table = _with_defaults(table)
    for name, per_block in NUMBERS_PER_BLOCK.items():
        lengths = table[name].combine_chunks().value_lengths().to_numpy()
        refuse(lengths != per_block * n_blocks, f"has {name} that do not fit its n_blocks")
    ranges = {
        "colors": (1, len(COLORS)),
        "shapes": (0, len(SHAPES) - 1),
        "half_sizes": (1e-3, 1e3),
        "densities": (1e-6, 1e6),
        "poses": (-1e6, 1e6),
        "tints": (UNTINTED, 0xFFFFFF),
    }
    for name, (least, most) in ranges.items():
        values, per_tower = _flat(table[name]), NUMBERS_PER_BLOCK[name] * n_blocks
        usable = np.logical_and.reduceat((least <= values) & (values <= most), per_tower.cumsum() - per_tower)
        refuse(~usable, f"has {name} outside {least:g} to {most:g}")

    margins, sunk, fits = (
        table["margin"].to_numpy().astype(float),
        np.empty(len(table)),
        np.empty(len(table), bool),
    )
    refuse(~np.isfinite(margins), "has no `margin`")
    for rows, towers, poses in _by_height(table):
        sunk[rows] = _sinking(towers, poses[:, [0, -1]])[:, -1].max(axis=1)
        fits[rows] = towers.hold(margins[rows] - 5e-4) & ~towers.hold(margins[rows] + 5e-4)
    advice = "that contradicts its blocks. Labels are computed: restore it, or generate the tower anew"
    refuse(np.where(table["fell"].to_numpy(), 1 - sunk, sunk - 1) > 1e-3, f"has a label `fell` {advice}")
    refuse(~fits, f"has a `margin` {advice}")
    return table


def _with_defaults(table: pa.Table) -> pa.Table:
    ends = np.append(0, table["n_blocks"].to_numpy().cumsum())
    defaults = {name: pa.repeat(value, len(table)) for name, value in PER_TOWER_DEFAULTS.items()}
    defaults |= {
        name: pa.ListArray.from_arrays(ends, np.full(ends[-1], value))
        for name, value in PER_BLOCK_DEFAULTS.items()
    }
    return (
        pa.table(defaults | dict(zip(table.column_names, table.columns, strict=True)))
        .select(SCHEMA.names)
        .cast(SCHEMA)
    )


def _flat(lists: pa.ChunkedArray) -> np.ndarray:
    return lists.combine_chunks().flatten().to_numpy(zero_copy_only=False)


def _by_height(table: pa.Table) -> Iterator[tuple[np.ndarray, Structures, np.ndarray]]:
    """For each number of blocks, yield the rows, their structures and poses (towers, times, blocks, 7)."""
    n_blocks = table["n_blocks"].to_numpy()
    for count in np.unique(n_blocks):
        rows = n_blocks == count
        half_sizes, numbers, shapes, densities = (
            _flat(table[name].filter(rows)).reshape(rows.sum(), -1)
            for name in ("half_sizes", "poses", "shapes", "densities")
        )
        poses = numbers.reshape(-1, len(MASK_TIMES), count, 7)
        start = poses[:, 0].astype(float)
        yield rows, Structures.posed(half_sizes.reshape(-1, count, 3), start, shapes, densities), poses


def _sinking(towers: Structures, poses: np.ndarray) -> np.ndarray:
    return sinking(towers.half_sizes[:, None], poses[:, :1], poses, towers.shapes[:, None])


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
        **{name: getattr(scene, name).tolist() for name in PER_BLOCK_DEFAULTS},
        **{name: getattr(scene, name) for name in PER_TOWER_DEFAULTS},
    }
