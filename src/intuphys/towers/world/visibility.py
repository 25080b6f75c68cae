"""Which face of which box each pixel sees."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, corners, cross_box
from intuphys.towers.world.camera import View, pixel_ray, project_point

NOTHING = -1  # otherwise a face's code is 3 * box + the axis of its normal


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
    faces = np.full((view.height, view.width), NOTHING, np.int8)
    depths = np.full((view.height, view.width), 1e30, np.float32)
    points = corners(boxes)
    bounds = np.empty((len(points), 4), np.int64)
    eye = (view.eye[0], view.eye[1], view.eye[2])
    for box in range(len(points)):
        left, right, top, bottom = picture_bounds(view, points[box], 1)
        bounds[box, 0], bounds[box, 1], bounds[box, 2], bounds[box, 3] = left, right, top, bottom
        for row in range(top, bottom):
            for column in range(left, right):
                enters, leaves, axis = cross_box(boxes, box, eye, pixel_ray(view, column + 0.5, row + 0.5))
                if 0 < enters < leaves and enters < depths[row, column]:
                    faces[row, column], depths[row, column] = 3 * box + axis, enters
    return faces, depths, bounds


def visible_boxes(view: View, boxes: Boxes) -> np.ndarray:
    """Return the index of the box at every pixel centre, or NOTHING."""
    return visible_faces(view, boxes)[0] // 3
