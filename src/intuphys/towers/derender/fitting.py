"""Fit a camera and 3-D cubes to what the network saw."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from intuphys.towers.derender.cells import Cube, sightings
from intuphys.towers.derender.layout import (
    ELEVATION,
    OFFSET,
    PAN_X,
    PAN_Y,
    YAW,
    blocks_of,
    boxes_of,
    prior,
    view_of,
)
from intuphys.towers.derender.matching import Matches, match_edges, misfits
from intuphys.towers.world.camera import View

# Loose enough for handmade blocks that have begun to tip. The posterior narrows them.
FIT_UNEVENNESS, FIT_TILT = 0.02, 0.05
SIGHTING_NOISE = np.array([1.0, 1.0, 0.04, 0.1, 0.06])  # x, y, log width, yaw, elevation
EDGE_NOISE = 0.15  # pixels, for a ridge of middling strength
REACHES = (5.0, 4.0, 3.0, 2.0, 2.0, 1.5, 1.5)  # pixels searched in each round
OTHER_YAWS = np.radians([-18, 18, 45])
WELL_SUPPORTED = 0.7
PHANTOM_SHARE = 0.38  # of the best block's support
LEAST_VISIBLE = 60  # pixels of edge; a block that shows less is that much less supported
NUDGE = 1e-5


@dataclass(frozen=True)
class Fit:
    """The best layout, with the measurements linearised around it in units of their noise."""

    layout: np.ndarray
    frame: View
    matches: Matches
    errors: np.ndarray
    jacobian: np.ndarray

    @property
    def n_blocks(self) -> int:
        return len(blocks_of(self.layout))

    @property
    def score(self) -> float:
        """Rises with the ridges that the layout explains, and falls with edges that nothing backs."""
        return float(self.matches.lengths @ (self.matches.support - 0.25))

    def block_support(self) -> np.ndarray:
        """Return, for each block, the mean value of the edge maps along its visible edges."""
        blocks, lengths = self.matches.blocks, self.matches.lengths
        total = np.bincount(blocks, lengths * self.matches.support, self.n_blocks)
        return total / np.maximum(np.bincount(blocks, lengths, self.n_blocks), LEAST_VISIBLE)


def fit_tower(cubes: list[Cube], edge_maps: np.ndarray, frame: View) -> Fit:
    """Fit the stack, without any cube at either end that has no edges to show for itself.

    A chequered floor or a picture on the wall can pass for one more cube at first sight.
    """
    fit = _fit_stack(cubes, edge_maps, frame)
    support = fit.block_support()
    is_phantom = support < PHANTOM_SHARE * support.max()
    kept = cubes[1:] if is_phantom[0] else cubes[:-1] if is_phantom[-1] else cubes
    return fit_tower(kept, edge_maps, frame) if 2 <= len(kept) < len(cubes) else fit


def _fit_stack(cubes: list[Cube], edge_maps: np.ndarray, frame: View) -> Fit:
    """Start from the rough sightings, snap to the edges, and try other yaws where a block fits badly."""
    best = _snap(_from_sightings(cubes, frame), frame, edge_maps, REACHES)
    if best.score < 0:
        return best  # hardly an edge is backed, and no turn of one block will change that
    for block in np.flatnonzero(best.block_support() < WELL_SUPPORTED):
        turned = np.tile(best.layout, (len(OTHER_YAWS), 1))
        blocks_of(turned)[:, block, YAW] += OTHER_YAWS
        others = (_snap(layout, frame, edge_maps, REACHES[::2]) for layout in turned)
        best = max(best, *others, key=lambda fit: fit.score)
    return _snap(best.layout, frame, edge_maps, REACHES[-2:])


def _from_sightings(cubes: list[Cube], frame: View) -> np.ndarray:
    seen = np.array([(cube.x, cube.y, np.log(cube.width), cube.yaw, cube.elevation) for cube in cubes])
    mean, spread = prior(len(cubes), unevenness=0.005, tilts=0.005)
    layout = mean.copy()
    layout[[PAN_X, PAN_Y]] = seen[0, 0] - frame.centre_x, seen[:, 1].mean() - frame.centre_y
    layout[ELEVATION] = seen[:, 4].mean()
    blocks_of(layout)[1:, OFFSET][:, 0] = np.diff(seen[:, 0]) / np.exp(seen[1:, 2])
    blocks_of(layout)[:, YAW] = seen[:, 3] + np.pi / 2

    def errors_of(layouts: np.ndarray) -> np.ndarray:
        shown = np.array([sightings(view_of(each, frame), boxes_of(each)) for each in layouts])
        return ((shown - seen) / SIGHTING_NOISE).reshape(len(layouts), -1)

    for _ in range(2):
        layout = _gauss_newton_step(layout, *_linearise(errors_of, layout), mean, spread)
    return layout


def _snap(layout: np.ndarray, frame: View, edge_maps: np.ndarray, reaches: tuple[float, ...]) -> Fit:
    n_blocks = len(blocks_of(layout))
    for reach in reaches:
        # While the search is wide, matches may be wrong, so the blocks are held closer to cubes.
        stiffness = reach / REACHES[-1]
        fit = _measure(layout, frame, edge_maps, reach)
        mean, spread = prior(n_blocks, FIT_UNEVENNESS / stiffness, FIT_TILT)
        layout = _gauss_newton_step(layout, fit.errors, fit.jacobian, mean, spread, damping=1 / 0.3**2)
    return _measure(layout, frame, edge_maps, REACHES[-1])


def _measure(layout: np.ndarray, frame: View, edge_maps: np.ndarray, reach: float) -> Fit:
    matches = match_edges(layout, frame, edge_maps, reach)
    errors, jacobian = _linearise(lambda layouts: misfits(layouts, frame, matches), layout)
    # A ridge that the network could not place is low and wide, and a short stretch says less.
    strengths = np.clip(matches.strengths, 0.01, 1)
    noise = EDGE_NOISE * np.sqrt((1 / strengths**2 - 0.8) * (0.5 + 8 / matches.lengths))
    noise = np.hypot(noise, 0.15 * (reach - REACHES[-1]))
    weights = 1 / (noise * np.sqrt(1 + (errors / (2.5 * noise + 0.3 * (reach - REACHES[-1]))) ** 2))  # Cauchy
    found = matches.strengths > 0.1
    return Fit(layout, frame, matches, (errors * weights)[found], (jacobian * weights[:, None])[found])


def _linearise(
    errors_of: Callable[[np.ndarray], np.ndarray], layout: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    errors = errors_of(layout + NUDGE * np.eye(len(layout) + 1, len(layout), -1))
    return errors[0], (errors[1:] - errors[0]).T / NUDGE


def _gauss_newton_step(
    layout: np.ndarray,
    errors: np.ndarray,
    jacobian: np.ndarray,
    mean: np.ndarray,
    spread: np.ndarray,
    damping: float = 0,
) -> np.ndarray:
    precision = spread**-2.0
    restraint = np.full(len(layout), damping)
    restraint[[PAN_X, PAN_Y]] = 0
    curvature = jacobian.T @ jacobian + np.diag(precision + restraint)
    return layout - np.linalg.solve(curvature, jacobian.T @ errors + precision * (layout - mean))
