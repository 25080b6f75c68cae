"""How far a stack of upright boxes is from tipping, without simulating it."""

import numpy as np


def joint_margins(centres: np.ndarray, yaws: np.ndarray, half_sizes: np.ndarray) -> np.ndarray:
    """Return one margin per joint, from the bottom up, for any leading batch axes.

    A joint holds if the centre of mass of all above it lies over both of its blocks. The margin is the
    distance from that point to the nearest side of either block, negative beyond it.
    """
    masses = half_sizes.prod(axis=-1, keepdims=True)
    flat = centres[..., :2]
    load_centres = (_sum_from_top(masses * flat) / _sum_from_top(masses))[..., 1:, :]

    def inside(blocks: slice) -> np.ndarray:
        x, y = np.moveaxis(load_centres - flat[..., blocks, :], -1, 0)
        cos, sin = np.cos(yaws[..., blocks]), np.sin(yaws[..., blocks])
        return np.minimum(
            half_sizes[..., blocks, 0] - np.abs(cos * x + sin * y),
            half_sizes[..., blocks, 1] - np.abs(cos * y - sin * x),
        )

    return np.minimum(inside(slice(None, -1)), inside(slice(1, None)))


def _sum_from_top(values: np.ndarray) -> np.ndarray:
    return values[..., ::-1, :].cumsum(axis=-2)[..., ::-1, :]
