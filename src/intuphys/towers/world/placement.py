"""Lower a box from above until it touches the floor or another box."""

import numpy as np

from intuphys.towers.world.boxes import Boxes, posed_boxes, upright_poses

TOLERANCE = 1e-6


def landing_pose(boxes: Boxes, half_size: np.ndarray, x: float, y: float, yaw: float) -> np.ndarray:
    """Return the pose at which an upright box, coming straight down on (x, y), first touches anything."""
    pose = upright_poses(np.array([[x, y, 0.0]]), np.array([yaw]))
    rotation = posed_boxes(half_size[None], pose).rotations[0]
    heights = [
        _touching_height(centre - pose[0, :3], other, other_half_size, rotation, half_size)
        for centre, other, other_half_size in zip(*boxes, strict=True)
    ]
    pose[0, 2] = max([half_size[2], *heights])
    return pose[0]


def _touching_height(
    offset: np.ndarray, other: np.ndarray, other_half_size: np.ndarray, own: np.ndarray, half_size: np.ndarray
) -> float:
    """Two boxes overlap when their shadows do on each of 15 axes; each axis allows one range of heights."""
    axes = np.vstack([own.T, other.T, np.cross(own.T[:, None], other.T).reshape(9, 3)])
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    axes = (axes / np.maximum(lengths, TOLERANCE))[lengths[:, 0] > TOLERANCE]
    reach = np.abs(axes @ own) @ half_size + np.abs(axes @ other) @ other_half_size
    apart, rise = axes @ offset, axes[:, 2]
    level = np.abs(rise) < TOLERANCE
    if (np.abs(apart[level]) > reach[level] - TOLERANCE).any():
        return -np.inf
    middle, spread = apart[~level] / rise[~level], reach[~level] / np.abs(rise[~level])
    lowest, highest = (middle - spread).max(), (middle + spread).min()
    return float(highest) if lowest < highest else -np.inf
