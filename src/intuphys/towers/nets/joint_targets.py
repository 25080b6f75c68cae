"""What a fall depends on, as targets that teach a network more than the label does."""

import numpy as np

from intuphys.towers.world.scene import Scene
from intuphys.towers.world.statics import joint_margins

TOP_JOINTS = 3


def joint_targets(scene: Scene) -> np.ndarray:
    """Describe the top three joints, from the top down, in block widths; NaN where there is no joint.

    A row holds how far the load's centre of mass lies right of and beyond the centre of the block under it,
    as the camera sees it, and the joint's distance from tipping.
    """
    centres, quaternions = scene.poses[0, :, :3], scene.poses[0, :, 3:]
    margins = joint_margins(centres, 2 * np.arctan2(quaternions[:, 2], quaternions[:, 3]), scene.half_sizes)
    from_top, masses = centres[::-1, :2], scene.half_sizes.prod(axis=1, keepdims=True)[::-1]
    offsets = ((masses * from_top).cumsum(axis=0) / masses.cumsum(axis=0))[:-1] - from_top[1:]
    cos, sin = np.cos(scene.camera.heading), np.sin(scene.camera.heading)
    rows = np.column_stack([offsets @ [[cos, -sin], [sin, cos]], margins[::-1]])[:TOP_JOINTS]
    targets = np.full((TOP_JOINTS, 3), np.nan, dtype=np.float32)
    targets[: len(rows)] = rows
    return targets
