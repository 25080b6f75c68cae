"""The shapes of blocks. Each fills a box with the block's half sizes along its own x, y and z."""

import numpy as np

SHAPES = ("cuboid", "cylinder", "lying_cylinder", "sphere")
CUBOID, CYLINDER, LYING_CYLINDER, SPHERE = range(4)
# The axes around which each shape curves. Every round shape curves around y.
ROUND = np.array([(0, 0, 0), (1, 1, 0), (0, 1, 1), (1, 1, 1)], bool)
CURVED_FACE = 1
_FILLED = np.array([1, np.pi / 4, np.pi / 4, np.pi / 6])


def masses_of(half_sizes: np.ndarray, shapes: np.ndarray | int, densities: np.ndarray | float) -> np.ndarray:
    """Return each block's mass. A cube of side 1 and density 1 weighs 1."""
    return 8 * half_sizes.prod(axis=-1) * _FILLED[shapes] * densities
