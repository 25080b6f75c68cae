"""The network's coarse grid, whose cells near a cube's centre each describe that cube."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.camera import View

STRIDE = 8
BLOCK_PIXELS = 36.0  # the width at which the network sees best
VOTING_RADIUS = 0.3  # block widths
IS_CUBE, IS_STACKED = 0, 1  # logits
MEASURES = slice(2, 8)  # offset x and y, log width, cos and sin of four times the yaw, elevation
N_CHANNELS = 8
# Brings the measures to about the same range.
MEASURE_SCALES = np.array([1 / STRIDE, 1 / STRIDE, 4, 1, 1, 4])
MIRROR_SIGNS = np.array([1, 1, -1, 1, 1, 1, -1, 1])


@dataclass(frozen=True)
class Cube:
    """A rough sighting, in pixels and radians. Angles are relative to the line of sight."""

    x: float
    y: float
    width: float
    yaw: float
    elevation: float
    confidence: float
    stacked: float  # the probability that it rests on another cube


def sightings(view: View, boxes: Boxes) -> np.ndarray:
    """Return x, y, log width, yaw and elevation for each box, as a Cube has them."""
    sight = boxes.centres - view.eye
    bearings = np.arctan2(sight[:, 1], sight[:, 0])
    return np.column_stack(
        [
            view.project(boxes.centres),
            np.log(view.focal / (sight @ view.axes[2])),
            np.arctan2(boxes.rotations[:, 1, 0], boxes.rotations[:, 0, 0]) - bearings,
            np.arctan2(-sight[:, 2], np.hypot(sight[:, 0], sight[:, 1])),
        ]
    )


def encode_cells(view: View, boxes: Boxes, n_cubes: int) -> np.ndarray:
    """Return the targets (rows, columns, N_CHANNELS) for the first `n_cubes` boxes."""
    ys, xs = STRIDE * (np.mgrid[: view.height // STRIDE, : view.width // STRIDE] + 0.5)
    cells = np.zeros((*xs.shape, N_CHANNELS), np.float32)
    for cube, (x, y, log_width, yaw, elevation) in enumerate(sightings(view, boxes)[:n_cubes]):
        near = np.hypot(x - xs, y - ys) < VOTING_RADIUS * np.exp(log_width)
        stacked = boxes.centres[cube, 2] > 1
        cells[near] = (
            1,
            stacked,
            0,
            0,
            log_width - np.log(BLOCK_PIXELS),
            np.cos(4 * yaw),
            np.sin(4 * yaw),
            elevation,
        )
        cells[near, 2], cells[near, 3] = x - xs[near], y - ys[near]
    cells[..., MEASURES] *= MEASURE_SCALES
    return cells


def decode_cells(cells: np.ndarray, least_confidence: float = 0.3) -> Iterator[Cube]:
    """Yield the cubes that the network's output votes for, the most confident first."""
    probabilities = 0.5 + 0.5 * np.tanh(cells[..., :2] / 2)
    rows, columns = np.nonzero(probabilities[..., IS_CUBE] > least_confidence)
    weights, stacked = probabilities[rows, columns].T
    votes = np.column_stack([cells[rows, columns, MEASURES] / MEASURE_SCALES, stacked])
    votes[:, :2] += STRIDE * (np.column_stack([columns, rows]) + 0.5)
    while len(votes):
        best = votes[weights.argmax()]
        agreeing = np.hypot(*(votes[:, :2] - best[:2]).T) < 0.45 * BLOCK_PIXELS * np.exp(best[2])
        x, y, log_width, cos, sin, elevation, rests = np.average(votes[agreeing], 0, weights[agreeing] ** 2)
        width = BLOCK_PIXELS * np.exp(log_width)
        yield Cube(x, y, width, np.arctan2(sin, cos) / 4, elevation, weights.max(), rests)
        votes, weights = votes[~agreeing], weights[~agreeing]
