"""Which face of which box each pixel sees, and the exact optical flow of what it sees."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, along_axis, corners, cross_box, from_centre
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


NEAREST_DEPTH = 0.1


@kernel(fastmath=True)
def optical_flow(view: View, before: Boxes, after: Boxes) -> np.ndarray:
    """Return how far, right and down, the point seen at each pixel of `before` has moved in `after`.

    The flow is 0 on the background, and for points that pass behind the camera.
    """
    faces, depths, bounds = visible_faces(view, before)
    flow = np.zeros((view.height, view.width, 2), np.float32)
    eye, moved = view.eye, np.empty(3)
    for box in range(len(bounds)):
        for row in range(bounds[box, 2], bounds[box, 3]):
            for column in range(bounds[box, 0], bounds[box, 1]):
                if faces[row, column] // 3 != box:
                    continue
                ray, depth = pixel_ray(view, column + 0.5, row + 0.5), depths[row, column]
                point = (eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2])
                offset = from_centre(before, box, point)
                u = along_axis(before, box, 0, offset)
                v = along_axis(before, box, 1, offset)
                w = along_axis(before, box, 2, offset)
                for axis in range(3):
                    moved[axis] = (
                        after.centres[box, axis]
                        + after.rotations[box, axis, 0] * u
                        + after.rotations[box, axis, 1] * v
                        + after.rotations[box, axis, 2] * w
                    )
                x, y, new_depth = project_point(view, moved[0], moved[1], moved[2])
                if new_depth > NEAREST_DEPTH:
                    flow[row, column, 0], flow[row, column, 1] = x - column - 0.5, y - row - 0.5
    return flow
