"""Fit a camera and 3-D blocks to the network's cubes and ridges, or to the outlines of painted patches."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from intuphys.towers.derender.layout import (
    ELEVATION,
    FIXED,
    LOG_DISTANCE,
    LOG_SCALE,
    LOG_SIZE,
    OFFSET,
    PAN_X,
    PAN_Y,
    ROLL,
    YAW,
    Make,
    Prior,
    blocks_of,
    boxes_of,
    prior,
    view_of,
)
from intuphys.towers.derender.marks import Cube, sightings
from intuphys.towers.derender.matching import (
    BLOCK,
    FREE,
    LEAST_REACH,
    LENGTH,
    NOISE,
    NUDGE,
    OUTLIER,
    SUPPORT,
    UPPER,
    Linear,
    Outlines,
    all_sightings,
    gauss_newton_step,
    linearise,
    match_edges,
    snap_to_outlines,
    step_to_edges,
)
from intuphys.towers.derender.patches import Patch, outlines_of
from intuphys.towers.world.camera import View
from intuphys.towers.world.shapes import CUBOID, CYLINDER, LYING_CYLINDER, ROUND, SHAPES, SPHERE


@dataclass(frozen=True)
class Fit:
    """The best layout, with the measurements linearised around it."""

    layout: np.ndarray
    frame: View
    matches: np.ndarray
    linear: Linear
    shape_chances: np.ndarray | None = None  # (blocks, shapes) from outlines; ridges show only cuboids

    @property
    def n_blocks(self) -> int:
        return len(blocks_of(self.layout))

    @property
    def shapes(self) -> np.ndarray:
        chances = self.shape_chances
        return np.full(self.n_blocks, CUBOID) if chances is None else chances.argmax(axis=1)

    @property
    def is_of_equal_cubes(self) -> bool:
        return self.shape_chances is None and blocks_of(self.layout)[:, LOG_SIZE].std() < 0.08

    @property
    def score(self) -> float:
        """Rises with the ridges that the layout explains, and falls with edges that nothing backs."""
        return float(self.matches[:, LENGTH] @ (self.matches[:, SUPPORT] - 0.25))

    def block_support(self) -> np.ndarray:
        """Return, for each block, how well the picture backs its visible edges, from 0 to 1."""
        blocks, lengths = self.matches[:, BLOCK].astype(int), self.matches[:, LENGTH]
        total = np.bincount(blocks, lengths * self.matches[:, SUPPORT], self.n_blocks)
        least = LEAST_VISIBLE if self.shape_chances is None else LEAST_POINTS
        return total / np.maximum(np.bincount(blocks, lengths, self.n_blocks), least)


SIGHTING_NOISE = np.array([1.0, 1.0, 0.04, 0.1, 0.06])  # x, y, log width, yaw, elevation


def _from_sightings(seen: np.ndarray, frame: View, expected: Prior) -> np.ndarray:
    """Return the layout that agrees best with each block's rough sighting."""
    layout = expected.mean.copy()
    layout[[PAN_X, PAN_Y]] = seen[0, 0] - frame.centre_x, seen[:, 1].mean() - frame.centre_y
    layout[[LOG_SCALE, ELEVATION]] = seen[:, [2, 4]].mean(axis=0)
    blocks_of(layout)[1:, OFFSET][:, 0] = np.diff(seen[:, 0]) / np.exp(layout[LOG_SCALE])
    blocks_of(layout)[:, YAW] = seen[:, 3] + np.pi / 2
    for _ in range(2):
        layouts = layout + NUDGE * np.eye(len(layout) + 1, len(layout), -1)
        shown = all_sightings(layouts, frame)
        shown[..., 2] += blocks_of(layouts)[..., LOG_SIZE].mean(axis=-1)
        errors = ((shown - seen) / SIGHTING_NOISE).reshape(len(layouts), -1)
        jacobian = np.ascontiguousarray((errors[1:] - errors[0]).T / NUDGE)
        layout = gauss_newton_step(layout, Linear(errors[0], jacobian), expected, 1e3)
    return layout


# Loose enough for handmade blocks that have begun to tip. The posterior narrows them.
ROUGH_CUBES, FIT_TILT = Make(0.02), 0.05
ANY_CUBOIDS = Make(0.02, sizes=0.25, proportions=0.2, roll=0.1)
REACHES = (5.0, 4.0, 3.0, 2.0, 2.0, LEAST_REACH, LEAST_REACH)  # pixels searched in each round
WIDE_REACHES = (12.0, 12.0, 9.0, 7.0, 5.0, 3.0, 2.0, LEAST_REACH)
OTHER_YAWS = np.radians([-18, 18, 45])
WELL_SUPPORTED, FULLY_SUPPORTED = 0.7, 0.8
PHANTOM_SHARE = 0.38  # of the best block's support
LEAST_VISIBLE = 60  # pixels of edge; a block that shows less is that much less supported
LEAST_GAIN = 1.04  # of the score, for which the blocks are no longer taken for equal cubes


def fit_cuboids(cubes: list[Cube], edge_maps: np.ndarray, frame: View) -> Fit:
    """Fit the stack as equal cubes, or as any cuboids if those explain the ridges better.

    A cube at either end goes if it has no edges to show for itself, since a chequered floor or a picture on
    the wall can pass for one at first sight.
    """
    seen = np.array([(cube.x, cube.y, np.log(cube.width), cube.yaw, cube.elevation) for cube in cubes])
    start = _from_sightings(seen, frame, prior((CUBOID,) * len(cubes), Make(0.005), 0.005))
    fit = _fit_ridges(start, frame, edge_maps, ROUGH_CUBES, REACHES)
    if fit.score > 0 and fit.block_support().min() < FULLY_SUPPORTED:
        unequal = _fit_ridges(start, frame, edge_maps, ANY_CUBOIDS, WIDE_REACHES)
        fit = unequal if unequal.score > LEAST_GAIN * fit.score else fit
    support = fit.block_support()
    is_phantom = support < PHANTOM_SHARE * support.max()
    kept = cubes[1:] if is_phantom[0] else cubes[:-1] if is_phantom[-1] else cubes
    return fit_cuboids(kept, edge_maps, frame) if 2 <= len(kept) < len(cubes) else fit


def _fit_ridges(
    layout: np.ndarray, frame: View, maps: np.ndarray, make: Make, reaches: tuple[float, ...]
) -> Fit:
    """Snap to the ridges, and try other yaws where a block fits badly."""
    shapes = (CUBOID,) * len(blocks_of(layout))

    def snap(layout: np.ndarray, reaches: tuple[float, ...]) -> Fit:
        for reach in reaches:
            # While the search is wide, matches may be wrong, so the blocks are held closer to square.
            unevenness = make.unevenness * LEAST_REACH / reach
            expected = prior(
                shapes, replace(make, unevenness=unevenness, glow=0.05 + 12 * unevenness), FIT_TILT
            )
            layout = step_to_edges(layout, frame, maps, expected, reach)
        matches = match_edges(layout, frame, maps, LEAST_REACH)
        found = matches[np.isfinite(matches[:, NOISE])]
        return Fit(layout, frame, matches, linearise(layout, frame, found, expected.free, 0.0))

    best = snap(layout, reaches)
    if best.score < 0:
        return best  # hardly an edge is backed, and no turn of one block will change that
    for block in np.flatnonzero(best.block_support() < WELL_SUPPORTED):
        turned = np.tile(best.layout, (len(OTHER_YAWS), 1))
        blocks_of(turned)[:, block, YAW] += OTHER_YAWS
        best = max(
            best, *(snap(layout, reaches[-len(REACHES) :: 2]) for layout in turned), key=lambda fit: fit.score
        )
    return snap(best.layout, reaches[-2:])


ANY_BLOCKS = Make(5e-4, sizes=0.25, proportions=0.3, offsets=0.3, glow=0.2)
OUTLINE_NOISE = 0.3, 0.006  # pixels, and a share of the blocks' width
LEAST_POINTS = 10  # of its outline; a block that shows fewer is that much less supported
# The shapes and yaws from which each block's fit starts.
STARTS = (
    *((CUBOID, yaw) for yaw in np.radians([5, 45, 80])),
    (CYLINDER, 0),
    *((LYING_CYLINDER, yaw) for yaw in np.radians([20, 60, 120, 160])),
    (SPHERE, 0),
)
PLAYS = np.array([0.5, 0.3, 0.15, 0.05, 0, 0])  # block widths, at each step
FROM_BELOW = 0.75  # of the misfit from above, for the stack to be seen from below, as it is when upside down
MOST_EVIDENCE = 4.0  # log odds that an outline can give a shape, since shadows can eat into it
SHAPE_TEMPERATURE = 2.0  # neighbouring points err together, so the evidence for a shape counts for less
# A block with a curved top darkens towards its underside. The log odds of one rise from even at this rate.
EVEN_DIMMING, DIMMING_WEIGHT = 1.2, 2.5


def fit_outlines(stack: list[Patch], frame: View) -> Fit | None:
    """Fit the stack with a guess at the camera, and then again with the camera of that fit."""
    heights = np.array([patch.centre[1] for patch in stack])
    focal = 1.3 * max(frame.width, frame.height)
    above, below = (
        _fit_painted(stack, frame, focal, elevation + (heights - heights.mean()) / focal, 0, doubt=0.25)
        for elevation in (0.3, -0.3)
    )
    if above is None:
        return None
    fit = below if below and _misfit(below.matches) < FROM_BELOW * _misfit(above.matches) else above
    view = view_of(fit.layout, frame)
    elevations = sightings(view, boxes_of(fit.layout))[:, 4]
    return _fit_painted(stack, frame, view.focal, elevations, fit.layout[ROLL], doubt=0.06)


def _misfit(matches: np.ndarray) -> float:
    """Return twice the negative log likelihood of an outline's points, but for a constant."""
    return -(OUTLIER**2) * np.log(matches[:, SUPPORT]).sum()


def _fit_painted(
    stack: list[Patch], frame: View, focal: float, elevations: np.ndarray, roll: float, doubt: float
) -> Fit | None:
    """Find each patch's shape on its own, then fit them all as one stack."""
    outlines = outlines_of(stack)
    width = float(np.sqrt(np.mean([patch.area for patch in stack])))
    noise = OUTLINE_NOISE[0] + OUTLINE_NOISE[1] * width
    alone = [
        _fit_shapes(
            Outlines(points[None], borders[None]),
            patch.dimming,
            frame,
            noise,
            width,
            (focal, elevation, roll),
            doubt,
        )
        for patch, points, borders, elevation in zip(stack, *outlines, elevations, strict=True)
    ]
    layouts, chances = map(np.array, zip(*alone, strict=True))
    shapes, log_sizes = chances.argmax(axis=1), blocks_of(layouts)[:, 0, LOG_SIZE]
    seen = all_sightings(layouts, frame)[:, 0]
    seen[:, 2] += log_sizes.mean(axis=1)
    seen[:, 4] = elevations + np.mean(seen[:, 4] - elevations)
    rigid = prior(tuple(shapes), replace(ANY_BLOCKS, proportions=0.02), FIXED)
    rigid = rigid._replace(mean=rigid.mean.copy())
    blocks_of(rigid.mean)[:, LOG_SIZE] = log_sizes - log_sizes.mean()
    start, expected = _from_sightings(seen, frame, rigid), prior(tuple(shapes), ANY_BLOCKS, FIXED)
    layout, matches, linear = snap_to_outlines(start, frame, shapes, outlines, expected, noise, width * PLAYS)
    if not (np.isfinite(layout).all() and layout[LOG_DISTANCE] > 0):
        return None  # no camera outside the stack sees it like that
    return Fit(layout, frame, matches, linear, chances)


def _fit_shapes(
    outline: Outlines,
    dimming: float,
    frame: View,
    noise: float,
    width: float,
    camera: tuple[float, float, float],
    doubt: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best layout of a lone block, and the chance of each shape.

    `camera` has the focal length, the elevation and the roll, and `doubt` is the elevation's deviation.
    """
    focal, elevation, roll = camera
    low, high = outline.points[0].min(axis=0), outline.points[0].max(axis=0)
    across, tall = np.log(0.86 * np.maximum(high - low, 1) / width)  # an outline shows more than one face
    if np.mean(outline.borders == UPPER) > 0.3:  # much of its height may be hidden
        tall = max(tall, across - 0.2)
    layouts: dict[int, np.ndarray] = {}
    costs = np.full(len(SHAPES), 1e9)
    for shape, yaw in STARTS:
        mean, precision, free = (each.copy() for each in prior((shape,), ANY_BLOCKS, FIXED))
        mean[[PAN_X, PAN_Y]] = (low + high) / 2 - (frame.centre_x, frame.centre_y)
        mean[[LOG_SCALE, LOG_DISTANCE, ELEVATION, ROLL]] = *np.log([width, focal / width]), elevation, roll
        blocks_of(mean)[0, YAW] = yaw
        told = [ELEVATION, ROLL, blocks_of(np.arange(len(mean)))[0, YAW]]
        precision[told, told] = np.array([doubt, doubt / 3, 0.6]) ** -2
        free = free[(free != LOG_SCALE) & (free != LOG_DISTANCE)]
        start = mean.copy()
        blocks_of(start)[0, LOG_SIZE] = across, tall if ROUND[shape, 2] else across, tall
        layout, matches, (_, jacobian) = snap_to_outlines(
            start, frame, np.array([shape]), outline, Prior(mean, precision, free), noise, width * PLAYS
        )
        kept = np.ix_(free, free)
        log_volumes = np.linalg.slogdet([(jacobian.T @ jacobian + precision)[kept], precision[kept]])[1]
        cost = (
            _misfit(matches) + (layout - mean) @ precision @ (layout - mean) + log_volumes[0] - log_volumes[1]
        ) / 2
        layouts.setdefault(shape, start)  # in case every fit of this shape runs away
        if cost < costs[shape]:
            layouts[shape], costs[shape] = layout, cost
    curved = np.clip(DIMMING_WEIGHT * (dimming - EVEN_DIMMING), -2.5, 2.5)
    doubts = np.minimum(
        (costs - costs.min()) * np.mean(outline.borders == FREE) / SHAPE_TEMPERATURE, MOST_EVIDENCE
    )
    chances = softmax(curved * ROUND[:, 2] - doubts)
    return layouts[int(chances.argmax())], chances
