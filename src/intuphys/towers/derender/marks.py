"""What the network marks in a picture: cubes on a coarse grid of cells, and their edges as ridges.

Each is drawn here from the true boxes, as a target for training. The fit then works the other way.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, Vector, along_axis, corners, cross_box, from_centre
from intuphys.towers.world.camera import View, project_point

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


@kernel
def sightings(view: View, boxes: Boxes) -> np.ndarray:
    """Return x, y, log width, yaw and elevation for each box, as a Cube has them."""
    seen = np.empty((len(boxes.centres), 5))
    for box in range(len(seen)):
        x, y, z = boxes.centres[box]
        seen[box, 0], seen[box, 1], depth = project_point(view, x, y, z)
        x, y, z = x - view.eye[0], y - view.eye[1], z - view.eye[2]
        seen[box, 2] = np.log(view.focal / depth)
        seen[box, 3] = np.arctan2(boxes.rotations[box, 1, 0], boxes.rotations[box, 0, 0]) - np.arctan2(y, x)
        seen[box, 4] = np.arctan2(-z, np.hypot(x, y))
    return seen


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


# Edges that can lie within a pixel or two of each other get different maps.
UPRIGHT_OUTLINE, UPRIGHT_CREASE, TOP_OUTLINE, RIM_CREASE, BOTTOM_OUTLINE = range(5)
N_KINDS = 5
HIDDEN = -1
RIDGE_WIDTH = 0.9  # pixels; the standard deviation of a drawn edge

# Two corners (see CORNER_SIGNS) and the axis that joins them.
EDGES = np.array([(c, c | 4 >> axis, axis) for axis in range(3) for c in range(8) if not c & 4 >> axis])


@kernel
def edge_kind(view: View, boxes: Boxes, box: int, edge: int) -> int:
    """Return an edge's kind, or HIDDEN if both of its faces look away."""
    corner, direction = EDGES[edge, 0], EDGES[edge, 2]
    eye = from_centre(boxes, box, (view.eye[0], view.eye[1], view.eye[2]))
    facing = 0
    for axis in range(3):
        sign = 1 if corner & 4 >> axis else -1
        if axis != direction and sign * along_axis(boxes, box, axis, eye) > boxes.half_sizes[box, axis]:
            facing += 1
    if facing == 0:
        return HIDDEN
    if direction == 2:
        return UPRIGHT_OUTLINE if facing == 1 else UPRIGHT_CREASE
    if facing == 2:
        return RIM_CREASE
    return TOP_OUTLINE if corner & 1 else BOTTOM_OUTLINE


@kernel
def edge_point(points: np.ndarray, box: int, edge: int, share: float) -> Vector:
    """Return the point `share` of the way along an edge, given all corners."""
    a, b = EDGES[edge, 0], EDGES[edge, 1]
    return (
        (1 - share) * points[box, a, 0] + share * points[box, b, 0],
        (1 - share) * points[box, a, 1] + share * points[box, b, 1],
        (1 - share) * points[box, a, 2] + share * points[box, b, 2],
    )


@kernel
def is_covered(view: View, boxes: Boxes, box: int, point: Vector) -> bool:
    """Tell whether another box hides a point of this one. Touching it does not count."""
    eye = (view.eye[0], view.eye[1], view.eye[2])
    ray = (point[0] - eye[0], point[1] - eye[1], point[2] - eye[2])
    for other in range(len(boxes.centres)):
        if other != box:
            enters, leaves, _ = cross_box(boxes, other, eye, ray)
            if 0 < enters < min(leaves, 0.998):
                return True
    return False


@kernel
def draw_edge_maps(view: View, boxes: Boxes, n_cubes: int) -> np.ndarray:
    """Return (height, width, N_KINDS) ridges along the visible edges of the first `n_cubes` boxes."""
    maps = np.zeros((view.height, view.width, N_KINDS), np.float32)
    points = corners(boxes)
    for box in range(n_cubes):
        for edge in range(len(EDGES)):
            kind = edge_kind(view, boxes, box, edge)
            if kind == HIDDEN:
                continue
            x0, y0, _ = project_point(view, *edge_point(points, box, edge, 0.0))
            x1, y1, _ = project_point(view, *edge_point(points, box, edge, 1.0))
            length = max(np.hypot(x1 - x0, y1 - y0), 1e-6)
            normal_x, normal_y = (y0 - y1) / length, (x1 - x0) / length
            steep = abs(normal_x) > abs(normal_y)
            steps = min(int(1.5 * length) + 1, 400)
            for step in range(steps + 1):
                point = edge_point(points, box, edge, step / steps)
                if is_covered(view, boxes, box, point):
                    continue
                x, y, _ = project_point(view, *point)
                for across in range(-3, 4):
                    column = int(np.floor(x)) + (across if steep else 0)
                    row = int(np.floor(y)) + (0 if steep else across)
                    if 0 <= row < view.height and 0 <= column < view.width:
                        off = (column + 0.5 - x0) * normal_x + (row + 0.5 - y0) * normal_y
                        ridge = np.exp(-0.5 * (off / RIDGE_WIDTH) ** 2)
                        maps[row, column, kind] = max(maps[row, column, kind], ridge)
    return maps
