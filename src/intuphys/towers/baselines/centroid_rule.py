"""Judge a tower by the sideways offset of its colours' centroids, with no network and no third dimension."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.optimize import minimize
from scipy.special import expit

from intuphys.errors import RunError
from intuphys.towers.baselines.guesses import training_towers
from intuphys.towers.predictions.predictor import Prediction, Predictor
from intuphys.towers.world.render import render_image

HUES = np.array([355, 130, 222, 54])  # red, green, blue and yellow paint, in degrees
HUE_TOLERANCES = np.array([22, 40, 28, 18])
LEAST_SATURATION = 0.4
# Limits on a patch of colour in a 224 px image, if it is to count as a block.
AREAS = (250, 5000)
LONGEST_SIDE = 90
AREA_OF_UNIT_CUBE = 1.3  # seen at a typical angle, partly hidden
NEIGHBOUR_DISTANCE = 1.7  # block widths
LARGEST_OFFSET = 1.5  # beyond this, a patch of background was taken for a block


def find_blocks(image: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return x, y and area of each block-sized patch of paint, from the top down."""
    hsv = np.asarray(Image.fromarray(image).convert("HSV"))
    hue_errors = np.abs((np.arange(256) * 360 / 255 - HUES[:, None] + 180) % 360 - 180)
    saturated = hsv[..., 1] > 255 * LEAST_SATURATION
    blocks = []
    for is_paint in hue_errors <= HUE_TOLERANCES[:, None]:
        patches, _ = ndimage.label(is_paint[hsv[..., 0]] & saturated)
        for label, box in enumerate(ndimage.find_objects(patches), start=1):
            height, width = patches[box].shape
            if height * width < AREAS[0] or max(height, width) > LONGEST_SIDE:
                continue
            ys, xs = np.nonzero(patches[box] == label)
            if AREAS[0] <= len(xs) <= AREAS[1]:
                blocks.append((box[1].start + xs.mean(), box[0].start + ys.mean(), len(xs)))
    return np.array(sorted(blocks, key=lambda block: block[1])).reshape(-1, 3)


def largest_offset(image: NDArray[np.uint8]) -> float:
    """Return how far, at worst, the blocks above a joint are off the one below it, in block widths.

    The result is NaN unless a stack of at least two blocks is found.
    """
    blocks = find_blocks(image)
    if len(blocks) < 2:
        return np.nan
    distances = np.linalg.norm(blocks[:, None, :2] - blocks[:, :2], axis=-1)
    near = distances < NEIGHBOUR_DISTANCE * _block_width(blocks)
    tower = blocks[near.sum(axis=1) > 1]  # each patch is near itself
    if len(tower) < 2:
        return np.nan
    xs = tower[:, 0]
    loads = xs.cumsum()[:-1] / np.arange(1, len(xs))
    offset = float(np.abs(loads - xs[1:]).max() / _block_width(tower))
    return offset if offset <= LARGEST_OFFSET else np.nan


def _block_width(blocks: NDArray[np.float64]) -> float:
    return float(np.sqrt(np.median(blocks[:, 2]) / AREA_OF_UNIT_CUBE))


def fit(offsets: NDArray[np.float64], fell: NDArray[np.bool_]) -> Predictor:
    """Fit a logistic curve's threshold and slope. Where no tower is found, p_fall is one half."""
    found = np.isfinite(offsets)
    if not found.any():
        raise RunError("The centroid rule found no tower in its training images.")
    signs = np.where(fell[found], 1, -1)
    fitted = minimize(
        lambda line: np.logaddexp(0, -signs * line[1] * (offsets[found] - line[0])).mean(), x0=(0.3, 5.0)
    )
    threshold, slope = fitted.x

    def predictor(images: NDArray[np.uint8]) -> Prediction:
        seen = np.array([largest_offset(image) for image in images])
        return Prediction(np.nan_to_num(expit(slope * (seen - threshold)), nan=0.5), extra={"offset": seen})

    return predictor


def centroid_rule(train_scenes: Path | None = None, towers: int = 400) -> Predictor:
    """Fit the rule to synthetic training towers."""
    scenes = training_towers(train_scenes, towers)
    offsets = np.array([largest_offset(render_image(scene)) for scene in scenes])
    return fit(offsets, np.array([scene.fell for scene in scenes]))
