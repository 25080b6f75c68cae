"""The arena: the box in which pucks move, their size, and the length of a step."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from intuphys.errors import InputError


@dataclass(frozen=True)
class Arena:
    """Lengths are pixels, with y down. The defaults are those of Ullman et al. (2014)."""

    width: int = 640
    height: int = 480
    radius: float = 40.0  # of every puck
    time_step: float = 0.001  # in the time that velocities and forces are measured in
    wall: int = 20  # thickness, inside the width and height
    frame_rate: int = 80  # steps shown in a second of video

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in astuple(self)) or (self.lowest >= self.highest).any():
            raise InputError(f"{self} needs positive measures, and room for a puck between its walls")

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def centre(self) -> np.ndarray:
        return np.divide(self.size, 2)

    @property
    def lowest(self) -> np.ndarray:
        """The least x and y that the centre of a puck can have."""
        return np.full(2, self.wall + self.radius, float)

    @property
    def highest(self) -> np.ndarray:
        return self.size - self.lowest

    @property
    def contact_distance(self) -> float:
        """Between centres: pucks begin to push each other just before they touch."""
        return 2 * self.radius + 2.0

    @property
    def disc_radius(self) -> int:
        """Of the coloured part of a drawn puck, inside its black ring."""
        return round(0.85 * self.radius)

    @property
    def walls(self) -> np.ndarray:
        """x0, y0, x1, y1, in the order in which they are tested: right, left, top, bottom."""
        x, y, wall = self.width, self.height, self.wall
        return np.array([[x - wall, 0, x, y], [0, 0, wall, y], [0, 0, x, wall], [0, y - wall, x, y]], float)


PAPER_ARENA = Arena()
