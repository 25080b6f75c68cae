"""Friction, pair forces and a uniform force, from how free flights bend.

An object's acceleration is linear in the unknowns: its sliding friction, its drag, the uniform force, and
its pull towards each other object, which falls with the square of their distance.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from intuphys.pucks.estimator import Regression
from intuphys.pucks.measurement.motion import Motion, Spans

CLEARLY = 3.5  # standard deviations
_OWN = 4  # the causes before the pulls: sliding, drag, and the uniform force along x and y
_DISTURBED = 6.0  # standard deviations


def integrated(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The running integral of values (spans, longest, ...) over times (spans, longest)."""
    intervals = np.diff(times, axis=1).reshape(len(times), times.shape[1] - 1, *[1] * (values.ndim - 2))
    steps = (values[:, 1:] + values[:, :-1]) * intervals / 2
    return np.concatenate([np.zeros_like(values[:, :1]), steps.cumsum(axis=1)], axis=1)


def causes(motion: Motion, spans: Spans) -> np.ndarray:
    """(spans, longest, causes, 2): the acceleration that a unit of each cause gives. What rests is stuck."""
    velocities = np.nan_to_num(spans.of(motion.velocities))[:, :, None]
    speeds = np.linalg.norm(velocities, axis=3, keepdims=True)
    towards = np.nan_to_num(motion.positions[spans.frames] - spans.of(motion.positions)[:, :, None])
    distances = np.linalg.norm(towards, axis=3, keepdims=True).clip(1e-3 * motion.extent)
    uniform = np.broadcast_to(np.eye(2), (*speeds.shape[:2], 2, 2))
    return np.concatenate(
        [-velocities / speeds.clip(1e-300), -velocities, uniform, towards / distances**3], axis=2
    ) * (speeds > 0)


@dataclass(frozen=True, eq=False)
class Bends:
    """The mean acceleration over each part of a flight, and what each cause would add to it."""

    spans: Spans
    values: np.ndarray  # (spans, 2)
    variances: np.ndarray  # (spans,)
    causes: np.ndarray  # (spans, causes, 2)
    is_free: np.ndarray  # (spans,) it moves, and touches no other

    @classmethod
    def of(cls, motion: Motion) -> "Bends":
        parts = []
        for owner, start, end in zip(
            motion.flights.owners, motion.flights.starts, motion.flights.ends, strict=True
        ):
            seen = start + np.flatnonzero(motion.weights[start:end, owner])
            count = min(-(-(end - start) // motion.longest_span), len(seen) // 3)
            parts += [(owner, part[0], part[-1] + 1) for part in np.array_split(seen, count)]
        spans = Spans(*np.array(parts, np.int64).reshape(-1, 3).T)
        solvers, variances = motion.parabolas(spans, motion.middles(spans))
        times, own = motion.times[spans.frames], spans.of(motion.positions)
        paths = integrated(integrated(causes(motion, spans), times), times)
        distances = np.linalg.norm(motion.positions[spans.frames] - own[:, :, None], axis=3)
        touches = distances < 1.03 * motion.reaches[spans.owners, None]
        # Only those that rest against each other: a pair that passes by is nearest just once.
        touches &= np.ptp(distances, axis=1, keepdims=True) < 0.05 * distances
        is_free = (np.abs(spans.of(motion.velocities)).max(axis=2).min(axis=1) > 0) & ~touches.any(
            axis=(1, 2)
        )
        values = np.einsum("sl,sla->sa", solvers[:, 2], own)
        return cls(spans, values, variances[:, 2], np.einsum("sl,slca->sca", solvers[:, 2], paths), is_free)


class _Unknowns(NamedTuple):
    """Each object's sliding friction, each one's drag, the uniform force, each pair's pull, and then how
    unevenly those are shared among the objects whose masses are not known."""

    strengths: np.ndarray  # (objects, causes, unknowns): what each adds to each object's causes
    prior_sd: np.ndarray
    pairs: np.ndarray  # the number of the pair that each concerns, or -1

    @classmethod
    def of(cls, motion: Motion, masses: np.ndarray, per_mass: bool) -> "_Unknowns":
        count, speed, pairs = len(masses), motion.speed, list(combinations(range(len(masses)), 2))
        uneven = [number for number, pair in enumerate(pairs) if np.isnan(masses[list(pair)]).any()]
        numbers, objects = [*range(len(pairs)), *uneven], np.arange(count)
        spare = 2 * count * (per_mass and bool(np.isnan(masses).any()))
        strengths = np.zeros((count, _OWN + count, 2 * count + 2 + len(numbers) + spare))
        strengths[objects, 0, objects] = strengths[objects, 1, count + objects] = 1
        strengths[:, 2, 2 * count] = strengths[:, 3, 2 * count + 1] = (
            np.median(masses) / masses if per_mass and not spare else 1
        )
        prior_sd = [0.05 * speed] * count + [0.05] * count + [0.2 * speed] * 2
        for place, (one, other) in enumerate(pairs[number] for number in numbers):
            share = np.nan_to_num(masses[other] / (masses[one] + masses[other]), nan=0.5)
            shares = (share, 1 - share) if place < len(pairs) else (0.25, -0.25)
            strengths[[one, other], [_OWN + other, _OWN + one], len(prior_sd)] = shares
            prior_sd.append(3 * speed**2 * (motion.reaches[one, other] or motion.extent))
        if spare:
            strengths[:, 2, -spare:-count] = strengths[:, 3, -count:] = np.eye(count) - 1 / count
        prior_sd += [0.2 * speed] * spare
        return cls(strengths, np.array(prior_sd), np.array([-1] * (2 * count + 2) + numbers + [-1] * spare))


@dataclass(frozen=True, eq=False)
class Forces:
    """A regression on each object's sliding friction, each one's drag, the uniform acceleration, and the
    pulls of the pairs that show one."""

    bends: Bends
    strengths: np.ndarray  # (objects, causes, unknowns): what each unknown adds to each object's causes
    regression: Regression
    variances: np.ndarray  # (spans,) of each bend around the laws
    unmodelled: float  # the size of the accelerations that the laws leave unexplained
    is_pulling: np.ndarray  # (pairs,)
    pull_fits: np.ndarray  # (pairs, 2): each pair's pull and its error, were it in the regression
    is_per_mass: bool  # whether the uniform force is the same for all, rather than its acceleration

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.strengths)), 2))

    def pulls(self, one: int, other: int) -> np.ndarray:
        """(2, unknowns): the acceleration of each of two objects towards the other, at a distance of 1."""
        return self.strengths[[one, other], [_OWN + other, _OWN + one]]

    @cached_property
    def laws(self) -> tuple[np.ndarray, np.ndarray]:
        """Each object's strengths (objects, causes), and their covariances."""
        point, covariance = self.regression.peak[:2]
        return self.strengths @ point, self.strengths @ covariance @ self.strengths.swapaxes(1, 2)

    @cached_property
    def misfits(self) -> np.ndarray:
        """(spans,) the squared acceleration that the laws do not explain."""
        expected = np.einsum("sc,sca->sa", self.laws[0][self.bends.spans.owners], self.bends.causes)
        return np.square(self.bends.values - expected).sum(axis=1)

    @property
    def is_disturbed(self) -> np.ndarray:
        return self.misfits > _DISTURBED**2 * self.variances


def _error_sizes(
    squares: np.ndarray, spare: np.ndarray, variances: np.ndarray, speed: float
) -> tuple[float, float]:
    """The factor on the tracker's noise, and the further acceleration, that best explain squared errors."""
    sizes, extras = np.geomspace(0.6, 2.5, 8), speed * np.geomspace(1e-6, 0.3, 32)
    few = slice(None, None, 1 + len(squares) // 400)
    trials = sizes[:, None, None] ** 2 * variances[few] + extras[:, None] ** 2
    costs = (np.log(trials) + 2.5 * np.log1p(squares[few] / (2.1 * trials))) @ spare[few]
    size, extra = np.unravel_index(np.argmin(costs + (np.log(sizes[:, None]) / 0.3) ** 2 / 2), costs.shape)
    return sizes[size], extras[extra]


def _fit(motion: Motion, bends: Bends, masses: np.ndarray, per_mass: bool, earlier: Forces | None) -> Forces:
    """In turn: fit the laws, size up their errors, set aside what is far beyond those, and choose pairs.

    Every pair pulls at first, so that no real pull is set aside as a disturbance.
    """
    unknowns, free = _Unknowns.of(motion, masses, per_mass), np.flatnonzero(bends.is_free)
    slopes, values = np.zeros((len(free), 2, len(unknowns.pairs))), bends.values[free]
    for owner, own in enumerate(unknowns.strengths):
        mine = bends.spans.owners[free] == owner
        slopes[mine] = bends.causes[free[mine]].swapaxes(1, 2) @ own
    pulls = 2 * len(masses) + 2 + np.arange(math.comb(len(masses), 2))
    if earlier:
        variances, is_pulling, kept = earlier.variances, earlier.is_pulling, ~earlier.is_disturbed[free]
    else:
        variances = bends.variances + (np.median(np.abs(np.append(values, 0))) / 2) ** 2
        is_pulling, kept = np.ones(len(pulls), bool), np.ones(len(free), bool)
    for left in range(2 if earlier else 6, -1, -1):
        sd, used = np.sqrt(variances[free[kept]])[:, None, None], np.append(is_pulling, True)[unknowns.pairs]
        regression = Regression(
            values[kept] / sd[..., 0], slopes[kept][..., used] / sd, unknowns.prior_sd[used]
        )
        point, covariance = regression.peak[:2]
        fits = regression.if_added(slopes[kept][..., pulls] / sd, unknowns.prior_sd[pulls])
        fits[is_pulling] = np.c_[point, np.sqrt(np.diag(covariance))][used.cumsum()[pulls[is_pulling]] - 1]
        if not left:
            break
        spare = np.ones(len(free))
        spare[kept] -= np.einsum("cvv->c", regression.leverages()).clip(0, 1.98) / 2
        squares = np.square(values - slopes[..., used] @ point).sum(axis=1) / spare
        size, unmodelled = _error_sizes(squares, spare, bends.variances[free], motion.speed)
        variances = size**2 * bends.variances + unmodelled**2
        kept = squares < _DISTURBED**2 * variances[free]
        if left < 5:  # pairs that move alike can stand in for each other, so they join one at a time
            scores = np.abs(fits[:, 0]) / fits[:, 1]
            is_pulling = (scores > 3) & (is_pulling | (scores == scores[~is_pulling].max(initial=0)))
    return Forces(
        bends,
        unknowns.strengths[..., used],
        regression,
        variances,
        unmodelled,
        is_pulling,
        fits,
        per_mass,
    )


def _cost(forces: Forces) -> float:
    """Minus the log likelihood of the free flights, with a price on each unknown."""
    costs = np.log(forces.variances) + 2.5 * np.log1p(forces.misfits / (3 * forces.variances))
    return costs[forces.bends.is_free].sum() + 5 * forces.strengths.shape[2]


def fit_forces(motion: Motion) -> Forces:
    """The laws, before anything is known of the masses."""
    bends, masses = Bends.of(motion), np.full(motion.positions.shape[1], np.nan)
    forces = _fit(motion, bends, masses, False, None)
    is_rough = forces.unmodelled**2 > np.median(bends.variances) or forces.is_disturbed.mean() > 0.1
    if len(masses) == 1 or not (is_rough or forces.is_pulling.any()):
        return forces
    return min(forces, _fit(motion, bends, masses, True, None), key=_cost)


def refit_forces(motion: Motion, earlier: Forces, masses: np.ndarray) -> Forces:
    """The laws when pulls are equal and opposite, given masses that are NaN where they are not known."""
    forces = _fit(motion, earlier.bends, masses, False, earlier)
    if not (earlier.is_per_mass or np.ptp(np.log(masses)) > 0.2):
        return forces
    rival = _fit(motion, earlier.bends, masses, True, earlier)
    return rival if _cost(rival) + 10 < _cost(forces) else forces
