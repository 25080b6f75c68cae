"""The geometry of posed blocks: rotations, the corners of their boxes, and where a ray meets one."""

from itertools import product
from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.shapes import CUBOID, CURVED_FACE, CYLINDER, LYING_CYLINDER, SPHERE

# Corner k has the signs of k's three bits, x first.
CORNER_SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))

Vector = tuple[float, float, float]
Crossing = tuple[float, float, int]

# For code that runs at every pixel. It cannot allocate, since it lacks Numba's runtime, which would count
# references to every array at each branch.
pixel_kernel = kernel(fastmath=True, _nrt=False)


class Boxes(NamedTuple):
    """Blocks as kernels take them: a box and the shape in it. Faces that are not square make a skewed box."""

    centres: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 3, 3); a column is the normal of a pair of faces
    half_sizes: np.ndarray  # (n, 3)
    shapes: np.ndarray  # (n,) int64


def posed_boxes(half_sizes: np.ndarray, poses: np.ndarray, shapes: np.ndarray | int = CUBOID) -> Boxes:
    poses = np.array(poses, dtype=float, order="C")
    half_sizes = np.array(half_sizes, dtype=float, order="C")
    return Boxes(poses[:, :3].copy(), _rotations(poses), half_sizes, np.full(len(poses), shapes, np.int64))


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


@pixel_kernel
def along_axis(boxes: Boxes, box: int, axis: int, vector: Vector) -> float:
    """Return a world vector's component along one of a box's axes."""
    rotations = boxes.rotations
    return (
        rotations[box, 0, axis] * vector[0]
        + rotations[box, 1, axis] * vector[1]
        + rotations[box, 2, axis] * vector[2]
    )


@pixel_kernel
def from_centre(boxes: Boxes, box: int, point: Vector) -> Vector:
    centres = boxes.centres
    return point[0] - centres[box, 0], point[1] - centres[box, 1], point[2] - centres[box, 2]


class Block(NamedTuple):
    """One of some `Boxes` as plain numbers, which let a loop over pixels be vectorised."""

    centre: Vector
    axes: tuple[Vector, Vector, Vector]
    half_size: Vector
    shape: int


@pixel_kernel
def block_at(boxes: Boxes, box: int) -> Block:
    centres, turns, half_sizes, shapes = boxes
    return Block(
        (centres[box, 0], centres[box, 1], centres[box, 2]),
        (
            (turns[box, 0, 0], turns[box, 1, 0], turns[box, 2, 0]),
            (turns[box, 0, 1], turns[box, 1, 1], turns[box, 2, 1]),
            (turns[box, 0, 2], turns[box, 1, 2], turns[box, 2, 2]),
        ),
        (half_sizes[box, 0], half_sizes[box, 1], half_sizes[box, 2]),
        shapes[box],
    )


@pixel_kernel
def dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@pixel_kernel
def local_point(block: Block, point: Vector) -> Vector:
    """Return a world point along a block's axes, from its centre."""
    offset = (point[0] - block.centre[0], point[1] - block.centre[1], point[2] - block.centre[2])
    return dot(block.axes[0], offset), dot(block.axes[1], offset), dot(block.axes[2], offset)


@pixel_kernel
def world_vector(block: Block, x: float, y: float, z: float) -> Vector:
    """Return the world's components of a vector given along a block's axes."""
    u, v, w = block.axes
    return x * u[0] + y * v[0] + z * w[0], x * u[1] + y * v[1] + z * w[1], x * u[2] + y * v[2] + z * w[2]


@pixel_kernel
def curvatures(block: Block) -> Vector:
    """Return a, b and c of a round block's curved face, a x² + b y² + c z² = 1."""
    x, y, z = block.half_size
    return (block.shape != LYING_CYLINDER) / (x * x), 1 / (y * y), (block.shape != CYLINDER) / (z * z)


@pixel_kernel
def _between_faces(crossing: Crossing, axis: int, start: float, speed: float, half_size: float) -> Crossing:
    """Shorten a crossing to the part between two flat faces."""
    enters, leaves, face = crossing
    inverse = 1 / (speed + 1e-12)
    middle, reach = -start * inverse, half_size * abs(inverse)
    return max(enters, middle - reach), min(leaves, middle + reach), axis if middle - reach > enters else face


@pixel_kernel
def cross_block(block: Block, origin: Vector, ray: Vector) -> Crossing:
    """Return where a line enters and leaves a block, and the face that it enters by.

    A face is the axis of its normal, or CURVED_FACE. The line misses if it leaves before it enters.
    """
    x, y, z = local_point(block, origin)
    dx, dy, dz = dot(block.axes[0], ray), dot(block.axes[1], ray), dot(block.axes[2], ray)
    if block.shape == CUBOID:
        crossing = _between_faces((-1e30, 1e30, 0), 0, x, dx, block.half_size[0])
        crossing = _between_faces(crossing, 1, y, dy, block.half_size[1])
        return _between_faces(crossing, 2, z, dz, block.half_size[2])
    a, b, c = curvatures(block)
    inverse = 1 / (a * dx * dx + b * dy * dy + c * dz * dz + 1e-12)
    middle = -(a * x * dx + b * y * dy + c * z * dz) * inverse
    squared = middle * middle - (a * x * x + b * y * y + c * z * z - 1) * inverse
    reach = np.sqrt(abs(squared)) if squared > 0 else -1.0
    crossing = (middle - reach, middle + reach, CURVED_FACE)
    if block.shape == CYLINDER:
        return _between_faces(crossing, 2, z, dz, block.half_size[2])
    return _between_faces(crossing, 0, x, dx, 1e30 if block.shape == SPHERE else block.half_size[0])


@pixel_kernel
def cross_box(boxes: Boxes, box: int, origin: Vector, ray: Vector) -> Crossing:
    """Like `cross_block`, for the block in one of some boxes."""
    return cross_block(block_at(boxes, box), origin, ray)
