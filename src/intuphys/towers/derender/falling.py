"""Simulate a fitted tower, given that it falls."""

import numpy as np

from intuphys.towers.derender.layout import upright_stack
from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.simulation import Simulator
from intuphys.towers.world.statics import joint_margins

LEAST_OVERLOAD = 0.004  # block widths past tipping


def falling_frames(simulator: Simulator, layout: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the half sizes and the poses at every frame. A tower that would stand is nudged just over."""
    centres, yaws, half_sizes = upright_stack(layout)
    joint = joint_margins(centres, yaws, half_sizes).argmin()
    lean = centres[joint + 1 :, :2].mean(axis=0) - centres[joint, :2]
    for _ in range(4):  # the nearest side may not be square to the lean
        margin = joint_margins(centres, yaws, half_sizes)[joint]
        centres[joint + 1 :, :2] += max(margin + LEAST_OVERLOAD, 0) * lean / np.hypot(*lean)
    return half_sizes, list(simulator.frames(half_sizes, upright_poses(centres, yaws)))
