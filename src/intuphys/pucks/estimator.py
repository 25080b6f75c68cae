"""The one estimator of real-valued laws: a linear regression whose errors have heavy tails.

`measure` regresses the bends of free flights and the momentum of collisions. `infer --continuous`, which
knows the arena, regresses its filter's errors. Errors follow Student's t with an unknown size, so a few
wild ones decide nothing. Written as a mixture of Gaussians, that is sampled exactly by Gibbs steps.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

INTERVAL = 0.9
TAILS = 4.0  # the errors' degrees of freedom
# The square of their size has a scaled inverse chi-square prior, worth this many errors of size USUAL_SIZE.
SIZE_COUNT, USUAL_SIZE = 4.0, 0.8
_CHAINS, _WARM_UP = 4, 8


class Peak(NamedTuple):
    point: np.ndarray
    covariance: np.ndarray
    weights: np.ndarray  # (cases,) small for the wild ones
    errors: np.ndarray  # (cases, values in a case)
    log_evidence: float


@dataclass(frozen=True, eq=False)
class Regression:
    """`values - slopes @ point` are errors of about size 1. The values of one case are wild together."""

    values: np.ndarray  # (cases, values in a case)
    slopes: np.ndarray  # (cases, values in a case, unknowns)
    prior_sd: np.ndarray  # (unknowns,) of independent Gaussians around 0
    least_size: float = 0.0  # of the errors, however small they are seen to be

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.slopes.reshape(self.values.size, len(self.prior_sd)) * self.prior_sd

    def _given(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The precision of the point, in units of the prior, and the precision times its mean."""
        roots = np.sqrt(weights).repeat(self.values.shape[1])
        rows = self._rows * roots[:, None]
        return rows.T @ rows + np.eye(len(self.prior_sd)), rows.T @ (roots * self.values.ravel())

    def _errors(self, point: np.ndarray) -> np.ndarray:
        return self.values - (self._rows @ point).reshape(self.values.shape)

    @cached_property
    def peak(self) -> Peak:
        """By reweighting, from a start at which no case counts for much more than most."""
        width, sizes = self.values.shape[1], np.square(self.values).sum(axis=1)
        weights, variance = 1 / (1 + sizes / (4 * np.median(sizes) + 1)) if len(sizes) else sizes, 1.0
        for _ in range(12):
            precision, pull = self._given(weights / variance)
            covariance = np.linalg.inv(precision)
            errors = self._errors(point := covariance @ pull)
            squares, fitted = np.square(errors).sum(axis=1), len(point) - np.trace(covariance)
            before, weights = weights, (TAILS + width) / (TAILS + squares / variance)
            spare = SIZE_COUNT + width * weights.sum() - fitted
            variance = (SIZE_COUNT * USUAL_SIZE**2 + weights @ squares) / max(spare, SIZE_COUNT)
            variance = max(variance, self.least_size**2)
            if np.abs(weights - before).max(initial=0) < 0.03:
                break
        misfit = (TAILS + width) * np.log1p(squares / (TAILS * variance)).sum() + errors.size * np.log(
            variance
        )
        evidence = -(misfit + point @ point + np.linalg.slogdet(precision)[1]) / 2
        scale = self.prior_sd
        return Peak(point * scale, covariance * np.outer(scale, scale), weights / variance, errors, evidence)

    def sample(self, steps: int, seed: int = 0, each: int = 1) -> np.ndarray:
        """Draws (chains, steps * each, unknowns). The `each` draws of a step share its weights."""
        rng, width = np.random.default_rng(seed), self.values.shape[1]
        draws = np.empty((_CHAINS, _WARM_UP + steps, each, len(self.prior_sd)))
        for chain in draws:
            weights, variance = self.peak.weights, 1.0
            for drawn in chain:
                precision, pull = self._given(weights)
                root = np.linalg.inv(np.linalg.cholesky(precision))
                drawn[:] = (root @ pull + rng.standard_normal(drawn.shape)) @ root
                squares = np.square(self._errors(drawn[0])).sum(axis=1)
                trust = rng.chisquare(TAILS + width, len(squares)) / (TAILS + squares / variance)
                variance = (SIZE_COUNT * USUAL_SIZE**2 + trust @ squares) / rng.chisquare(
                    SIZE_COUNT + self.values.size
                )
                variance = max(variance, self.least_size**2)
                weights = trust / variance
        return draws[:, _WARM_UP:].reshape(_CHAINS, steps * each, -1) * self.prior_sd

    def if_added(self, slopes: np.ndarray, prior_sd: np.ndarray) -> np.ndarray:
        """(further unknowns, 2): the estimate and error of each, were it alone to join the regression."""
        _, covariance, weights, errors, _ = self.peak
        weighted = slopes * weights[:, None, None]
        shared = np.tensordot(self.slopes, weighted, ((0, 1), (0, 1)))
        own = (slopes * weighted).sum(axis=(0, 1)) - (shared * (covariance @ shared)).sum(axis=0)
        precision = own.clip(0) + prior_sd**-2.0
        return np.c_[np.tensordot(errors, weighted, 2) / precision, precision**-0.5]

    def leverages(self) -> np.ndarray:
        """(cases, values, values): how far the fit follows each case."""
        followed = (self._rows / self.prior_sd @ self.peak.covariance).reshape(self.slopes.shape)
        return np.einsum("c,cvu,cwu->cvw", self.peak.weights, followed, self.slopes)

    def weakest_scores(self, contrasts: np.ndarray) -> np.ndarray:
        """For each row of `contrasts`, its standard deviations from 0 without the case that helps it most."""
        point, covariance, weights, errors, _ = self.peak
        freed = weights[:, None, None] * np.linalg.pinv(
            np.eye(errors.shape[1]) - self.leverages(), hermitian=True
        )
        pulls = self.slopes @ (covariance @ contrasts.T)
        estimates, variances = contrasts @ point, ((contrasts @ covariance) * contrasts).sum(axis=1)
        without = estimates - (pulls * (freed @ errors[..., None])).sum(axis=1)
        scores = (
            np.sign(estimates) * without / np.sqrt(variances + (pulls * (freed @ pulls)).sum(axis=1).clip(0))
        )
        return scores.min(axis=0) if len(scores) else np.zeros(len(contrasts))


def summary(draws: np.ndarray) -> np.ndarray:
    """The median and the ends of the interval, over the first axis."""
    return np.quantile(draws, [0.5, (1 - INTERVAL) / 2, (1 + INTERVAL) / 2], axis=0)


def mixing(draws: np.ndarray) -> tuple[float, float]:
    """The worst split R-hat and effective sample size of draws (chains, steps, unknowns)."""
    halves = np.concatenate(np.split(draws[:, : draws.shape[1] // 2 * 2], 2, axis=1))
    within, centred = halves.var(axis=1, ddof=1).mean(axis=0), draws - draws.mean(axis=(0, 1))
    r_hat = np.sqrt(1 - 1 / halves.shape[1] + halves.mean(axis=1).var(axis=0, ddof=1) / within)
    # Gibbs steps forget their past geometrically, so one lag gives all.
    lagged = ((centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1)) / centred.var(axis=(0, 1))).clip(0)
    return float(r_hat.max()), float((draws[..., 0].size * (1 - lagged) / (1 + lagged)).min())
