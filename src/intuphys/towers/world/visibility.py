"""Which face of which box each pixel sees, and the exact optical flow of what it sees."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import (
    Block,
    Boxes,
    block_at,
    corners,
    cross_block,
    local_point,
    pixel_kernel,
    world_vector,
)
from intuphys.towers.world.camera import View, pixel_ray, project_point

NOTHING = -1  # otherwise a face's code is 3 * box + the axis of its normal, or CURVED_FACE


@kernel
def picture_bounds(view: View, points: np.ndarray, border: int) -> tuple[int, int, int, int]:
    """Return left, right, top and bottom of the pixels within `border` of some world points' hull."""
    left, right, top, bottom = 1e9, -1e9, 1e9, -1e9
    for point in range(len(points)):
        x, y, depth = project_point(view, points[point, 0], points[point, 1], points[point, 2])
        if depth < 0.1:
            return 0, view.width, 0, view.height
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return (
        max(int(left) - border, 0),
        min(int(right) + 1 + border, view.width),
        max(int(top) - border, 0),
        min(int(bottom) + 1 + border, view.height),
    )


@kernel(fastmath=True)
def visible_faces(view: View, boxes: Boxes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the face and the depth at every pixel centre, and each box's bounds in the picture."""
    faces = np.full((view.height, view.width), NOTHING, np.int16)
    depths = np.full((view.height, view.width), 1e30, np.float32)
    points = corners(boxes)
    bounds = np.empty((len(points), 4), np.int64)
    for box in range(len(points)):
        bounds[box, 0], bounds[box, 1], bounds[box, 2], bounds[box, 3] = picture_bounds(view, points[box], 1)
        _draw_nearer(faces, depths, view, block_at(boxes, box), box, bounds)
    return faces, depths, bounds


@pixel_kernel
def _draw_nearer(
    faces: np.ndarray, depths: np.ndarray, view: View, block: Block, box: int, bounds: np.ndarray
) -> None:
    eye = (view.eye[0], view.eye[1], view.eye[2])
    left, right, top, bottom = bounds[box, 0], bounds[box, 1], bounds[box, 2], bounds[box, 3]
    for row in range(top, bottom):
        for column in range(left, right):
            enters, leaves, face = cross_block(block, eye, pixel_ray(view, column + 0.5, row + 0.5))
            pixel = np.uintp(row), np.uintp(column)
            nearer = (enters > 0) & (enters < leaves) & (enters < depths[pixel])
            faces[pixel] = 3 * box + face if nearer else faces[pixel]
            depths[pixel] = enters if nearer else depths[pixel]


def visible_boxes(view: View, boxes: Boxes) -> np.ndarray:
    """Return the index of the box at every pixel centre, or NOTHING."""
    return visible_faces(view, boxes)[0] // 3


NEAREST_DEPTH = 0.1


@kernel(fastmath=True)
def optical_flow(view: View, before: Boxes, after: Boxes) -> np.ndarray:
    """Return how far, right and down, the point seen at each pixel of `before` has moved in `after`.

    The flow is 0 on the background, and for points that pass behind the camera.
    """
    faces, depths, bounds = visible_faces(view, before)
    flow = np.zeros((view.height, view.width, 2), np.float32)
    eye = view.eye
    for box in range(len(bounds)):
        start, end = block_at(before, box), block_at(after, box)
        for row in range(bounds[box, 2], bounds[box, 3]):
            for column in range(bounds[box, 0], bounds[box, 1]):
                if faces[row, column] // 3 != box:
                    continue
                ray, depth = pixel_ray(view, column + 0.5, row + 0.5), depths[row, column]
                point = (eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2])
                x, y, z = world_vector(end, *local_point(start, point))
                x, y, new_depth = project_point(view, x + end.centre[0], y + end.centre[1], z + end.centre[2])
                if new_depth > NEAREST_DEPTH:
                    flow[row, column, 0], flow[row, column, 1] = x - column - 0.5, y - row - 0.5
    return flow
