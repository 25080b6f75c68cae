"""Measure how far a layout lies from the network's ridges or from patches' outlines, and move it closer."""

from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.derender.layout import GLOW, PAN_X, PAN_Y, Prior, boxes_of, view_of
from intuphys.towers.derender.marks import (
    EDGES,
    HIDDEN,
    RIM_CREASE,
    UPRIGHT_CREASE,
    edge_kind,
    edge_point,
    is_covered,
    sightings,
)
from intuphys.towers.world.boxes import CORNER_SIGNS, Boxes, Vector, along_axis, corners, from_centre
from intuphys.towers.world.camera import View, project_point
from intuphys.towers.world.shapes import CUBOID, CYLINDER, SPHERE

# A table of matches has a row for each place where a block's edge or outline was compared with the picture.
BLOCK = 0
PLACE = 1  # three columns: where on the block, from -1 to 1 along each of its axes
NORMAL = 4  # two columns: the direction in the picture, pointing out of the block
SEEN_AT = 6  # where the picture shows it, along that direction
NOISE = 7  # how far off that may be, in pixels
IS_OUTLINE = 8
LENGTH = 9  # the pixels of edge that the row stands for
SUPPORT = 10  # how well the picture backs the layout there, from 0 to 1
N_COLUMNS = 11

# Each half of an edge is one measurement, since errors along it are far from independent.
POINTS_PER_HALF = 7
CORNER_GAP = 0.06  # share of an edge left out at each end, where ridges meet
PROFILE_STEP = 0.5  # pixels
PEAK_STEPS = 3  # half the width of the window that locates a ridge
EDGE_NOISE = 0.15  # pixels, for a ridge of middling strength
LEAST_REACH = 1.5  # pixels searched for a ridge once the fit has settled
FAINTEST_RIDGE = 0.1
OUTLIER = 2.5  # noises at which a match has half its weight
NUDGE = 1e-5


@kernel(fastmath=True, inline="always")
def interpolate(maps: np.ndarray, channel: int, x: float, y: float) -> float:
    """Return one channel's value between pixel centres, or 0 outside them."""
    x, y = x - 0.5, y - 0.5
    if not (0 <= x < maps.shape[1] - 1 and 0 <= y < maps.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    across, down = x - column, y - row
    upper = (1 - across) * maps[row, column, channel] + across * maps[row, column + 1, channel]
    lower = (1 - across) * maps[row + 1, column, channel] + across * maps[row + 1, column + 1, channel]
    return (1 - down) * upper + down * lower


@kernel
def _find_ridge(profile: np.ndarray, reach: float) -> tuple[float, float]:
    """Return the offset from the profile's middle, and the height, of its best nearby ridge."""
    middle, best, best_score = len(profile) // 2, 0, -1.0
    for step in range(PEAK_STEPS, len(profile) - PEAK_STEPS):
        score = profile[step] / (1 + ((step - middle) * PROFILE_STEP / (2 * reach)) ** 2)
        if score > best_score:
            best, best_score = step, score
    moment = mass = 1e-12
    for step in range(best - PEAK_STEPS, best + PEAK_STEPS + 1):
        weight = max(profile[step] - 0.4 * profile[best], 0.0)
        moment, mass = moment + weight * (step - middle), mass + weight
    return PROFILE_STEP * moment / mass, profile[best]


@kernel
def match_edges(layout: np.ndarray, frame: View, maps: np.ndarray, reach: float) -> np.ndarray:
    """Look for each visible half edge in its own map, up to `reach` pixels to either side."""
    view, boxes = view_of(layout, frame), boxes_of(layout)
    points = corners(boxes)
    matches, n = np.empty((2 * len(EDGES) * len(points), N_COLUMNS)), 0
    side = int(reach / PROFILE_STEP) + PEAK_STEPS
    profile = np.empty(2 * side + 1)
    for block in range(len(points)):
        centre = boxes.centres[block]
        centre_x, centre_y, _ = project_point(view, centre[0], centre[1], centre[2])
        for edge in range(len(EDGES)):
            kind = edge_kind(view, boxes, block, edge)
            x0, y0, _ = project_point(view, *edge_point(points, block, edge, 0.0))
            x1, y1, _ = project_point(view, *edge_point(points, block, edge, 1.0))
            length = np.hypot(x1 - x0, y1 - y0)
            if kind == HIDDEN or not length > 3:
                continue
            normal_x, normal_y = (y0 - y1) / length, (x1 - x0) / length
            if normal_x * (x0 - centre_x) + normal_y * (y0 - centre_y) < 0:
                normal_x, normal_y = -normal_x, -normal_y
            for half in range(2):
                profile[:] = 0
                seen, share_sum = 0, 0.0
                for index in range(half * POINTS_PER_HALF, (half + 1) * POINTS_PER_HALF):
                    share = CORNER_GAP + (1 - 2 * CORNER_GAP) * (index + 0.5) / (2 * POINTS_PER_HALF)
                    point = edge_point(points, block, edge, share)
                    if is_covered(view, boxes, block, point):
                        continue
                    x, y, _ = project_point(view, *point)
                    seen, share_sum = seen + 1, share_sum + share
                    for step in range(len(profile)):
                        off = (step - side) * PROFILE_STEP
                        profile[step] += interpolate(maps, kind, x + off * normal_x, y + off * normal_y)
                if seen == 0:
                    continue
                off, height = _find_ridge(profile, reach)
                match, n = matches[n], n + 1
                for axis in range(3):
                    match[PLACE + axis] = CORNER_SIGNS[EDGES[edge, 0], axis]
                match[BLOCK], match[PLACE + EDGES[edge, 2]] = block, 2 * share_sum / seen - 1
                match[NORMAL], match[NORMAL + 1] = normal_x, normal_y
                match[SEEN_AT] = normal_x * x0 + normal_y * y0 + off
                match[IS_OUTLINE] = kind != UPRIGHT_CREASE and kind != RIM_CREASE
                match[LENGTH], match[SUPPORT] = length * seen / (2 * POINTS_PER_HALF), profile[side] / seen
                # A ridge that the network could not place is low and wide, and a short stretch says less.
                doubt = (1 / min(height / seen, 1.0) ** 2 - 0.8) * (0.5 + 8 / match[LENGTH])
                match[NOISE] = EDGE_NOISE * np.sqrt(doubt) if height / seen > FAINTEST_RIDGE else np.inf
    return matches[:n]


# What lies beyond a point of an outline: the background, another block, or maybe more of the same block.
FREE, UPPER, LOWER, OPEN = range(4)


class Outlines(NamedTuple):
    """Points around each block of a stack as the picture shows it, from the bottom up."""

    points: np.ndarray  # (blocks, points, 2)
    borders: np.ndarray  # (blocks, points)


SIDES = 20  # of the polygon that stands for a circle
_TURNS = 2 * np.pi * np.arange(SIDES) / SIDES
CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) * 2 / (1 + np.cos(np.pi / SIDES))


@kernel(fastmath=True, inline="always")
def _on_block(points: np.ndarray, block: int, x: float, y: float, z: float) -> Vector:
    """Return a place on a block in world coordinates, given all corners."""
    x, y, z = (x + 1) / 2, (y + 1) / 2, (z + 1) / 2
    rest = 1 - x - y - z
    return (
        rest * points[block, 0, 0]
        + x * points[block, 4, 0]
        + y * points[block, 2, 0]
        + z * points[block, 1, 0],
        rest * points[block, 0, 1]
        + x * points[block, 4, 1]
        + y * points[block, 2, 1]
        + z * points[block, 1, 1],
        rest * points[block, 0, 2]
        + x * points[block, 4, 2]
        + y * points[block, 2, 2]
        + z * points[block, 1, 2],
    )


@kernel
def _extremes(view: View, boxes: Boxes, block: int, shape: int) -> np.ndarray:
    """Return places on a block whose convex hull in the picture is its outline."""
    places = np.empty((8 if shape == CUBOID else SIDES if shape == SPHERE else 2 * SIDES, 3))
    eye = from_centre(boxes, block, (view.eye[0], view.eye[1], view.eye[2]))
    x, y, z = (
        along_axis(boxes, block, 0, eye),
        along_axis(boxes, block, 1, eye),
        along_axis(boxes, block, 2, eye),
    )
    bearing, elevation = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    for index in range(len(places)):
        cos, sin, end = CIRCLE[index % SIDES, 0], CIRCLE[index % SIDES, 1], 2.0 * (index // SIDES) - 1
        if shape == CUBOID:
            x, y, z = CORNER_SIGNS[index, 0], CORNER_SIGNS[index, 1], CORNER_SIGNS[index, 2]
        elif shape == SPHERE:  # the circle that faces the camera
            back = sin * np.sin(elevation)
            x, y = (
                -cos * np.sin(bearing) - back * np.cos(bearing),
                cos * np.cos(bearing) - back * np.sin(bearing),
            )
            z = sin * np.cos(elevation)
        else:
            x, y, z = (cos, sin, end) if shape == CYLINDER else (end, cos, sin)
        places[index, 0], places[index, 1], places[index, 2] = x, y, z
    return places


@kernel
def _hull(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Return the indices of the convex hull, clockwise in the picture, with the first again at the end."""
    order, count = np.zeros(len(xs) + 1, np.int64), 0
    for index in range(len(xs)):
        order[0] = index if xs[index] < xs[order[0]] else order[0]
    while count < len(xs) and (count == 0 or order[count] != order[0]):
        here = order[count]
        best = (here + 1) % len(xs)
        for other in range(len(xs)):
            if (xs[best] - xs[here]) * (ys[other] - ys[here]) < (ys[best] - ys[here]) * (
                xs[other] - xs[here]
            ):
                best = other
        count += 1
        order[count] = best
    return order[: count + 1]


@kernel
def match_outlines(
    layout: np.ndarray, frame: View, shapes: np.ndarray, outlines: Outlines, noise: float
) -> np.ndarray:
    """Pair each point of a patch's outline with the nearest place on its block's outline.

    Where something else hides the block, or it may go on unseen, a point counts only if the block misses it.
    """
    view, boxes = view_of(layout, frame), boxes_of(layout)
    points, (_, rays, _) = corners(boxes), outlines.points.shape
    matches, n = np.empty((len(shapes) * rays, N_COLUMNS)), 0
    for block in range(len(shapes)):
        places = _extremes(view, boxes, block, shapes[block])
        xs, ys = np.empty(len(places)), np.empty(len(places))
        for at in range(len(places)):
            place = _on_block(points, block, places[at, 0], places[at, 1], places[at, 2])
            xs[at], ys[at], _ = project_point(view, *place)
        hull = _hull(xs, ys)
        sides = np.empty((len(hull) - 1, 3))  # the normal and the length
        for side in range(len(sides)):
            right, down = xs[hull[side + 1]] - xs[hull[side]], ys[hull[side + 1]] - ys[hull[side]]
            length = np.hypot(right, down) + 1e-9
            sides[side, 0], sides[side, 1], sides[side, 2] = down / length, -right / length, length
        rise, half_height = view.eye[2] - boxes.centres[block, 2], boxes.half_sizes[block, 2]
        for ray in range(rays):
            x, y, border = (
                outlines.points[block, ray, 0],
                outlines.points[block, ray, 1],
                outlines.borders[block, ray],
            )
            nearest, outside = 0, -1e6
            for side in range(len(sides)):
                distance = sides[side, 0] * (x - xs[hull[side]]) + sides[side, 1] * (y - ys[hull[side]])
                if distance > outside and sides[side, 2] > 1e-6:
                    nearest, outside = side, distance
            is_hidden = rise > half_height if border == UPPER else border == LOWER and rise < -half_height
            if outside < 0 and (is_hidden or border == OPEN):
                continue
            start, end, (normal_x, normal_y, length) = hull[nearest], hull[nearest + 1], sides[nearest]
            share = min(max((normal_x * (y - ys[start]) - normal_y * (x - xs[start])) / length, 0.0), 1.0)
            match, n = matches[n], n + 1
            for axis in range(3):
                match[PLACE + axis] = (1 - share) * places[start, axis] + share * places[end, axis]
            match[BLOCK], match[NORMAL], match[NORMAL + 1] = block, normal_x, normal_y
            match[SEEN_AT], match[NOISE], match[IS_OUTLINE] = normal_x * x + normal_y * y, noise, 1
            match[LENGTH], match[SUPPORT] = 1, 1 / (1 + (outside / (OUTLIER * noise)) ** 2)
    return matches[:n]


@kernel
def _misfits(layout: np.ndarray, frame: View, matches: np.ndarray) -> np.ndarray:
    """Return how many pixels each matched place lies beyond where the picture shows it."""
    view, points = view_of(layout, frame), corners(boxes_of(layout))
    misfits = np.empty(len(matches))
    for n in range(len(matches)):
        block = int(matches[n, BLOCK])
        place = _on_block(points, block, matches[n, PLACE], matches[n, PLACE + 1], matches[n, PLACE + 2])
        x, y, _ = project_point(view, *place)
        along_normal = matches[n, NORMAL] * x + matches[n, NORMAL + 1] * y
        misfits[n] = along_normal + layout[GLOW] * matches[n, IS_OUTLINE] - matches[n, SEEN_AT]
    return misfits


class Linear(NamedTuple):
    """Measurements near one layout, in units of their noise."""

    errors: np.ndarray
    jacobian: np.ndarray


@kernel
def linearise(layout: np.ndarray, frame: View, matches: np.ndarray, free: np.ndarray, play: float) -> Linear:
    """Weigh the matches, outliers less. `play` is how many pixels the layout may still be from settling."""
    misfits, weights = _misfits(layout, frame, matches), np.empty(len(matches))
    errors, jacobian, nudged = np.empty(len(matches)), np.zeros((len(matches), len(layout))), layout.copy()
    for n in range(len(matches)):
        noise = np.hypot(matches[n, NOISE], 0.15 * play)
        weights[n] = 1 / (noise * np.sqrt(1 + (misfits[n] / (OUTLIER * noise + 0.3 * play)) ** 2))  # Cauchy
        errors[n] = misfits[n] * weights[n]
    for index in free:
        nudged[index] += NUDGE
        moved, nudged[index] = _misfits(nudged, frame, matches), layout[index]
        for n in range(len(matches)):
            jacobian[n, index] = (moved[n] - misfits[n]) / NUDGE * weights[n]
    return Linear(errors, jacobian)


@kernel
def gauss_newton_step(layout: np.ndarray, linear: Linear, prior: Prior, stride: float) -> np.ndarray:
    """Return a better layout, whose numbers have moved by not much more than `stride`."""
    errors, jacobian = linear
    free, count = prior.free, len(prior.free)
    curvature, slope = np.zeros((count, count)), np.zeros(count)
    squares = jacobian.T @ jacobian
    for row in range(count):
        for column in range(count):
            precision = prior.precision[free[row], free[column]]
            curvature[row, column] = squares[free[row], free[column]] + precision
            slope[row] += precision * (layout[free[column]] - prior.mean[free[column]])
        for n in range(len(errors)):
            slope[row] += jacobian[n, free[row]] * errors[n]
        curvature[row, row] += 0 if free[row] in (PAN_X, PAN_Y) else stride**-2
    # The curvature is positive definite, so elimination needs no pivots. LAPACK takes seconds to compile.
    for pivot in range(count):
        for row in range(count):
            factor = 0 if row == pivot else curvature[row, pivot] / curvature[pivot, pivot]
            slope[row] -= factor * slope[pivot]
            for column in range(pivot, count):
                curvature[row, column] -= factor * curvature[pivot, column]
    moved = layout.copy()
    for row in range(count):
        moved[free[row]] -= slope[row] / curvature[row, row]
    return moved


STRIDE = 0.3


@kernel
def step_to_edges(
    layout: np.ndarray, frame: View, maps: np.ndarray, prior: Prior, reach: float
) -> np.ndarray:
    matches = match_edges(layout, frame, maps, reach)
    return gauss_newton_step(
        layout, linearise(layout, frame, matches, prior.free, reach - LEAST_REACH), prior, STRIDE
    )


@kernel
def snap_to_outlines(
    layout: np.ndarray,
    frame: View,
    shapes: np.ndarray,
    outlines: Outlines,
    prior: Prior,
    noise: float,
    plays: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, Linear]:
    """Take a step for each of `plays`, and return the layout with its last measurements."""
    for play in plays:
        matches = match_outlines(layout, frame, shapes, outlines, noise)
        layout = gauss_newton_step(layout, linearise(layout, frame, matches, prior.free, play), prior, STRIDE)
    matches = match_outlines(layout, frame, shapes, outlines, noise)
    return layout, matches, linearise(layout, frame, matches, prior.free, 0.0)


@kernel
def all_sightings(layouts: np.ndarray, frame: View) -> np.ndarray:
    """Return the `sightings` of many layouts."""
    first = sightings(view_of(layouts[0], frame), boxes_of(layouts[0]))
    seen = np.empty((len(layouts), *first.shape))
    for row in range(len(layouts)):
        for index, value in enumerate(sightings(view_of(layouts[row], frame), boxes_of(layouts[row])).flat):
            seen[row].flat[index] = value
    return seen
