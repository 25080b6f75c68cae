"""Exact optical flow of moving boxes before a fixed camera."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, along_axis, from_centre
from intuphys.towers.world.camera import View, pixel_ray, project_point
from intuphys.towers.world.visibility import visible_faces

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
