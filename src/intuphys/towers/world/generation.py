"""Random and designed towers, labelled by simulation. They are the same for any number of processes."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from math import floor, inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from joblib import delayed

from intuphys.errors import InputError
from intuphys.process import workers
from intuphys.progress import progress
from intuphys.towers.world.boxes import posed_boxes, upright_poses
from intuphys.towers.world.camera import Framing, frame_tower
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.scene import Scene, SceneTable, claiming_table, write_scenes
from intuphys.towers.world.simulation import Simulator, at_mask_times
from intuphys.towers.world.statics import joint_margins
from intuphys.towers.world.variation import draw_colors

if TYPE_CHECKING:
    from intuphys.towers.world.design import Design, DesignSource

LARGEST_OFFSET = 0.85  # keeps every block resting on the one below
MOST_ATTEMPTS = 20_000


def draw_stack(n_blocks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return centres and yaws. Offsets shrink with height, so that both outcomes stay common."""
    spread = min(0.74 * (n_blocks - 1) ** -0.44 * rng.uniform(0.7, 1.3), LARGEST_OFFSET)
    lengths = spread * np.sqrt(rng.random(n_blocks))
    lengths[0] = 0
    directions, yaws = rng.uniform(-np.pi, np.pi, (2, n_blocks))
    x, y = np.cumsum(lengths * (np.cos(directions), np.sin(directions)), axis=1)
    return np.column_stack([x, y, np.arange(n_blocks) + 0.5]), yaws


def draw_scene(
    simulator: Simulator,
    rng: np.random.Generator,
    scene_id: str,
    n_blocks: int,
    fall: bool | None = None,
    distance: tuple[float, float] = (0, np.inf),
) -> Scene:
    """Simulate random towers until one has the outcome `fall`, if given.

    Only PyBullet decides the outcome. Statics serves only to keep the unsigned distance from tipping
    within `distance`.
    """
    half_sizes = np.full((n_blocks, 3), 0.5)
    for _ in range(MOST_ATTEMPTS):
        centres, yaws = draw_stack(n_blocks, rng)
        margin = float(joint_margins(centres, yaws, half_sizes).min())
        if not distance[0] <= abs(margin) <= distance[1]:
            continue
        # Rounded as it will be stored, so that a stored scene replays exactly.
        start = upright_poses(centres, yaws).astype(np.float32).astype(float)
        frames, fell = [], False
        for poses in simulator.frames(half_sizes, start):
            frames.append(poses)
            fell = has_fallen(half_sizes, start, poses)
            if fell and fall is False:
                break
        if fall in (None, fell):
            return Scene(
                id=scene_id,
                colors=draw_colors(n_blocks, rng),
                half_sizes=half_sizes,
                poses=at_mask_times(frames),
                fell=fell,
                margin=margin,
                camera=frame_tower(posed_boxes(half_sizes, start), Framing(), rng),
                look_seed=int(rng.integers(2**32)),
            )
    outcome = {None: "lies", True: "falls", False: "stands"}[fall]
    raise InputError(
        f"None of {MOST_ATTEMPTS:,} random towers of {n_blocks} blocks {outcome} at {distance[0]:g} to "
        f"{distance[1]:g} block widths from tipping. Widen that range or move it towards 0."
    )


TOWERS_PER_TASK = 100
TASKS_AT_ONCE = 16  # per process; bounds the scenes that wait in memory


def _in_order(tasks: Sequence[Callable[[], list[Scene]]], processes: int) -> Iterator[Scene]:
    wave = TASKS_AT_ONCE * processes
    with workers(min(processes, len(tasks))) as parallel:
        for first in range(0, len(tasks), wave):
            for scenes in parallel(delayed(task)() for task in tasks[first : first + wave]):
                yield from scenes


def _in_parts(indices: range, size: int) -> list[range]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def _stream(name: str, seed: int, index: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), seed, index])


def _id(name: str, seed: int, index: int) -> str:
    return f"{name}{seed}-{index:06d}"


def _falls(rank: int, share: float) -> bool:
    """Spread falls evenly, so that any number of towers has `share` of them, to the nearest tower."""
    return floor((rank + 1) * share + 0.5) > floor(rank * share + 0.5)


@dataclass(frozen=True)
class TowerSet:
    """An endless sequence of towers. Each has its own random stream, keyed by name, seed and index."""

    name: str
    seed: int
    heights: tuple[int, ...] = (2, 3, 4)
    fall_share: float = 0.5
    distance: tuple[float, float] = (0, inf)

    def scenes(self, count: int, processes: int = 1) -> Iterator[Scene]:
        """Yield the first `count` towers in order."""
        return _in_order(
            [partial(self.simulate, part) for part in _in_parts(range(count), TOWERS_PER_TASK)], processes
        )

    def simulate(self, indices: range) -> list[Scene]:
        with Simulator() as simulator:
            return [self._scene(simulator, index) for index in indices]

    def _scene(self, simulator: Simulator, index: int) -> Scene:
        turn, place = divmod(index, len(self.heights))
        fall = floor((turn + 1) * self.fall_share) > floor(turn * self.fall_share)
        key = self.name, self.seed, index
        return draw_scene(simulator, _stream(*key), _id(*key), self.heights[place], fall, self.distance)


def write_split(split: str, count: int, seed: int, out: Path, threads: int = 1) -> None:
    towers = TowerSet(split, seed, heights=(5, 6) if split == "tall" else (2, 3, 4))
    write_scenes(progress(towers.scenes(count, threads), f"Simulating {split} towers", count), out)


HEIGHTS = range(2, 9)
LARGEST_MARGIN = 0.5  # of a perfectly centred stack


@dataclass(frozen=True)
class Order(TowerSet):
    """`count` towers, of which `fall_share` fall: to the nearest tower, and within one at each height."""

    count: int = 1

    def __post_init__(self) -> None:
        nearest, furthest = self.distance
        if self.count < 1:
            raise InputError(f"count must be 1 or more, not {self.count}.")
        if not 0 <= self.fall_share <= 1:
            raise InputError(f"The share of towers that fall must be 0 to 1, not {self.fall_share}.")
        if not 0 <= nearest < furthest:
            raise InputError(
                f"The distance from tipping needs 0 <= MIN < MAX, not {nearest:g} and {furthest:g}. "
                "It has no sign: --fall-share picks the side."
            )
        if nearest >= LARGEST_MARGIN and self.fall_share < 1:
            raise InputError(f"No tower stands {LARGEST_MARGIN} block widths or more from tipping.")

    def _scene(self, simulator: Simulator, index: int) -> Scene:
        turn, place = divmod(index, len(self.heights))
        per_height, extra = divmod(self.count, len(self.heights))
        rank = place * per_height + min(place, extra) + turn  # among the towers sorted by height
        falls = _falls(rank, self.fall_share)
        return TowerSet._scene(replace(self, fall_share=float(falls)), simulator, index)


def parse_heights(text: str) -> tuple[int, ...]:
    """Read numbers of blocks written as `4`, `2,3,5` or `2-8`."""
    heights: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9])\s*(?:-\s*([0-9])\s*)?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span or not set(span) <= set(HEIGHTS):
            raise InputError(
                f"Towers have {HEIGHTS[0]} to {HEIGHTS[-1]} blocks, written as 4, 2,3,5 or 2-8; not {text!r}."
            )
        heights.update(span)
    return tuple(sorted(heights))


DESIGNED_PER_TASK = 10  # even, to keep pairs together


def designed_scenes(designs: Sequence["Design"], name: str, seed: int, processes: int) -> Iterator[Scene]:
    """Yield the towers of each design in turn. A design that cannot be built is refused before any is."""
    from intuphys.towers.world.building import check_buildable

    tasks, first = [], 0
    with Simulator() as simulator:
        for number, design in enumerate(designs, 1):
            try:
                check_buildable(design, simulator)
            except InputError as fault:
                raise InputError(
                    f"In {f'design {number}' if len(designs) > 1 else 'the design'}, {fault}."
                ) from None
            for part in _in_parts(range(first, first + design.n_towers), DESIGNED_PER_TASK):
                tasks.append(partial(_build, design, name, seed, part, first))
            first += design.n_towers
    return _in_order(tasks, processes)


def _build(design: "Design", name: str, seed: int, indices: range, first: int) -> list[Scene]:
    from intuphys.towers.world.building import build

    scenes = []
    with Simulator() as simulator:
        for together in _in_parts(indices, 2 if design.pairs else 1):
            fall = None if design.fall_share is None else _falls(together[0] - first, design.fall_share)
            ids = [_id(name, seed, index) for index in together]
            scenes += build(design, simulator, _stream(name, seed, together[0]), ids, fall)
    return scenes


def generate(
    count: int | None = None,
    *,
    design: "DesignSource | None" = None,
    blocks: int | str | Iterable[int] | None = None,
    fall_share: float | None = None,
    distance: tuple[float, float] | None = None,
    seed: int = 0,
    name: str = "custom",
    out: Path | str | None = None,
    overwrite: bool = False,
    jobs: int = 1,
) -> SceneTable:
    """Simulate random towers of cubes, or the towers of a design, and return them as a scene table.

    Args:
        count: The number of towers: by default 100, or what the design says.
        design: A design file, or the dict that it holds. `count`, `fall_share` and `distance` override it.
        blocks: Without a design, the numbers of cubes, from 2 to 8, in equal shares: `4`, `[2, 3, 5]` or
            `"2-8"`. The default is 2 to 4.
        fall_share: The share of towers that fall: by default half, or what the design says.
        distance: The least and the greatest distance from tipping, to either side, in block widths.
        seed: The same seed, name and settings give the same towers.
        name: Starts each tower's id.
        out: A Parquet file in which to store the table as well. It must be new, unless `overwrite` is set.
        jobs: The number of processes, which does not change the result.

    >>> from intuphys import towers
    >>> towers.generate(4, blocks=3, seed=1).summary["fell"].tolist()
    [True, False, True, False]
    >>> overhang = {"blocks": [{"shape": "cylinder"}, {"width": 2, "height": 0.3, "dx": 0.6}]}
    >>> towers.generate(design=overhang).labels[["fell", "n_fallen", "failing_block"]].values.tolist()
    [[True, 1, 2]]
    """
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise InputError(f"A name is a letter and up to 39 letters, digits, _ or -, not {name!r}.")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")
    if design is None:
        if isinstance(blocks, Iterable) and not isinstance(blocks, str):
            blocks = ",".join(map(str, blocks))
        heights = parse_heights("2-4" if blocks is None else str(blocks))
        count = 100 if count is None else count
        order = Order(
            name, seed, heights, 0.5 if fall_share is None else fall_share, distance or (0, inf), count
        )
        scenes = order.scenes(count, jobs)
    elif blocks is not None:
        raise InputError("A design lists its own blocks, so leave out --blocks (blocks=).")
    else:
        from intuphys.towers.world.design import read_designs

        designs = read_designs(design, count=count, fall_share=fall_share, distance=distance)
        scenes, count = designed_scenes(designs, name, seed, jobs), sum(each.n_towers for each in designs)
    with nullcontext() if out is None else claiming_table(Path(out), overwrite):
        table = SceneTable.of(progress(scenes, "Simulating towers", count))
        if out is not None:
            write_scenes(table, Path(out))
    return table
