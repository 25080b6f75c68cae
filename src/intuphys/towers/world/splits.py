"""Sets of towers, balanced over height and outcome, the same for any number of processes."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, inf
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from intuphys.progress import progress
from intuphys.towers.world.sampling import draw_scene
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.scene_table import write_scenes
from intuphys.towers.world.simulation import Simulator

TOWERS_PER_TASK = 100
TASKS_AT_ONCE = 16  # per process; bounds the scenes that wait in memory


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
        tasks = [range(count)[start : start + TOWERS_PER_TASK] for start in range(0, count, TOWERS_PER_TASK)]
        wave = TASKS_AT_ONCE * processes
        with Parallel(min(processes, len(tasks)), return_as="generator") as parallel:
            for first in range(0, len(tasks), wave):
                for scenes in parallel(delayed(self.simulate)(task) for task in tasks[first : first + wave]):
                    yield from scenes

    def simulate(self, indices: range) -> list[Scene]:
        with Simulator() as simulator:
            return [self._scene(simulator, index) for index in indices]

    def _scene(self, simulator: Simulator, index: int) -> Scene:
        turn, place = divmod(index, len(self.heights))
        fall = floor((turn + 1) * self.fall_share) > floor(turn * self.fall_share)
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), self.seed, index])
        return draw_scene(
            simulator, rng, f"{self.name}{self.seed}-{index:06d}", self.heights[place], fall, self.distance
        )


def write_split(split: str, count: int, seed: int, out: Path, threads: int = 1) -> None:
    towers = TowerSet(split, seed, heights=(5, 6) if split == "tall" else (2, 3, 4))
    write_scenes(progress(towers.scenes(count, threads), f"Simulating {split} towers", count), out)
