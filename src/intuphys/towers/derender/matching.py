"""Measure how far a layout lies from the network's ridges and sightings, and move it closer."""

from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.derender.layout import GLOW, PAN_X, PAN_Y, Prior, boxes_of, view_of
from intuphys.towers.derender.marks import sightings
from intuphys.towers.derender.strokes import (
    KIND,
    OWNER,
    RIM_CREASE,
    UPRIGHT_CREASE,
    follow,
    is_covered,
    on_block,
    place_along,
    strokes_of,
)
from intuphys.towers.world.boxes import corners
from intuphys.towers.world.camera import View, project_point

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

# Each stroke is one measurement, since errors along it are far from independent.
POINTS_PER_STROKE = 7
CORNER_GAP = 0.06  # share of an edge left out at each end, where ridges meet
SHORTEST_STROKE = 1.3  # pixels
PROFILE_STEP = 0.5  # pixels
PEAK_STEPS = 3  # half the width of the window that locates a ridge
EDGE_NOISE = 0.15  # pixels, for a ridge of middling strength
LEAST_REACH = 1.5  # pixels searched for a ridge once the fit has settled
FAINTEST_RIDGE = 0.1
OUTLIER = 2.5  # noises at which a match has half its weight
NUDGE = 1e-5
UNSEEN = -1.0  # what the maps hold beyond the picture's frame


class Evidence(NamedTuple):
    """What the network made of a stack, in the form that kernels take."""

    frame: View
    maps: np.ndarray  # (height, width, kinds) ridges
    shapes: np.ndarray
    seen: np.ndarray  # (blocks, N_SIGHTED)
    errors: np.ndarray  # of `seen`, as standard deviations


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
def match_edges(layout: np.ndarray, evidence: Evidence, reach: float) -> np.ndarray:
    """Look for each visible stroke in its own map, up to `reach` pixels to either side."""
    view, boxes, maps = view_of(layout, evidence.frame), boxes_of(layout, evidence.shapes), evidence.maps
    points, strokes = corners(boxes), strokes_of(view, boxes, CORNER_GAP)
    matches, n = np.empty((len(strokes), N_COLUMNS)), 0
    side = int(reach / PROFILE_STEP) + PEAK_STEPS
    profile = np.empty(2 * side + 1)
    for stroke in range(len(strokes)):
        block, kind = int(strokes[stroke, OWNER]), int(strokes[stroke, KIND])
        centre = boxes.centres[block]
        centre_x, centre_y, _ = project_point(view, centre[0], centre[1], centre[2])
        _, x, y, normal_x, normal_y, length = follow(view, points, strokes, stroke, 0.5)
        if not length > SHORTEST_STROKE:
            continue
        outwards = 1 if normal_x * (x - centre_x) + normal_y * (y - centre_y) > 0 else -1
        profile[:] = 0
        seen, share_sum = 0, 0.0
        for index in range(POINTS_PER_STROKE):
            share = (index + 0.5) / POINTS_PER_STROKE
            point, x, y, normal_x, normal_y, _ = follow(view, points, strokes, stroke, share)
            if interpolate(maps, kind, x, y) < 0 or is_covered(view, boxes, block, point):
                continue
            seen, share_sum = seen + 1, share_sum + share
            for step in range(len(profile)):
                off = outwards * (step - side) * PROFILE_STEP
                profile[step] += max(interpolate(maps, kind, x + off * normal_x, y + off * normal_y), 0.0)
        if seen == 0:
            continue
        off, height = _find_ridge(profile, reach)
        _, x, y, normal_x, normal_y, _ = follow(view, points, strokes, stroke, share_sum / seen)
        match, n = matches[n], n + 1
        match[PLACE], match[PLACE + 1], match[PLACE + 2] = place_along(strokes, stroke, share_sum / seen)
        match[BLOCK], match[NORMAL], match[NORMAL + 1] = block, outwards * normal_x, outwards * normal_y
        match[SEEN_AT] = outwards * (normal_x * x + normal_y * y) + off
        match[IS_OUTLINE] = kind != UPRIGHT_CREASE and kind != RIM_CREASE
        match[LENGTH], match[SUPPORT] = length * seen / POINTS_PER_STROKE, profile[side] / seen
        # A ridge that the network could not place is low and wide, and a short stretch says less.
        doubt = (1 / min(height / seen, 1.0) ** 2 - 0.8) * (0.5 + 7 / match[LENGTH])
        match[NOISE] = EDGE_NOISE * np.sqrt(doubt) if height / seen > FAINTEST_RIDGE else np.inf
    return matches[:n]


@kernel
def _misfits(layout: np.ndarray, evidence: Evidence, matches: np.ndarray) -> np.ndarray:
    """Return how many pixels each matched place lies beyond its ridge, then how far off each sighting is."""
    view, boxes = view_of(layout, evidence.frame), boxes_of(layout, evidence.shapes)
    points, misfits = corners(boxes), np.empty(len(matches) + evidence.seen.size)
    for n in range(len(matches)):
        place = matches[n, PLACE], matches[n, PLACE + 1], matches[n, PLACE + 2]
        x, y, _ = project_point(view, *on_block(points, int(matches[n, BLOCK]), place))
        along_normal = matches[n, NORMAL] * x + matches[n, NORMAL + 1] * y
        misfits[n] = along_normal + layout[GLOW] * matches[n, IS_OUTLINE] - matches[n, SEEN_AT]
    for n, value in enumerate(sightings(view, boxes).flat):
        misfits[len(matches) + n] = value - evidence.seen.flat[n]
    return misfits


class Linear(NamedTuple):
    """Measurements near one layout, in units of their noise: first the ridges, then the sightings."""

    errors: np.ndarray
    jacobian: np.ndarray


@kernel
def linearise(
    layout: np.ndarray, evidence: Evidence, matches: np.ndarray, free: np.ndarray, play: float
) -> Linear:
    """Weigh the evidence, outliers less. `play` is how many pixels the layout may still be from settling."""
    misfits, nudged = _misfits(layout, evidence, matches), layout.copy()
    weights, errors = np.empty(len(misfits)), np.empty(len(misfits))
    jacobian = np.zeros((len(misfits), len(layout)))
    for n in range(len(misfits)):
        if n < len(matches):
            noise = np.hypot(matches[n, NOISE], 0.15 * play)
            outlier = OUTLIER * noise + 0.3 * play
        else:
            noise = evidence.errors.flat[n - len(matches)]
            outlier = (OUTLIER + play) * noise
        weights[n] = 1 / (noise * np.sqrt(1 + (misfits[n] / outlier) ** 2))  # Cauchy
        errors[n] = misfits[n] * weights[n]
    for index in free:
        nudged[index] += NUDGE
        moved, nudged[index] = _misfits(nudged, evidence, matches), layout[index]
        for n in range(len(misfits)):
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
