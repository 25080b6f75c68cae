"""The edges of boxes as a camera sees them. The network learns to draw these, and the fit to match them."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, Vector, along_axis, corners, cross_box, from_centre
from intuphys.towers.world.camera import View, project_point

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
