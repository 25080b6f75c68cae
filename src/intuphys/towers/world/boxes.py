"""The geometry of posed boxes: rotations, corners, and where a ray meets one."""

from itertools import product
from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel

# Corner k has the signs of k's three bits, x first.
CORNER_SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))

Vector = tuple[float, float, float]


class Boxes(NamedTuple):
    """Boxes in the form that kernels take. Faces that are not at right angles make a skewed box."""

    centres: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 3, 3); a column is the normal of a pair of faces
    half_sizes: np.ndarray  # (n, 3)


def posed_boxes(half_sizes: np.ndarray, poses: np.ndarray) -> Boxes:
    poses = np.array(poses, dtype=float, order="C")
    return Boxes(poses[:, :3].copy(), _rotations(poses), np.array(half_sizes, dtype=float, order="C"))


def upright_poses(centres: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Return the poses of boxes turned only about the vertical."""
    zeros = np.zeros_like(yaws)
    return np.column_stack([centres, zeros, zeros, np.sin(yaws / 2), np.cos(yaws / 2)])


@kernel
def _rotations(poses: np.ndarray) -> np.ndarray:
    rotations = np.empty((len(poses), 3, 3))
    for box in range(len(poses)):
        x, y, z, w = poses[box, 3], poses[box, 4], poses[box, 5], poses[box, 6]
        two = 2 / (x * x + y * y + z * z + w * w)
        entries = (
            (1 - two * (y * y + z * z), two * (x * y - z * w), two * (x * z + y * w)),
            (two * (x * y + z * w), 1 - two * (x * x + z * z), two * (y * z - x * w)),
            (two * (x * z - y * w), two * (y * z + x * w), 1 - two * (x * x + y * y)),
        )
        for row in range(3):
            for column in range(3):
                rotations[box, row, column] = entries[row][column]
    return rotations


@kernel
def _cofactor(matrix: np.ndarray, row: int, column: int) -> float:
    a, b, c, d = (row + 1) % 3, (row + 2) % 3, (column + 1) % 3, (column + 2) % 3
    return matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]


@kernel
def corners(boxes: Boxes) -> np.ndarray:
    """Return the world coordinates (n, 8, 3) of all corners."""
    points = np.empty((len(boxes.centres), 8, 3))
    for box in range(len(points)):
        normals = boxes.rotations[box]
        volume = 0.0
        for row in range(3):
            volume += normals[row, 0] * _cofactor(normals, row, 0)
        for row in range(3):
            points[box, :, row] = boxes.centres[box, row]
            for axis in range(3):
                # An edge runs along both of the faces that it joins.
                reach = boxes.half_sizes[box, axis] * _cofactor(normals, row, axis) / volume
                for corner in range(8):
                    points[box, corner, row] += CORNER_SIGNS[corner, axis] * reach
    return points


@kernel(fastmath=True, inline="always")
def along_axis(boxes: Boxes, box: int, axis: int, vector: Vector) -> float:
    """Return a world vector's component along one of a box's axes."""
    rotations = boxes.rotations
    return (
        rotations[box, 0, axis] * vector[0]
        + rotations[box, 1, axis] * vector[1]
        + rotations[box, 2, axis] * vector[2]
    )


@kernel(fastmath=True, inline="always")
def from_centre(boxes: Boxes, box: int, point: Vector) -> Vector:
    centres = boxes.centres
    return point[0] - centres[box, 0], point[1] - centres[box, 1], point[2] - centres[box, 2]


@kernel(fastmath=True, inline="always")
def cross_box(boxes: Boxes, box: int, origin: Vector, ray: Vector) -> tuple[float, float, int]:
    """Return where a line enters and leaves a box, and the axis of the face that it enters by.

    The line misses if it leaves before it enters.
    """
    offset = from_centre(boxes, box, origin)
    enters, leaves, entry_axis = -1e30, 1e30, 0
    for axis in range(3):
        inverse = 1 / (along_axis(boxes, box, axis, ray) + 1e-12)
        middle = -along_axis(boxes, box, axis, offset) * inverse
        reach = boxes.half_sizes[box, axis] * abs(inverse)
        entry_axis = axis if middle - reach > enters else entry_axis
        enters = max(enters, middle - reach)
        leaves = min(leaves, middle + reach)
    return enters, leaves, entry_axis
