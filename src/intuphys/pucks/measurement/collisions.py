"""Masses from the momentum that collisions exchange, whatever happens during the contact."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from intuphys.pucks.estimator import Regression
from intuphys.pucks.measurement.forces import CLEARLY, Forces, causes, integrated
from intuphys.pucks.measurement.motion import Motion, Spans

_LEAST_ERROR = 0.002  # of a ratio
_NORMAL_ERROR = 0.005  # radians
# The law of a pull is assumed, and friction or a third object can pass for a part of it.
_LEAST_PULL_ERROR, _PULL_DOUBT = 0.15, 2.0
_UNBALANCED = 25.0  # chi-square
_TOUCHING = 1.05  # of two objects' reach, since a soft contact begins before that
_FARTHEST_THIRD = 1.6  # of a pair's reach; a third that never comes closer only passes by
_IN_LINE, _PRECISE = 0.9, 0.07  # a cosine, and an error of a ratio
_LOG_MASS_SD = 5.0


class Collision(NamedTuple):
    one: int
    other: int
    time: float
    log_ratio: float  # of the first one's mass to the other's
    log_ratio_sd: float
    restitution: float
    restitution_sd: float


class _Side(NamedTuple):
    """The frames that show an object's velocity just before or after a meeting."""

    owner: int
    start: int
    end: int
    excess: float  # the squared acceleration there that no law explains

    def without_nearest(self, way: int) -> "_Side":
        return self._replace(start=self.start + (way > 0), end=self.end - (way < 0))


def _readings(motion: Motion, forces: Forces) -> Iterator[tuple[int, tuple[_Side, ...]]]:
    """Each meeting's number, with each choice of sides: before and after for one object, then the other."""
    flights, parts, longest = motion.flights, forces.bends.spans, motion.longest_span
    excess, is_disturbed = (forces.misfits / 2 - forces.variances).clip(0), forces.is_disturbed
    keys = parts.owners * len(motion.times) + parts.starts
    flight_of = np.searchsorted(flights.owners * len(motion.times) + flights.starts, keys, "right") - 1

    def choices(pair: list[int], frame: int, owner: int, way: int) -> list[_Side]:
        part, sides = int(np.searchsorted(keys, owner * len(motion.times) + frame)) - (way < 0), []
        unexplained = (0.01 * motion.speed) ** 2
        while 0 <= part < len(parts) and parts.owners[part] == owner:
            start, end = flights.starts[flight_of[part]], flights.ends[flight_of[part]]
            edge = parts.ends[part] - 1 if way < 0 else parts.starts[part]
            between = motion.positions[min(edge, frame) + 1 : max(edge, frame), pair]
            # A soft collision lasts while the two are close.
            apart = np.hypot(*(between[:, 0] - between[:, 1]).T) > 1.6 * motion.reaches[pair[0], pair[1]]
            if apart.sum() > 1 or len(between) > longest:
                break
            if not is_disturbed[part]:
                span = (
                    (max(start, edge + 1 - longest), edge + 1)
                    if way < 0
                    else (edge, min(end, edge + longest))
                )
                sides.append(_Side(owner, *span, excess[part]))
            else:
                unexplained = max(unexplained, excess[part])
            if not len(between) and parts.ends[part] - parts.starts[part] > 4:
                return sides
            if sides:
                break
            part += way
        # Two frames, too few for a flight, still show a velocity.
        firsts = (frame, frame + 1) if way > 0 else (frame - 1, frame - 2)
        return sides + [_Side(owner, first, first + 2, unexplained) for first in firsts]

    for number, (*pair, frame) in enumerate(motion.meetings.tolist()):
        options = [choices(pair, frame, owner, way) for owner in pair for way in (-1, 1)]
        readings = [
            sides for sides in product(*options) if sum(side.end - side.start < 3 for side in sides) <= 2
        ]
        # Blur, or a soft contact, spoils the frames next to a collision.
        readings += [tuple(map(_Side.without_nearest, sides, (-1, 1, -1, 1))) for sides in readings[:1]]
        for sides in readings:
            is_seen = all(
                start >= 0 and np.count_nonzero(motion.weights[start:end, owner]) >= 2
                for owner, start, end, _ in sides
            )
            if is_seen and max(sides[0].end, sides[2].end) <= min(sides[1].start, sides[3].start):
                yield number, sides


def _states(
    motion: Motion, forces: Forces, sides: Spans, excess: np.ndarray, origins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Position, velocity and acceleration (sides, 3, 2) that each has at `origins`, and their variances."""
    (strengths, covariances), times, own = forces.laws, motion.times[sides.frames], causes(motion, sides)
    accelerations = np.einsum("slca,sc->sla", own, strengths[sides.owners])
    velocities = integrated(accelerations, times)
    shifts = integrated(velocities, times)
    typical = np.einsum("slca,sl->sca", own, sides.inside / sides.inside.sum(axis=1, keepdims=True))
    doubt = np.einsum("sca,scd,sda->s", typical, covariances[sides.owners], typical)
    solvers, variances = motion.parabolas(sides, origins, np.sqrt(forces.unmodelled**2 + doubt + excess))
    nearest = np.arange(len(sides)), np.abs(times - origins[:, None]).argmin(axis=1)
    ahead, acceleration = (origins - times[nearest])[:, None], accelerations[nearest]
    velocity = velocities[nearest] + ahead * acceleration
    known = np.stack(
        [shifts[nearest] + ahead * (velocity + velocities[nearest]) / 2, velocity, acceleration], axis=1
    )
    return solvers @ (sides.of(motion.positions) - shifts) + known, variances


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one * other).sum(axis=-1)


def _crowding(motion: Motion, meetings: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How nearly in line, as a cosine, a third object is that touches one of the two between these frames.

    It is NaN if none does.
    """
    pairs, frames, reaches = meetings[:, :2], meetings[:, 2], np.zeros_like(motion.reaches)
    reaches[*pairs.T] = reaches[*pairs.T[::-1]] = motion.reaches[*pairs.T]  # of those that ever meet
    crowding = np.full(len(pairs), np.nan)
    for one in np.unique(pairs):
        towards = motion.positions - motion.positions[:, [one]]
        distances, rows = np.linalg.norm(towards, axis=2), np.flatnonzero((pairs == one).any(axis=1))
        touches = np.pad((distances < _TOUCHING * reaches[one]).cumsum(axis=0), ((1, 0), (0, 0)))
        is_third = (pairs[rows, :, None] != np.arange(len(reaches))).all(axis=1)
        is_third &= reaches[one] < _FARTHEST_THIRD * reaches[*pairs[rows].T, None]
        is_third &= touches[ends[rows]] > touches[starts[rows]]
        ways = towards[frames[rows]] / (distances[frames[rows], :, None] + 1e-300)
        cosines = np.abs(_dot(ways, ways[np.arange(len(rows)), pairs[rows].sum(axis=1) - one, None]))
        crowding[rows] = np.fmax(crowding[rows], np.fmax.reduce(np.where(is_third, cosines, np.nan), axis=1))
    return crowding


def _oddness(
    restitution: np.ndarray, meetings: np.ndarray, is_sure: np.ndarray, is_brief: np.ndarray
) -> np.ndarray:
    """How far each bounce is from any sure one at another meeting.

    Something unseen may act during a side that is too brief to show it, and then the bounce is unusual.
    """
    sure = np.flatnonzero(is_sure)[:: 1 + is_sure.sum() // 200]
    misses = np.abs(restitution[:, None] - restitution[sure]) + 0.01 * is_brief[sure]
    least = misses.min(axis=1, where=meetings[:, None] != meetings[sure], initial=np.inf)
    return np.where(np.isinf(least), 0.03 + (restitution - 1).clip(0), least)


def find_collisions(motion: Motion, forces: Forces) -> list[Collision]:
    """The meetings at which both objects clearly turn, apart, at one moment and in opposite directions.

    A wall, a hand or a third object that takes part upsets that balance, and the meeting is left out.
    """
    if not (readings := list(_readings(motion, forces))):
        return []
    numbers, table = np.array([number for number, _ in readings]), np.vstack([sides for _, sides in readings])
    meetings, sides, excess = motion.meetings[numbers], Spans(*table[:, :3].T.astype(np.int64)), table[:, 3]
    times = motion.times[meetings[:, 2]]
    last_before = sides.ends.reshape(-1, 2, 2)[..., 0].min(axis=1) - 1
    first_after = sides.starts.reshape(-1, 2, 2)[..., 1].max(axis=1)
    for _ in range(2):  # the second time at the moment when the paths before and after cross
        origins = times
        states, variances = _states(motion, forces, sides, excess, origins.repeat(4))
        states, variances = states.reshape(-1, 2, 2, 3, 2), variances.reshape(-1, 2, 2, 3).sum(axis=2)
        jumps, kicks, _ = np.moveaxis(states[:, :, 1] - states[:, :, 0], 2, 0)  # (meetings, objects, 2)
        lag = _dot(jumps, kicks).sum(axis=1) / (_dot(kicks, kicks).sum(axis=1) + 1e-300)
        times = (origins - lag).clip(motion.times[last_before] - 1, motion.times[first_after] + 1)
    opposed, kick_variances = kicks * [[-1], [1]], variances[..., 1]
    lengths = np.linalg.norm(kicks, axis=2)
    direction = (opposed * (lengths / kick_variances)[..., None]).sum(axis=1)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True) + 1e-300
    sizes = _dot(opposed, direction[:, None])
    is_clear = (sizes**2 > CLEARLY**2 * kick_variances).all(axis=1) & (sizes > 0).all(axis=1)
    sizes = np.where(is_clear[:, None], sizes, 1.0)

    ratio_variances = (kick_variances / sizes**2).sum(axis=1) + _LEAST_ERROR**2
    askew = np.square((kicks / sizes[..., None]).sum(axis=1)).sum(axis=1) / (ratio_variances + 0.015**2)
    untimely = np.square((jumps / sizes[..., None]).sum(axis=1)).sum(axis=1) / (
        (variances[..., 0] / sizes**2).sum(axis=1) + 0.05**2
    )
    normals = np.diff(states[:, :, :, 0].mean(axis=2), axis=1)[:, 0]
    distances = np.linalg.norm(normals, axis=1)
    normals /= distances[:, None] + 1e-300
    closing, parting = (_dot(np.diff(states[:, :, :, 1], axis=1)[:, 0], normals[:, None]) * [-1, 1]).T
    is_clear &= (askew + untimely < _UNBALANCED) & (_dot(normals, direction) > 0.5)
    is_clear &= distances < 1.3 * motion.reaches[meetings[:, 0], meetings[:, 1]]
    # A third object that takes up momentum upsets the balance only from the side, and in a precise reading.
    crowding = _crowding(motion, meetings, last_before - 1, first_after + 2)
    is_clear &= np.isnan(crowding) | ((crowding < _IN_LINE) & (ratio_variances < _PRECISE**2))
    closing, widening = (
        np.where(is_clear, closing, 1.0).clip(1e-6 * motion.speed),
        np.maximum(1, (askew + untimely) / 5),
    )
    restitution = parting / closing
    # The line between the centres is a little off that of the contact, which counts in a glancing blow.
    passing = np.square(states[:, 1, 0, 1] - states[:, 0, 0, 1]).sum(axis=1)
    spread = (
        widening
        * (kick_variances.sum(axis=1) * (1 + restitution**2) / 2 + _NORMAL_ERROR**2 * passing)
        / closing**2
    )
    is_brief = (shortest := (sides.ends - sides.starts).reshape(-1, 4).min(axis=1)) < 5
    doubt = is_brief * _oddness(restitution, numbers, is_clear & (spread < 0.05**2), is_brief) ** 2
    ratio_variances, spread = widening * ratio_variances + doubt, spread + doubt
    spread += np.where(shortest < 3, np.inf, is_brief * 0.1**2)  # such frames may lie within a soft contact
    chosen: dict[tuple[int, int, int], int] = {}
    for reading in sorted(np.flatnonzero(is_clear), key=ratio_variances.__getitem__):
        (one, other, _), moment = meetings[reading], round(times[reading])
        if not any((one, other, moment + shift) in chosen for shift in range(-2, 3)):
            chosen[one, other, moment] = int(reading)
    best = sorted(chosen.values(), key=times.__getitem__)
    columns = times, np.log(sizes[:, 1] / sizes[:, 0]), np.sqrt(ratio_variances), restitution, np.sqrt(spread)
    return [
        Collision(*row)
        for row in zip(*(column[best].tolist() for column in (*meetings.T[:2], *columns)), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Masses:
    """A regression on log masses. Only those of one group can be compared."""

    regression: Regression
    groups: np.ndarray  # (objects,) -1 for an object that never collides
    counts: np.ndarray  # (objects,) their collisions


def pull_ratios(forces: Forces) -> list[tuple[int, int, float, float]]:
    """Two objects that clearly pull on each other, the log of their mass ratio, and its error."""
    ratios = []
    for one, other in compress(forces.pairs, forces.is_pulling):
        rows, peak = forces.pulls(one, other), forces.regression.peak
        pulls, covariance = rows @ peak.point, rows @ peak.covariance @ rows.T
        if pulls.prod() > 0 and (pulls**2 > 5**2 * np.diag(covariance)).all():
            slopes = [-1, 1] / pulls
            error = np.hypot(_PULL_DOUBT * np.sqrt(slopes @ covariance @ slopes), _LEAST_PULL_ERROR)
            ratios.append((one, other, np.log(pulls[1] / pulls[0]), error))
    return ratios


def weigh(collisions: list[Collision], pulls: list[tuple[int, int, float, float]], count: int) -> Masses:
    """Pulls add their evidence only in a recording that has a collision."""
    counts = np.bincount(np.array([one[:2] for one in collisions], np.int64).ravel(), minlength=count)
    ratios = [(one.one, one.other, one.log_ratio, one.log_ratio_sd) for one in collisions]
    table = np.reshape(ratios and ratios + pulls, (-1, 4))
    (ones, others), sd = table[:, :2].T.astype(int), table[:, 3:]
    slopes = np.eye(count)[ones] - np.eye(count)[others]
    groups = connected_components(slopes.T @ slopes != 0, directed=False)[1]
    regression = Regression(table[:, 2:3] / sd, (slopes / sd)[:, None], np.full(count, _LOG_MASS_SD))
    return Masses(regression, np.where(slopes.any(axis=0), groups, -1), counts)


def restitution_of(collisions: list[Collision]) -> tuple[Regression, float]:
    """A regression on the usual restitution, and by how much it varies from one collision to the next."""
    values, errors = np.array([(one.restitution, one.restitution_sd) for one in collisions]).T
    misses, trials = values - np.median(values), np.r_[0, np.geomspace(0.002, 0.5, 20)]
    variances = errors**2 + trials[:, None] ** 2
    spread = trials[(np.log(variances) + 5 * np.log1p(misses**2 / (4 * variances))).sum(axis=1).argmin()]
    sd = np.hypot(errors, spread)[:, None]
    return Regression(values[:, None] / sd, 1 / sd[..., None], np.array([3.0])), float(spread)
