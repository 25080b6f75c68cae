"""The likelihood of tracks under given laws, and its quadratic approximation around them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.dynamics import Layout, coefficients_of
from intuphys.pucks.inference.kalman import N_SLOPES, filter_stretch
from intuphys.pucks.inference.stretches import Stretch
from intuphys.pucks.lanes import LANES
from intuphys.pucks.theory import GLOBAL_STRENGTH, N_LAWS, PAIR_STRENGTH
from intuphys.pucks.tracks import Floor

# The typical size of each law but the stiffness. Slopes are per one of these.
UNITS = np.array([*[1.0] * 3, *[10.0] * 3, *[PAIR_STRENGTH] * 6, *[GLOBAL_STRENGTH] * 2, 1.0])
_NUDGE = 1e-6
# With the true laws, `Score.unexplained` is half a chi-square of at most 15 degrees of freedom.
UNEXPLAINED_BY_CHANCE = 18.0


class Leeway(NamedTuple):
    """How wrong a step may be: a share of its change of velocity, and pixels per step squared."""

    slack: float
    jitter: float


LOOSE = Leeway(slack=1.0, jitter=0.3)
TOLERANT = Leeway(slack=0.2, jitter=0.03)
STRICT = Leeway(slack=0.03, jitter=0.003)


@dataclass(frozen=True, eq=False)
class Score:
    """One pass of the filter. `errors + slopes @ change` are the errors under laws changed a little."""

    laws: np.ndarray
    log_likelihood: float
    errors: np.ndarray  # (coordinates seen,) standardised
    slopes: np.ndarray  # (coordinates seen, 15)
    surprise_rate: float

    @cached_property
    def gradient(self) -> np.ndarray:
        return -self.slopes.T @ self.errors

    @cached_property
    def information(self) -> np.ndarray:
        return self.slopes.T @ self.slopes

    @property
    def unexplained(self) -> float:
        """The log likelihood to be gained by letting every law take any value."""
        return float(self.gradient @ np.linalg.solve(self.information + np.eye(N_SLOPES), self.gradient)) / 2

    @property
    def error_scale(self) -> float:
        """1 when the errors are as large as the filter expects; unmoved by a few outliers."""
        return float(np.median(np.abs(self.errors))) / 0.6745


@dataclass(frozen=True, eq=False)
class Evidence:
    """One scene, ready to be scored."""

    stretches: list[Stretch]
    colors: np.ndarray
    floor: Floor
    noise: float
    least_noise: float
    wall_sd: float
    arena: Arena = PAPER_ARENA

    def with_noise_left_by(self, laws: np.ndarray) -> "Evidence":
        """The same scene with its noise lowered to what these laws leave unexplained."""
        evidence, scale = self, 0.0
        while scale < 0.75 and evidence.noise > self.least_noise:
            score = evidence.score(laws, STRICT)
            scale = score.error_scale * (1 + 1 / np.sqrt(len(score.errors)))
            if scale < 0.95:
                evidence = replace(evidence, noise=max(self.least_noise, evidence.noise * scale))
        return evidence

    def score(self, laws: np.ndarray, leeway: Leeway) -> Score:
        lanes = np.tile(laws, (LANES + 8 * len(self.colors), 1))
        lanes[1:LANES] += _NUDGE * UNITS[:, None] * np.eye(N_SLOPES, N_LAWS)
        coefficients = coefficients_of(lanes)
        layout = Layout.of(self.arena, self.colors, self.floor.patches, self.floor.colors)
        total, all_errors, all_surprises = 0.0, [], []
        for stretch in self.stretches:
            errors = np.empty((*stretch.positions.shape, LANES))
            surprises = np.empty(stretch.positions.shape[:2])
            total += filter_stretch(
                stretch.positions,
                stretch.start,
                stretch.start_variance,
                coefficients,
                layout,
                self.noise,
                self.wall_sd,
                *leeway,
                self.floor.unseen_friction,
                errors,
                surprises,
            )
            seen = ~np.isnan(stretch.positions[..., 0])
            all_errors.append(errors[seen].reshape(-1, LANES))
            all_surprises.append(surprises[seen])
        table = np.concatenate(all_errors)
        surprise_rate = float(np.concatenate(all_surprises).mean())
        return Score(laws, total, table[:, 0], table[:, 1:] / _NUDGE, surprise_rate)
