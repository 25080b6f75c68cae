"""Sets of towers made to a user's order."""

import re
from dataclasses import dataclass, replace
from math import floor
from pathlib import Path

from intuphys.errors import InputError
from intuphys.progress import progress
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.scene_table import write_scenes
from intuphys.towers.world.simulation import Simulator
from intuphys.towers.world.splits import TowerSet

HEIGHTS = range(2, 9)
LARGEST_MARGIN = 0.5  # of a perfectly centred stack


@dataclass(frozen=True)
class Order(TowerSet):
    """`count` towers, of which `fall_share` fall: to the nearest tower, and within one at each height."""

    count: int = 1

    def __post_init__(self) -> None:
        nearest, furthest = self.distance
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", self.name):
            raise InputError(f"A name is a letter and up to 39 letters, digits, _ or -, not {self.name!r}.")
        if not 0 <= self.fall_share <= 1:
            raise InputError(f"The share of towers that fall must be 0 to 1, not {self.fall_share}.")
        if not 0 <= nearest < furthest:
            raise InputError(
                f"The distance from tipping needs 0 <= MIN < MAX, not {nearest:g} and {furthest:g}. "
                "It has no sign: --fall-share picks the side."
            )
        if nearest >= LARGEST_MARGIN and self.fall_share < 1:
            raise InputError(f"No tower stands {LARGEST_MARGIN} block widths or more from tipping.")

    def write(self, out: Path, jobs: int = 1) -> None:
        write_scenes(progress(self.scenes(self.count, jobs), "Simulating towers", self.count), out)

    def _scene(self, simulator: Simulator, index: int) -> Scene:
        turn, place = divmod(index, len(self.heights))
        per_height, extra = divmod(self.count, len(self.heights))
        rank = place * per_height + min(place, extra) + turn  # among the towers sorted by height
        falls = floor((rank + 1) * self.fall_share + 0.5) > floor(rank * self.fall_share + 0.5)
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
