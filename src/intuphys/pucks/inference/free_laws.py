"""Fit the laws as real numbers, by Gauss-Newton steps through the filter.

Multiplying all masses, all forces and the contact stiffness by one number changes no motion, so the
stiffness is held at its usual value. The fit works in coordinates that follow what motion reveals:
log masses, frictions, each pair force over the geometric mean of its two masses, the global force
over the geometric mean of the masses present, and the elasticity. A scene that leaves the scale of
the masses open then leaves only the log masses open.
"""

from dataclasses import dataclass

import numpy as np

from intuphys.pucks.inference.likelihood import LOOSE, TOLERANT, UNITS, Evidence, Leeway, Score
from intuphys.pucks.theory import (
    COLOR_PAIRS,
    DEFAULT_STIFFNESS,
    ELASTICITY,
    FORCE_X,
    FORCE_Y,
    FRICTION,
    MASS,
    N_LAWS,
    PAIRWISE,
    QUESTIONS,
)

QUANTITIES = (*QUESTIONS[: PAIRWISE.stop], ("global", "x"), ("global", "y"), ("elasticity", "all"))
PRIOR_MEAN = np.array([*[0.0] * 3, *[1.0] * 3, *[0.0] * 8, 0.8])
PRIOR_SD = np.array([*[1.0] * 3, *[1.5] * 3, *[2.0] * 8, 0.25])
_LOWEST = np.array([*[-2.5] * 3, *[-2.0] * 3, *[-30.0] * 8, 0.05])
_HIGHEST = np.array([*[4.0] * 3, *[30.0] * 3, *[30.0] * 8, 1.3])
_LONGEST_STEP = 0.7  # in log mass
_MAX_STEPS = 8


def mass_powers(colors: np.ndarray) -> np.ndarray:
    """(15, 3): the power of each mass by which each coordinate is multiplied to give a law."""
    powers = np.zeros((len(UNITS), 3))
    for row, pair in enumerate(COLOR_PAIRS, start=PAIRWISE.start):
        np.add.at(powers[row], list(pair), 0.5)
    present = np.unique(colors)
    powers[FORCE_X : FORCE_Y + 1, present] = 1 / len(present)
    return powers


def laws_at(point: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Law vectors (..., 16) for coordinates (..., 15)."""
    laws = np.full((*point.shape[:-1], N_LAWS), DEFAULT_STIFFNESS)
    laws[..., : len(UNITS)] = point * UNITS * np.exp(point[..., MASS] @ powers.T)
    laws[..., MASS] = np.exp(point[..., MASS])
    return laws


def point_of(laws: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Coordinates (..., 15) for law vectors (..., 16)."""
    log_masses = np.log(laws[..., MASS])
    point = laws[..., : len(UNITS)] / UNITS / np.exp(log_masses @ powers.T)
    point[..., MASS] = log_masses
    return point


@dataclass(frozen=True, eq=False)
class FreeFit:
    """A point, and the filter's errors there with their slopes in its coordinates."""

    point: np.ndarray
    powers: np.ndarray
    scores: list[Score]

    @property
    def log_likelihood(self) -> float:
        return sum(score.log_likelihood for score in self.scores)

    @property
    def log_posterior(self) -> float:
        return self.log_likelihood - float(np.sum(((self.point - PRIOR_MEAN) / PRIOR_SD) ** 2)) / 2

    @property
    def errors(self) -> np.ndarray:
        return np.concatenate([score.errors for score in self.scores])

    @property
    def slopes(self) -> np.ndarray:
        values = laws_at(self.point, self.powers)[: len(UNITS)] / UNITS
        jacobian = np.diag(np.exp(self.powers @ self.point[MASS]))
        jacobian[:, MASS] += values[:, None] * self.powers
        jacobian[MASS, MASS] = np.diag(values[MASS])
        return np.vstack([score.slopes for score in self.scores]) @ jacobian

    def gaussian(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the posterior, were the errors linear in the point."""
        slopes = self.slopes
        covariance = np.linalg.inv(slopes.T @ slopes + np.diag(PRIOR_SD**-2.0))
        gradient = (PRIOR_MEAN - self.point) / PRIOR_SD**2 - slopes.T @ self.errors
        return self.point + covariance @ gradient, covariance


def _fit_at(scenes: list[Evidence], point: np.ndarray, powers: np.ndarray, leeway: Leeway) -> FreeFit:
    return FreeFit(point, powers, [scene.score(laws_at(point, powers), leeway) for scene in scenes])


def refine(scenes: list[Evidence], point: np.ndarray, powers: np.ndarray, leeway: Leeway) -> FreeFit:
    """Step until no step helps, shortening one that overshoots."""
    fit = _fit_at(scenes, point, powers, leeway)
    for _ in range(_MAX_STEPS):
        mean, covariance = fit.gaussian()
        move = mean - fit.point
        if move @ np.linalg.solve(covariance, move) < 0.5:
            break
        move /= max(1.0, np.abs(move[MASS]).max() / _LONGEST_STEP)
        trials = (
            _fit_at(scenes, np.clip(fit.point + share * move, _LOWEST, _HIGHEST), powers, leeway)
            for share in (1.0, 0.5, 0.2)
        )
        better = next((trial for trial in trials if trial.log_posterior > fit.log_posterior), None)
        if better is None:
            break
        fit = better
    return fit


def fit_free_laws(scenes: list[Evidence], guess: np.ndarray) -> FreeFit:
    """The tolerant fit to scenes of one world, from the laws `guess` or from none."""
    powers = mass_powers(np.concatenate([scene.colors for scene in scenes]))
    blank = PRIOR_MEAN.copy()
    blank[FRICTION], blank[ELASTICITY] = 0.5, guess[ELASTICITY]
    starts = (point_of(guess, powers), refine(scenes, blank, powers, LOOSE).point)
    fits = [refine(scenes, start, powers, TOLERANT) for start in starts]
    return max(fits, key=lambda fit: fit.log_posterior)
