"""What counts as a fall, and which way it goes. Poses may have leading batch axes."""

import numpy as np

from intuphys.towers.world.shapes import CUBOID, ROUND

FALL_DROP = 0.25  # of a block width, or of the tower's thinnest side if that is less


def sinking(
    half_sizes: np.ndarray, start: np.ndarray, poses: np.ndarray, shapes: np.ndarray | int = CUBOID
) -> np.ndarray:
    """Return how far each block has sunk, where more than 1 is a fall.

    A plank can tip while its centre stays up, so the lowest point of its core counts too. The core is what
    is left when every side is cut back by half the block's thickness: for a cube or a sphere, the centre.
    """
    drops = start[..., 2] - poses[..., 2]
    thickness = half_sizes.min(axis=-1, keepdims=True)
    if (cores := half_sizes - thickness).any():
        drops = drops + np.maximum(_reach_down(cores, poses, shapes) - _reach_down(cores, start, shapes), 0)
    return drops / (FALL_DROP * np.minimum(2 * thickness.min(axis=-2), 1))


def _reach_down(half_sizes: np.ndarray, poses: np.ndarray, shapes: np.ndarray | int) -> np.ndarray:
    x, y, z, w = np.moveaxis(poses[..., 3:], -1, 0)
    rises = np.stack([2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)], axis=-1)
    reaches, curved = np.abs(half_sizes * rises), ROUND[shapes]
    return (reaches * ~curved).sum(axis=-1) + np.linalg.norm(reaches * curved, axis=-1)


def has_fallen(
    half_sizes: np.ndarray, start: np.ndarray, poses: np.ndarray, shapes: np.ndarray | int = CUBOID
) -> bool:
    return bool(sinking(half_sizes, start, poses, shapes).max() > 1)


def fall_directions(poses: np.ndarray, fallen: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Return the angle from +x towards +y in which each tower's fallen mass has gone when first seen down.

    `poses` is (towers, times, blocks, 7), and `fallen` (towers, times, blocks).
    """
    towers, first = np.arange(len(poses)), fallen.any(axis=2).argmax(axis=1)
    moves = (poses[towers, first] - poses[:, 0]) * (masses * fallen[towers, first])[..., None]
    return np.arctan2(moves[..., 1].sum(axis=1), moves[..., 0].sum(axis=1))
