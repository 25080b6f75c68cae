"""PyBullet over the posterior: how a fitted tower falls, and where its blocks may be at each mask time."""

import colorsys
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import linear_sum_assignment

from intuphys.towers.derender.layout import PlacedTower, upright_stack
from intuphys.towers.derender.posterior import Posterior
from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SHAPE, MASK_SIZE
from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.look import PAINTS
from intuphys.towers.world.render import class_masks
from intuphys.towers.world.scene import MASK_TIMES
from intuphys.towers.world.shapes import masses_of
from intuphys.towers.world.simulation import Simulator, at_mask_times
from intuphys.towers.world.statics import joint_margins

LEAST_OVERLOAD = 0.004  # block widths past tipping


def falling_frames(
    simulator: Simulator, layout: np.ndarray, shapes: np.ndarray | int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the half sizes and the poses at every frame. A tower that would stand is nudged just over."""
    centres, yaws, half_sizes = upright_stack(layout)
    joint = joint_margins(centres, yaws, half_sizes, shapes).argmin()
    masses = masses_of(half_sizes, shapes, 1)[joint + 1 :]
    lean = np.average(centres[joint + 1 :, :2], axis=0, weights=masses) - centres[joint, :2]
    for _ in range(4):  # the nearest side may not be square to the lean
        margin = joint_margins(centres, yaws, half_sizes, shapes)[joint]
        centres[joint + 1 :, :2] += max(margin + LEAST_OVERLOAD, 0) * lean / np.hypot(*lean)
    return half_sizes, list(simulator.frames(half_sizes, upright_poses(centres, yaws), shapes))


STANDING_SAMPLES = 16
# A few rollouts give ragged masks, so each is a mixture of blurs: (width in mask pixels, share).
BLURS = ((0.4, 0.93), (1.5, 0.05), (6.0, 0.02))
FLOOR = 2e-5
# With no tower found, every pixel gets about the classes' usual shares.
BLIND_MASKS = np.broadcast_to(np.array([0.9, 0.025, 0.025, 0.025, 0.025])[:, None, None], MASK_SHAPE)


def future_masks(
    simulator: Simulator,
    tower: PlacedTower,
    posterior: Posterior,
    image: np.ndarray,
    chances: np.ndarray,
    rollouts: int,
) -> np.ndarray:
    """Return probabilities (times, classes, size, size), given each posterior sample's chance of falling."""
    colors = mask_classes(tower, image)
    scale = MASK_SIZE / image.shape[1]
    masks = np.zeros((len(MASK_TIMES), MASK_CLASSES, MASK_SIZE, MASK_SIZE))
    for falls, weights, count in (
        (True, posterior.weights * chances, rollouts),
        (False, posterior.weights * (1 - chances), STANDING_SAMPLES),
    ):
        # An unlikely outcome gets fewer samples.
        chosen = _resample(weights, int(np.ceil(count * weights.sum() - 0.01)))
        for layout, shapes in zip(posterior.layouts[chosen], posterior.shapes[chosen], strict=True):
            if falls:
                half_sizes, frames = falling_frames(simulator, layout, shapes)
                poses = at_mask_times(frames)
            else:
                centres, yaws, half_sizes = upright_stack(layout)
                poses = upright_poses(centres, yaws)[None]
            view = replace(tower, layout=layout).view(scale)
            seen = class_masks(view, colors, half_sizes, poses, shapes)
            masks += weights.sum() / len(chosen) * (seen[:, None] == np.arange(MASK_CLASSES)[:, None, None])
    blurred = [share * gaussian_filter(masks, width, axes=(2, 3)) for width, share in BLURS]
    smooth = FLOOR + np.sum(blurred, axis=0)
    return smooth / smooth.sum(axis=1, keepdims=True)


def _resample(weights: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(weights.cumsum(), weights.sum() * (np.arange(count) + 0.5) / max(count, 1))


def mask_classes(tower: PlacedTower, image: np.ndarray) -> np.ndarray:
    """Give the blocks the mask classes nearest in hue, repeating a class only above four blocks."""
    hues = np.array([colorsys.rgb_to_hsv(*color)[0] for color in tower.block_colors(image)])
    paint_hues = np.tile([np.mean(hue) for hue, _, _ in PAINTS], -(-len(hues) // len(PAINTS)))
    _, paints = linear_sum_assignment(np.abs((hues[:, None] - paint_hues + 0.5) % 1 - 0.5))
    return paints % len(PAINTS) + 1
