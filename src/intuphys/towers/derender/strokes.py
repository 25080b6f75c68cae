"""The edges and outlines of blocks as short strokes, which the network draws as ridges a pixel wide.

The ridges are drawn here from the true boxes, as a target for training. The fit then works the other way.
"""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import (
    CORNER_SIGNS,
    Boxes,
    Vector,
    along_axis,
    corners,
    cross_box,
    from_centre,
    pixel_kernel,
)
from intuphys.towers.world.camera import View, project_point
from intuphys.towers.world.shapes import CUBOID, CYLINDER, SPHERE

# Edges that can lie within a pixel or two of each other get different maps. The last is for blocks that roll.
UPRIGHT_OUTLINE, UPRIGHT_CREASE, TOP_OUTLINE, RIM_CREASE, BOTTOM_OUTLINE, ROLLING_OUTLINE = range(6)
N_KINDS = 6
RIDGE_WIDTH = 0.9  # pixels; the standard deviation of a drawn edge

# A stroke is a row: its block, its kind, and the places of its start, middle and end. A place runs from -1
# to 1 along each of the block's axes.
OWNER, KIND, PLACES = range(3)
MOST_STROKES = 24  # of one block
LONGEST_ARC = 0.9  # radians, which a parabola still follows closely

# A corner (see CORNER_SIGNS) and the axis along which an edge leaves it.
EDGES = np.array([(corner, axis) for axis in range(3) for corner in range(8) if not corner & 4 >> axis])


@kernel
def strokes_of(view: View, boxes: Boxes, corner_gap: float) -> np.ndarray:
    """Return the strokes that face the camera. Straight edges stop `corner_gap` of their length short."""
    strokes, n = np.empty((MOST_STROKES * len(boxes.centres), PLACES + 9)), 0
    for box in range(len(boxes.centres)):
        offset, first = from_centre(boxes, box, (view.eye[0], view.eye[1], view.eye[2])), n
        eye = (
            along_axis(boxes, box, 0, offset) / boxes.half_sizes[box, 0],
            along_axis(boxes, box, 1, offset) / boxes.half_sizes[box, 1],
            along_axis(boxes, box, 2, offset) / boxes.half_sizes[box, 2],
        )
        if boxes.shapes[box] == CUBOID:
            n = _add_cuboid(strokes, n, eye, 1 - 2 * corner_gap)
        elif boxes.shapes[box] == SPHERE:
            n = _add_sphere(strokes, n, eye)
        else:
            n = _add_cylinder(strokes, n, eye, 1 - 2 * corner_gap, boxes.shapes[box] == CYLINDER)
        for stroke in range(first, n):
            strokes[stroke, OWNER] = box
    return strokes[:n]


@pixel_kernel
def _add_line(strokes: np.ndarray, n: int, kind: int, through: Vector, along: int, reach: float) -> int:
    """Add both halves of an edge that runs along one axis, and return the new count of strokes."""
    for half in range(2):
        strokes[n + half, KIND] = kind
        for point in range(3):
            for axis in range(3):
                place = reach * (half - 1 + point / 2) if axis == along else through[axis]
                strokes[n + half, PLACES + 3 * point + axis] = place
    return n + 2


@pixel_kernel
def _add_arc(
    strokes: np.ndarray, n: int, kind: int, circle: tuple[Vector, Vector, Vector], start: float, span: float
) -> int:
    """Add a part of a circle, which is given by its centre and two radii at right angles."""
    (centre, u, v), pieces = circle, int(span / LONGEST_ARC) + 1
    for piece in range(pieces):
        strokes[n + piece, KIND] = kind
        for point in range(3):
            angle = start + span * (piece + point / 2) / pieces
            for axis in range(3):
                place = centre[axis] + u[axis] * np.cos(angle) + v[axis] * np.sin(angle)
                strokes[n + piece, PLACES + 3 * point + axis] = place
    return n + pieces


@pixel_kernel
def _add_cuboid(strokes: np.ndarray, n: int, eye: Vector, reach: float) -> int:
    for edge in range(len(EDGES)):
        corner, along = EDGES[edge, 0], EDGES[edge, 1]
        signs, facing = (CORNER_SIGNS[corner, 0], CORNER_SIGNS[corner, 1], CORNER_SIGNS[corner, 2]), 0
        for axis in range(3):
            facing += axis != along and signs[axis] * eye[axis] > 1
        if along == 2:
            kind = UPRIGHT_CREASE if facing == 2 else UPRIGHT_OUTLINE
        else:
            kind = RIM_CREASE if facing == 2 else TOP_OUTLINE if signs[2] > 0 else BOTTOM_OUTLINE
        if facing:
            n = _add_line(strokes, n, kind, signs, along, reach)
    return n


@pixel_kernel
def _add_cylinder(strokes: np.ndarray, n: int, eye: Vector, reach: float, is_upright: bool) -> int:
    along, across = (2, eye[0]) if is_upright else (0, eye[2])
    u, v = (1.0, 0.0, 0.0) if is_upright else (0.0, 0.0, 1.0), (0.0, 1.0, 0.0)
    # The camera sees the curved face up to `turn` to either side of its bearing.
    bearing, turn = np.arctan2(eye[1], across), np.arccos(min(1 / np.hypot(across, eye[1]), 1.0))
    for sign in (-1.0, 1.0):
        cos, sin = np.cos(bearing + sign * turn), np.sin(bearing + sign * turn)
        if turn > 0:
            kind = UPRIGHT_OUTLINE if is_upright else ROLLING_OUTLINE
            n = _add_line(strokes, n, kind, (u[0] * cos, sin, u[2] * cos), along, reach)
        rim, shows_end = ((sign * u[2], 0.0, sign * u[0]), u, v), sign * eye[along] > 1
        outline = ROLLING_OUTLINE if not is_upright else TOP_OUTLINE if sign > 0 else BOTTOM_OUTLINE
        kind = outline if not shows_end else RIM_CREASE if is_upright else UPRIGHT_CREASE
        if turn > 0:
            n = _add_arc(strokes, n, kind, rim, bearing - turn, 2 * turn)
        if shows_end:
            n = _add_arc(strokes, n, outline, rim, bearing + turn, 2 * (np.pi - turn))
    return n


@pixel_kernel
def _add_sphere(strokes: np.ndarray, n: int, eye: Vector) -> int:
    x, y, z = eye
    nearness = 1 / max(x * x + y * y + z * z, 1.0)
    side = np.sqrt(1 - nearness) / np.hypot(x, y)
    up = side * np.sqrt(nearness)
    centre = (x * nearness, y * nearness, z * nearness)
    circle = centre, (-y * side, x * side, 0.0), (-x * z * up, -y * z * up, (x * x + y * y) * up)
    return _add_arc(strokes, n, ROLLING_OUTLINE, circle, 0.0, 2 * np.pi)


@pixel_kernel
def place_along(strokes: np.ndarray, stroke: int, share: float) -> Vector:
    """Return the place `share` of the way along a stroke."""
    a, b, c = (1 - share) * (1 - 2 * share), 4 * share * (1 - share), share * (2 * share - 1)
    x, y, z = PLACES, PLACES + 1, PLACES + 2
    return (
        a * strokes[stroke, x] + b * strokes[stroke, x + 3] + c * strokes[stroke, x + 6],
        a * strokes[stroke, y] + b * strokes[stroke, y + 3] + c * strokes[stroke, y + 6],
        a * strokes[stroke, z] + b * strokes[stroke, z + 3] + c * strokes[stroke, z + 6],
    )


@pixel_kernel
def on_block(points: np.ndarray, box: int, place: Vector) -> Vector:
    """Return a place on a block in world coordinates, given all corners."""
    x, y, z = (place[0] + 1) / 2, (place[1] + 1) / 2, (place[2] + 1) / 2
    rest = 1 - x - y - z
    return (
        rest * points[box, 0, 0] + x * points[box, 4, 0] + y * points[box, 2, 0] + z * points[box, 1, 0],
        rest * points[box, 0, 1] + x * points[box, 4, 1] + y * points[box, 2, 1] + z * points[box, 1, 1],
        rest * points[box, 0, 2] + x * points[box, 4, 2] + y * points[box, 2, 2] + z * points[box, 1, 2],
    )


@pixel_kernel
def follow(
    view: View, points: np.ndarray, strokes: np.ndarray, stroke: int, share: float
) -> tuple[Vector, float, float, float, float, float]:
    """Return a stroke's point in the world, then its x, y and normal in the picture, and the length there."""
    box = int(strokes[stroke, OWNER])
    point = on_block(points, box, place_along(strokes, stroke, share))
    ahead = on_block(points, box, place_along(strokes, stroke, share + 1e-3))
    x, y, _ = project_point(view, point[0], point[1], point[2])
    next_x, next_y, _ = project_point(view, ahead[0], ahead[1], ahead[2])
    step = np.sqrt((next_x - x) ** 2 + (next_y - y) ** 2) + 1e-12
    return point, x, y, (y - next_y) / step, (next_x - x) / step, 1e3 * step


@pixel_kernel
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


def draw_edge_maps(view: View, boxes: Boxes) -> np.ndarray:
    """Return (height, width, N_KINDS) bytes, with ridges along the visible strokes."""
    maps = np.zeros((view.height, view.width, N_KINDS), np.uint8)
    _draw_ridges(maps, view, boxes, corners(boxes), strokes_of(view, boxes, 0.0))
    return maps


_PROFILE = np.round(255 * np.exp(-0.5 * ((np.arange(512) + 0.5) / 100 / RIDGE_WIDTH) ** 2)).astype(np.uint8)


@pixel_kernel
def _draw_ridges(maps: np.ndarray, view: View, boxes: Boxes, points: np.ndarray, strokes: np.ndarray) -> None:
    for stroke in range(len(strokes)):
        box, kind, share = int(strokes[stroke, OWNER]), int(strokes[stroke, KIND]), 0.0
        while share <= 1:
            point, x, y, normal_x, normal_y, length = follow(view, points, strokes, stroke, share)
            share += max(0.85 / length, 0.005)
            if not (0 <= x < view.width and 0 <= y < view.height) or is_covered(view, boxes, box, point):
                continue
            steep = abs(normal_x) > abs(normal_y)
            for across in range(-3, 4):
                column, row = int(x) + (across if steep else 0), int(y) + (0 if steep else across)
                if 0 <= row < view.height and 0 <= column < view.width:
                    off = abs((column + 0.5 - x) * normal_x + (row + 0.5 - y) * normal_y)
                    maps[row, column, kind] = max(maps[row, column, kind], _PROFILE[int(100 * off)])
