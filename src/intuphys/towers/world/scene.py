"""The record of one simulated tower. Every picture and mask is a pure function of it.

Lengths are in block widths, z is up, and a pose is (x, y, z, qx, qy, qz, qw).
"""

from dataclasses import dataclass

import numpy as np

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
