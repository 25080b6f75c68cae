"""Fit a camera and 3-D blocks to the network's sightings, and then to its ridges."""

from dataclasses import dataclass, replace

import numpy as np

from intuphys.towers.derender import marks
from intuphys.towers.derender.layout import (
    ELEVATION,
    FIXED,
    LOG_SCALE,
    LOG_SIZE,
    OFFSET,
    PAN_X,
    PAN_Y,
    YAW,
    Make,
    blocks_of,
    prior,
)
from intuphys.towers.derender.marks import ASPECT, LOG_WIDTH, SETBACK, STRETCH, Sighting, X, Y
from intuphys.towers.derender.matching import (
    BLOCK,
    LEAST_REACH,
    LENGTH,
    N_COLUMNS,
    NOISE,
    SUPPORT,
    Evidence,
    Linear,
    gauss_newton_step,
    linearise,
    match_edges,
)
from intuphys.towers.world.camera import View
from intuphys.towers.world.shapes import ROUND

# Loose enough for handmade blocks that have begun to tip. The posterior narrows them.
ROUGH_CUBES, ANY_BLOCKS, FIT_TILT = Make(0.02), Make(0.02, sizes=0.25, proportions=0.3), 0.05
REACHES = (5.0, 4.0, 3.0, 2.0, 2.0, LEAST_REACH, LEAST_REACH)  # pixels searched in each round
STRIDE = 0.3  # about the most that one step changes a number
OTHER_YAWS = np.radians([-18, 18, 45])
WELL_SUPPORTED, FULLY_SUPPORTED = 0.6, 0.75
PHANTOM_SHARE = 0.38  # of the best block's support
SURE = 0.9  # a confidence at which a block is no phantom
LEAST_VISIBLE = 40  # pixels of edge; a block that shows less is that much less supported
LEAST_GAIN = 1.04  # of the score, for which the blocks are no longer taken for equal cubes
CUBELIKE = 0.13  # the standard deviation of the sides' log lengths, up to which equal cubes are tried
# Sightings err together, and together with the ridges, so each counts for less than the network says.
SIGHTING_DOUBT = 1.8


@dataclass(frozen=True)
class Fit:
    """The best layout, with the measurements linearised around it."""

    layout: np.ndarray
    stack: list[Sighting]
    evidence: Evidence
    matches: np.ndarray
    linear: Linear

    @property
    def n_blocks(self) -> int:
        return len(self.stack)

    @property
    def shapes(self) -> np.ndarray:
        return self.evidence.shapes

    @property
    def shape_chances(self) -> np.ndarray:
        return np.array([block.shape_chances for block in self.stack])

    @property
    def is_of_equal_cubes(self) -> bool:
        return not self.shapes.any() and blocks_of(self.layout)[:, LOG_SIZE].std() < 0.05

    @property
    def score(self) -> float:
        """Rises with the ridges that the layout explains, and falls with edges that nothing backs."""
        return float(self.matches[:, LENGTH] @ (self.matches[:, SUPPORT] - 0.25))

    def block_support(self) -> np.ndarray:
        """Return, for each block, how well the picture backs its visible edges, from 0 to 1."""
        blocks, lengths = self.matches[:, BLOCK].astype(int), self.matches[:, LENGTH]
        total = np.bincount(blocks, lengths * self.matches[:, SUPPORT], self.n_blocks)
        return total / np.maximum(np.bincount(blocks, lengths, self.n_blocks), LEAST_VISIBLE)


def fit_stack(stack: list[Sighting], edge_maps: np.ndarray, frame: View) -> Fit:
    """Fit the stack as equal cubes if it looks like them, and as any blocks if those explain it better.

    A doubtful block at either end goes if it has no edges to show for itself, since a chequered floor or a
    picture on the wall can pass for one at first sight.
    """
    errors = SIGHTING_DOUBT * np.array([block.errors for block in stack])
    errors[0, SETBACK] = 1e3
    shapes, seen = np.array([block.shape for block in stack]), np.array([block.seen for block in stack])
    evidence = Evidence(frame, edge_maps, shapes, seen, errors)
    is_cubelike = not shapes.any() and _log_sides(seen).std() < CUBELIKE
    fit = _fit_ridges(stack, evidence, ROUGH_CUBES if is_cubelike else ANY_BLOCKS)
    if is_cubelike and fit.block_support().min() < FULLY_SUPPORTED:
        unequal = _fit_ridges(stack, evidence, ANY_BLOCKS)
        fit = unequal if unequal.score > LEAST_GAIN * fit.score else fit
    support, confidences = fit.block_support(), np.array([block.confidence for block in stack])
    is_phantom = (support < PHANTOM_SHARE * support.max()) & (confidences < SURE)
    kept = stack[1:] if is_phantom[0] else stack[:-1] if is_phantom[-1] else stack
    return fit_stack(kept, edge_maps, frame) if 2 <= len(kept) < len(stack) else fit


def _log_sides(seen: np.ndarray) -> np.ndarray:
    """Return the log of each block's three lengths, in pixels."""
    return seen[:, [LOG_WIDTH]] + np.column_stack([seen[:, STRETCH], -seen[:, STRETCH], seen[:, ASPECT]])


def _from_sightings(evidence: Evidence, make: Make) -> np.ndarray:
    """Return the layout that agrees best with each block's rough sighting."""
    frame, _, shapes, seen, _ = evidence
    expected = prior(tuple(shapes), replace(make, unevenness=0.005), FIXED)
    layout, sides = expected.mean.copy(), _log_sides(seen)
    layout[[PAN_X, PAN_Y]] = seen[0, X] - frame.centre_x, seen[:, Y].mean() - frame.centre_y
    layout[[LOG_SCALE, ELEVATION]] = sides.mean(), seen[:, marks.ELEVATION].mean()
    blocks = blocks_of(layout)
    blocks[1:, OFFSET][:, 0] = np.diff(seen[:, X]) / np.exp(layout[LOG_SCALE])
    blocks[:, YAW] = np.where(ROUND[shapes, 0], 0, seen[:, marks.YAW] + np.pi / 2)
    blocks[:, LOG_SIZE] = sides - sides.mean()
    for play in (30.0, 5.0, 0.0):
        linear = linearise(layout, evidence, np.empty((0, N_COLUMNS)), expected.free, play)
        layout = gauss_newton_step(layout, linear, expected, 1.0)
    return layout


def _fit_ridges(stack: list[Sighting], evidence: Evidence, make: Make) -> Fit:
    """Snap to the ridges, and try other yaws where a block fits badly."""
    shapes = tuple(evidence.shapes)

    def snap(layout: np.ndarray, reaches: tuple[float, ...]) -> Fit:
        for reach in reaches:
            # While the search is wide, matches may be wrong, so the blocks are held closer to square.
            unevenness = make.unevenness * LEAST_REACH / reach
            held = prior(shapes, replace(make, unevenness=unevenness, glow=0.05 + 12 * unevenness), FIT_TILT)
            matches = match_edges(layout, evidence, reach)
            linear = linearise(layout, evidence, matches, held.free, reach - LEAST_REACH)
            layout = gauss_newton_step(layout, linear, held, STRIDE)
        matches = match_edges(layout, evidence, LEAST_REACH)
        found = matches[np.isfinite(matches[:, NOISE])]
        return Fit(layout, stack, evidence, matches, linearise(layout, evidence, found, held.free, 0.0))

    best = snap(_from_sightings(evidence, make), REACHES)
    if best.score < 0:
        return best  # hardly an edge is backed, and no turn of one block will change that
    for block in np.flatnonzero((best.block_support() < WELL_SUPPORTED) & ~ROUND[evidence.shapes, 0]):
        turned = np.tile(best.layout, (len(OTHER_YAWS), 1))
        blocks_of(turned)[:, block, YAW] += OTHER_YAWS
        best = max(best, *(snap(layout, REACHES[::2]) for layout in turned), key=lambda fit: fit.score)
    return snap(best.layout, REACHES[-2:])
