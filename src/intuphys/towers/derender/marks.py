"""What the network marks on a coarse grid of cells: the blocks, with their shape, size and pose.

The marks are drawn here from the true boxes, as a target for training, and read back from the network.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.camera import View, project_point
from intuphys.towers.world.shapes import CUBOID, LYING_CYLINDER, ROUND

STRIDE = 8
BLOCK_PIXELS = 36.0  # the size at which the network sees best

# A sighting of a block, in pixels and radians. YAW and ELEVATION are relative to the line of sight, and LEAN
# is how far the vertical slants to the right. ASPECT is the log of height over width, and STRETCH half the
# log of length over breadth. SETBACK is how many of its widths it lies behind the block below.
X, Y, LOG_WIDTH, YAW, ELEVATION, ASPECT, STRETCH, LEAN, SETBACK = range(9)
N_SIGHTED = 9

# A cell's channels. The measures are a sighting in a form that is the same for each symmetry of a block.
IS_BLOCK, IS_STACKED, IS_LOADED, IS_CROWDED, IS_SIDEWAYS, IS_INVERTED = range(6)  # logits
FLAGS, FAULTS, SHAPE, MEASURES = slice(0, 6), slice(3, 6), slice(6, 10), slice(10, 23)
DOUBTS = slice(23, 36)  # the log of each measure's mean error
N_CHANNELS = 36
WEIGHT = 23  # in a target, in place of the doubts: how much the cell's other marks count
# x, y, log width, elevation, aspect, lean and setback. Then three pairs of cos and sin: of four times a
# cuboid's yaw, of twice a lying cylinder's, and of twice the yaw times the stretch.
PLAIN, CUBOID_YAW, LYING_YAW, STRETCHED = slice(0, 7), slice(7, 9), slice(9, 11), slice(11, 13)
AS_PLAIN = np.array([X, Y, LOG_WIDTH, ELEVATION, ASPECT, LEAN, SETBACK])
MEASURE_SCALES = np.array([1 / STRIDE, 1 / STRIDE, 4, 4, 3, 4, 2, 1, 1, 1, 1, 4, 4])  # to about one range
MIRROR_SIGNS = np.ones(N_CHANNELS, np.float32)
MIRROR_SIGNS[MEASURES] = -1, 1, 1, 1, 1, -1, 1, 1, -1, 1, -1, 1, -1


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the network makes of one block."""

    seen: np.ndarray  # (N_SIGHTED,)
    errors: np.ndarray  # the standard deviation of each
    shape_chances: np.ndarray
    flags: np.ndarray  # probabilities

    @property
    def shape(self) -> int:
        return int(self.shape_chances.argmax())

    @property
    def confidence(self) -> float:
        return float(self.flags[IS_BLOCK])

    @property
    def centre(self) -> np.ndarray:
        return self.seen[:2]

    @property
    def width(self) -> float:
        return float(np.exp(self.seen[LOG_WIDTH]))

    @property
    def height(self) -> float:
        return float(np.exp(self.seen[LOG_WIDTH] + self.seen[ASPECT]))

    @property
    def length(self) -> float:
        """The longer side of its footprint."""
        return float(np.exp(self.seen[LOG_WIDTH] + abs(self.seen[STRETCH])))

    @property
    def size(self) -> float:
        """The side of a cube with the volume of its box."""
        return float(np.exp(self.seen[LOG_WIDTH] + self.seen[ASPECT] / 3))


@kernel
def sightings(view: View, boxes: Boxes) -> np.ndarray:
    """Return the true sighting of each box, as if each rested on the one before."""
    centres, rotations, half_sizes, _ = boxes
    seen = np.zeros((len(centres), N_SIGHTED))
    for box in range(len(seen)):
        x, y, z = centres[box, 0], centres[box, 1], centres[box, 2]
        seen[box, X], seen[box, Y], depth = project_point(view, x, y, z)
        higher_x, higher_y, _ = project_point(view, x, y, z + 0.1)
        seen[box, LEAN] = np.arctan2(higher_x - seen[box, X], seen[box, Y] - higher_y)
        x, y, z = x - view.eye[0], y - view.eye[1], z - view.eye[2]
        width = 2 * np.sqrt(half_sizes[box, 0] * half_sizes[box, 1])
        seen[box, LOG_WIDTH] = np.log(width * view.focal / max(depth, 0.1))
        seen[box, YAW] = np.arctan2(rotations[box, 1, 0], rotations[box, 0, 0]) - np.arctan2(y, x)
        seen[box, ELEVATION] = np.arctan2(-z, np.hypot(x, y))
        seen[box, ASPECT] = np.log(2 * half_sizes[box, 2] / width)
        seen[box, STRETCH] = np.log(half_sizes[box, 0] / half_sizes[box, 1]) / 2
        if box:
            along = (centres[box, 0] - centres[box - 1, 0]) * x + (centres[box, 1] - centres[box - 1, 1]) * y
            seen[box, SETBACK] = along / np.hypot(x, y) / width
    return seen


def encode_cells(view: View, boxes: Boxes, flags: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Return the targets (rows, columns, WEIGHT + 1), given each box's flags and the box at each pixel."""
    seen, shapes = sightings(view, boxes), boxes.shapes[:, None]
    seen[:, LOG_WIDTH] -= np.log(BLOCK_PIXELS)
    seen[:, SETBACK] *= flags[:, IS_STACKED]
    twice = np.exp(2j * seen[:, [YAW]])
    pairs = [twice**2 * (shapes == CUBOID), twice * (shapes == LYING_CYLINDER), twice * seen[:, [STRETCH]]]
    measures = np.hstack([seen[:, AS_PLAIN], *(pair.view(float) for pair in pairs)]) * MEASURE_SCALES
    return _spread(np.hstack([flags, shapes == np.arange(len(ROUND)), measures]), shown)


LEAST_SHOWN = 20  # pixels; a block that shows fewer is not marked
LEAST_SPREAD = 20.0  # square pixels, so that the middle of the smallest block holds a cell
OFF_MIDDLE = 0.25  # the weight of a block's other cells
FIRST_MEASURE = MEASURES.start


@kernel
def _spread(marks: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Give each cell the marks of its block. IS_BLOCK is set only in the middle of what shows of one."""
    rows, columns, count = len(shown) // STRIDE, shown.shape[1] // STRIDE, len(marks)
    sums, covers = np.zeros((count, 5)), np.zeros((rows, columns, count))
    for row in range(len(shown)):
        for column in range(shown.shape[1]):
            box = shown[row, column]
            if box >= 0:
                covers[row // STRIDE, column // STRIDE, box] += 1
                x, y = float(column), float(row)
                for term, value in enumerate((1.0, x, y, x * x, y * y)):
                    sums[box, term] += value
    cells = np.zeros((rows, columns, WEIGHT + 1), np.float32)
    for row in range(rows):
        for column in range(columns):
            owner, nearest = -1, 1.0
            for box in range(count):
                area, cover = sums[box, 0], covers[row, column, box]
                if area < LEAST_SHOWN or cover == 0:
                    continue
                x, y = sums[box, 1] / area, sums[box, 2] / area
                off = (STRIDE * (column + 0.5) - 0.5 - x) ** 2 / (sums[box, 3] / area - x * x + LEAST_SPREAD)
                off += (STRIDE * (row + 0.5) - 0.5 - y) ** 2 / (sums[box, 4] / area - y * y + LEAST_SPREAD)
                if off < nearest:
                    owner, nearest = box, off
                elif owner < 0 and cover > STRIDE**2 / 2:
                    owner = box
            if owner >= 0:
                for channel in range(WEIGHT):
                    cells[row, column, channel] = marks[owner, channel]
                cells[row, column, FIRST_MEASURE + X] -= column + 0.5
                cells[row, column, FIRST_MEASURE + Y] -= row + 0.5
                cells[row, column, IS_BLOCK] = nearest < 1
                # Large blocks have many cells, and matter no more.
                share = min(BLOCK_PIXELS / np.sqrt(sums[owner, 0]), 2.5)
                cells[row, column, WEIGHT] = share * (1 if nearest < 1 else OFF_MIDDLE)
    return cells


AGREEING = 0.38  # of a block's width and height: how near to its centre the votes for it lie
DEVIATION = 1.3  # the standard deviation of an error, in units of its mean size


def decode_cells(cells: np.ndarray, least_confidence: float = 0.3) -> Iterator[Sighting]:
    """Yield the blocks that the network's output votes for, the most confident first."""
    rows, columns = np.nonzero(expit(cells[..., IS_BLOCK]) > least_confidence)
    votes = cells[rows, columns].astype(float)
    votes[:, FLAGS], votes[:, DOUBTS] = expit(votes[:, FLAGS]), DEVIATION * np.exp(votes[:, DOUBTS])
    votes[:, MEASURES][:, :2] += np.column_stack([columns, rows]) + 0.5
    votes[:, MEASURES.start :] /= np.tile(MEASURE_SCALES, 2)
    while len(votes):
        places, confidences = votes[:, MEASURES][:, :2], votes[:, IS_BLOCK]
        x, y, log_width, _, aspect, *_ = votes[confidences.argmax(), MEASURES]
        reach = AGREEING * BLOCK_PIXELS * np.exp([log_width, log_width + aspect])
        agreeing = (((places - (x, y)) / reach) ** 2).sum(axis=1) < 1
        weights = (confidences[agreeing] / votes[agreeing, DOUBTS][:, :2].sum(axis=1)) ** 2
        mean = weights @ votes[agreeing] / weights.sum()
        mean[IS_BLOCK] = confidences.max()
        yield _sighting(mean)
        votes = votes[~agreeing]


def _sighting(vote: np.ndarray) -> Sighting:
    measures, doubts, chances = vote[MEASURES], vote[DOUBTS], softmax(vote[SHAPE])
    seen, errors = np.zeros(N_SIGHTED), np.full(N_SIGHTED, 10.0)
    seen[AS_PLAIN], errors[AS_PLAIN] = measures[PLAIN], doubts[PLAIN]
    seen[LOG_WIDTH] += np.log(BLOCK_PIXELS)
    if (shape := chances.argmax()) in (CUBOID, LYING_CYLINDER):
        pair, folds = (CUBOID_YAW, 4) if shape == CUBOID else (LYING_YAW, 2)
        turn = complex(*measures[pair])
        seen[YAW], errors[YAW] = np.angle(turn) / folds, np.hypot(*doubts[pair]) / (abs(turn) + 0.01) / folds
        seen[STRETCH] = (complex(*measures[STRETCHED]) * np.exp(-2j * seen[YAW])).real
        errors[STRETCH] = doubts[STRETCHED].max()
    return Sighting(seen, errors, chances, vote[FLAGS])
