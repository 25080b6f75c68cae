"""Split paths into flights: the smooth stretches between bounces, collisions and slips of the tracker.

Time is counted in frames here, and lengths stay in the recording's own units.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from statistics import NormalDist

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from intuphys.compiled import kernel
from intuphys.pucks.tracking.clock import jerks

_LONGEST_FLIGHT = 120  # sightings
_LONGEST_GAP = 5.5  # frames
_FAR = 1e150  # the distance to an object that is not in view
# In chi-square: of a new flight, of leaving a sighting out, and the most for a flight's bend.
_BREAK_COST, _SKIP_COST, _BEND_COST = 24.0, 13.0, 14.0


@dataclass(frozen=True, eq=False)
class Spans:
    """Runs of frames, each of one object."""

    owners: np.ndarray
    starts: np.ndarray
    ends: np.ndarray  # the frame after the last

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, kept: np.ndarray) -> "Spans":
        return Spans(self.owners[kept], self.starts[kept], self.ends[kept])

    @cached_property
    def inside(self) -> np.ndarray:
        return np.arange((self.ends - self.starts).max(initial=1)) < (self.ends - self.starts)[:, None]

    @cached_property
    def frames(self) -> np.ndarray:
        """(spans, longest), padded with each span's last frame."""
        return self.starts[:, None] + self.inside.cumsum(axis=1) - 1

    def of(self, values: np.ndarray) -> np.ndarray:
        """(spans, longest, ...) from (frames, objects, ...)."""
        return values[self.frames, self.owners[:, None]]


@dataclass(frozen=True, eq=False)
class Motion:
    times: np.ndarray  # (frames,)
    positions: np.ndarray  # (frames, objects, 2), filled in across short gaps and NaN in long ones
    weights: np.ndarray  # (frames, objects): one over the variance of a sighting, or 0
    flights: Spans
    meetings: np.ndarray  # rows of two objects and the frame at which they may have collided
    reaches: np.ndarray  # (objects, objects): the distance within which two may be touching

    def parabolas(
        self, spans: Spans, origins: np.ndarray, bend_sd: np.ndarray | float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights (spans, 3, longest) that turn positions into position, velocity and acceleration at
        `origins`, and the variances (spans, 3) of those. The acceleration has a Gaussian prior around 0."""
        times = self.times[spans.frames] - origins[:, None]
        powers = np.stack([np.ones_like(times), times, times**2 / 2], axis=1)
        weighted = powers * (spans.of(self.weights) * spans.inside)[:, None]
        precisions = weighted @ powers.swapaxes(1, 2)
        precisions[:, 2, 2] += 1 / np.square(bend_sd)
        covariances = np.linalg.inv(precisions)
        return covariances @ weighted, np.einsum("skk->sk", covariances)

    def middles(self, spans: Spans) -> np.ndarray:
        return (self.times[spans.starts] + self.times[spans.ends - 1]) / 2

    @cached_property
    def velocities(self) -> np.ndarray:
        """(frames, objects, 2): NaN outside the flights, and exactly 0 at rest."""
        flights, middles = self.flights, self.middles(self.flights)
        solvers, variances = self.parabolas(flights, middles)
        _, velocity, bend = (solvers @ flights.of(self.positions)).swapaxes(0, 1)
        since = (self.times[flights.frames] - middles[:, None])[..., None]
        fitted, doubt = (
            velocity[:, None] + since * bend[:, None],
            variances[:, None, 1:2] + since**2 * variances[:, None, 2:],
        )
        noise = flights.of(self.weights).max(axis=1)[:, None, None] ** -0.5
        speeds, lengths = np.linalg.norm(fitted, axis=2, keepdims=True), np.ptp(since, axis=1, keepdims=True)
        moves = (np.linalg.norm(velocity, axis=1) > 5 * np.sqrt(variances[:, 1]))[:, None, None] | (
            speeds**2 > 16 * doubt
        )
        velocities = np.full(self.positions.shape, np.nan)
        velocities[flights.frames, flights.owners[:, None]] = fitted * (
            moves & (speeds * lengths > 2 * noise)
        )
        return velocities

    @cached_property
    def speed(self) -> float:
        """The usual speed of what moves, weighted by the distance that it covers."""
        speeds = np.sort(np.nan_to_num(np.linalg.norm(self.velocities, axis=2)), axis=None)
        return float(speeds[np.searchsorted(speeds.cumsum(), 0.4 * speeds.sum())])

    @cached_property
    def extent(self) -> float:
        return float(np.ptp(np.nanquantile(self.positions, [0.01, 0.99], axis=(0, 1)), axis=0).max())

    @property
    def longest_span(self) -> int:
        """The frames over which an acceleration is measured, or a velocity beside a collision."""
        return int(np.clip(len(self.times) / 4, 12, np.clip(0.3 * self.extent / self.speed, 16, 60)))


def _level(errors: np.ndarray) -> float:
    """The standard deviation of errors (n, 2) on the rougher axis, without those of bounces."""
    levels = []
    for sizes in np.abs(errors).T:
        level = most = 1.2 * np.quantile(sizes, 0.55) / NormalDist().inv_cdf(0.775)
        for _ in range(6):
            level = min(most, 1.04 * np.sqrt(np.mean(sizes[sizes <= 2.5 * level] ** 2)))
        levels.append(level)
    return max(levels)


def _rounding(positions: np.ndarray) -> float:
    """The error of positions that were rounded to whole pixels, or to a few decimals."""
    steps = np.diff(positions, axis=0).ravel()
    for grid in 10.0 ** np.arange(0, -7, -1):
        clear = steps[np.abs(steps) > grid / 4]
        if len(clear) > 8 and np.cos(2 * np.pi * clear / grid).mean() > 0.5 + 1.2 / np.sqrt(len(clear)):
            return grid / np.sqrt(12)
    return 0.0


def noise_of(times: np.ndarray, positions: np.ndarray, least: float, lag: float) -> np.ndarray:
    """(frames, objects): the error of each sighting, which blur and a rough clock raise with speed."""
    speeds, rows = np.zeros(positions.shape[:2]), [np.empty((0, 5))]
    for owner, path in enumerate(positions.swapaxes(0, 1)):
        seen = np.flatnonzero(~np.isnan(path[:, 0]))
        # Compression makes errors linger, which shows only over every second frame.
        for every, frames in ((2, seen[::2]), (2, seen[1::2]), (1, seen)):
            if len(frames) >= 4:
                errors, velocities, _ = jerks(times[frames], path[frames])
                speed = np.linalg.norm(velocities, axis=1)
                is_whole = times[frames[3:]] - times[frames[:-3]] < every * (2 + _LONGEST_GAP)
                rows.append(np.c_[errors, speed, np.full((len(speed), 2), (owner, every))][is_whole])
                speeds[:, owner] = np.interp(times, times[frames[1:-2]], maximum_filter1d(speed, 3))
    table = np.vstack(rows)
    fast = np.quantile(table[:, 2], 0.95) if len(table) else 0.0
    least, table = max(least, _rounding(positions), 0.002 * fast, 1e-12), table[table[:, 2] > 0.05 * fast]

    def level(kept: np.ndarray) -> float:
        near, far = (table[kept & (table[:, 4] == every), :2] for every in (1, 2))
        close = _level(near) * (1 + 1 / len(near)) if len(near) else 0.0
        return float(np.clip(_level(far), close, 1.7 * close)) if len(far) >= 20 else close

    if not len(table):
        return np.full(speeds.shape, least)
    edges = np.quantile(table[:, 2], np.linspace(0, 1, np.clip(len(table) // 200, 1, 4) + 1))
    levels = np.array([level((low <= table[:, 2]) & (table[:, 2] <= high)) for low, high in pairwise(edges)])
    centres = (edges[1:] + edges[:-1]) / 2
    # Slow windows hold more of the bounces, but no more noise.
    levels = np.minimum.accumulate(levels[::-1])[::-1].clip(least / 2)
    table[:, :2] /= np.interp(table[:, 2], centres, levels)[:, None]
    own = [
        level(table[:, 3] == owner) if (table[:, 3] == owner).sum() > 40 else 1.0
        for owner in range(positions.shape[1])
    ]
    return np.hypot(np.interp(speeds, centres, levels) * np.clip(own, 0.7, 4), lag * speeds).clip(least)


@kernel
def _cheapest_split(
    times: np.ndarray, path: np.ndarray, weights: np.ndarray, may_join: np.ndarray, bend_sd: float
) -> np.ndarray:
    """For each number of sightings, where the last flight starts in their best split; -1 to skip one."""
    costs, starts = np.zeros(len(times) + 1), np.zeros(len(times) + 1, np.int64)
    for end in range(1, len(times) + 1):
        costs[end], starts[end] = costs[end - 1] + _SKIP_COST, -1
        w = wt = wtt = w3 = w4 = x0 = x1 = x2 = y0 = y1 = y2 = squares = 0.0
        for start in range(end - 1, max(end - _LONGEST_FLIGHT, 0) - 1, -1):
            t, weight = times[start] - times[end - 1], weights[start]
            x, y = path[start, 0] - path[end - 1, 0], path[start, 1] - path[end - 1, 1]
            w, wt, wtt = w + weight, wt + weight * t, wtt + weight * t * t
            w3, w4, squares = w3 + weight * t**3, w4 + weight * t**4, squares + weight * (x * x + y * y)
            x0, x1, x2 = x0 + weight * x, x1 + weight * t * x, x2 + weight * t * t * x
            y0, y1, y2 = y0 + weight * y, y1 + weight * t * y, y2 + weight * t * t * y
            if end - start >= 3:  # take out the mean, then the slope, then the bend
                linear, mixed = wtt - wt * wt / w, w3 - wt * wtt / w
                curved = w4 - wtt * wtt / w - mixed * mixed / linear
                slope_x, slope_y = x1 - wt * x0 / w, y1 - wt * y0 / w
                bend_x, bend_y = (
                    x2 - wtt * x0 / w - mixed * slope_x / linear,
                    y2 - wtt * y0 / w - mixed * slope_y / linear,
                )
                bend = (bend_x**2 + bend_y**2) / curved
                misfit = squares - (x0 * x0 + y0 * y0) / w - (slope_x**2 + slope_y**2) / linear - bend
                cost = (
                    costs[start]
                    + _BREAK_COST
                    + misfit
                    + min(bend / (1 + curved * bend_sd**2 / 4), _BEND_COST)
                )
                if cost < costs[end]:
                    costs[end], starts[end] = cost, start
                if cost > costs[end] + 10 * _BREAK_COST:
                    break
            if not may_join[start]:
                break
    return starts


def _filled(times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    filled = positions.copy()
    for path in filled.swapaxes(0, 1):
        seen = ~np.isnan(path[:, 0])
        known = np.r_[-np.inf, times[seen], np.inf]
        short = ~seen & (np.diff(known)[np.searchsorted(known, times) - 1] < _LONGEST_GAP)
        if short.any():
            path[short] = np.column_stack(
                [np.interp(times[short], times[seen], axis) for axis in path[seen].T]
            )
    return filled


def _stops(distances: np.ndarray, errors: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The frames at which two objects that are near each other stop closing in."""
    before = maximum_filter1d(np.where(distances < _FAR, distances, 0), 7, origin=3, mode="nearest")
    after = minimum_filter1d(distances, 3, origin=-1, mode="nearest")
    stops = near & (before > distances + 4 * errors) & (distances < after + errors)
    frames = np.flatnonzero(stops & ~np.roll(stops, 1) & ~np.roll(stops, 2))
    return frames + (np.append(distances, _FAR)[frames + 1] < distances[frames])


def _meetings(
    positions: np.ndarray, noise: np.ndarray, radii: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Where two objects may have collided. They touch no farther apart than they are ever seen."""
    count = positions.shape[1]
    meetings, reaches = [], np.zeros((count, count))
    for one, other in combinations(range(count), 2):
        distances = np.nan_to_num(np.linalg.norm(positions[:, one] - positions[:, other], axis=1), nan=_FAR)
        # A slip of the tracker, or a soft collision, brings them closer than touching.
        closest = maximum_filter1d(distances, 2).min()
        reach = (
            closest
            if radii is None
            else np.clip(closest, radii[one] + radii[other], 8 * (radii[one] + radii[other]))
        )
        if closest == _FAR:
            continue
        reaches[one, other] = reaches[other, one] = reach
        errors, steps = (
            np.hypot(noise[:, one], noise[:, other]),
            np.abs(np.diff(distances, prepend=distances[0])),
        )
        near = distances < 1.2 * reach + np.where(steps < _FAR / 2, steps, 0)
        frames = _stops(distances, errors, near)
        # Carts that spring apart from rest do the same backwards.
        partings = len(distances) - 1 - _stops(distances[::-1], errors[::-1], near[::-1])
        frames = np.r_[frames, [frame for frame in partings if not (np.abs(frames - frame) < 8).any()]]
        meetings += [(one, other, frame) for frame in frames]
    return np.array(meetings, np.int64).reshape(-1, 3), reaches


def _flights(times: np.ndarray, positions: np.ndarray, weights: np.ndarray, cuts: np.ndarray) -> Spans:
    bends = np.linalg.norm(positions[8:] - 2 * positions[4:-4] + positions[:-8], axis=2) / 16
    bend_sd, flights = 2 * np.nanquantile(np.append(bends, 0), 0.4), []
    for owner in range(weights.shape[1]):
        seen = np.flatnonzero(weights[:, owner] * ~cuts[:, owner])
        may_join = (np.diff(times[seen], prepend=-np.inf) < _LONGEST_GAP) & (
            np.diff(cuts[:, owner].cumsum()[seen], prepend=0) == 0
        )
        starts, end = (
            _cheapest_split(times[seen], positions[seen, owner], weights[seen, owner], may_join, bend_sd),
            len(seen),
        )
        while end:
            if starts[end] >= 0:
                flights.append((owner, seen[starts[end]], seen[end - 1] + 1))
            end = starts[end] if starts[end] >= 0 else end - 1
    return Spans(*np.array(sorted(flights), np.int64).reshape(-1, 3).T)


def split(times: np.ndarray, positions: np.ndarray, noise: np.ndarray, radii: np.ndarray | None) -> Motion:
    """Each flight is a parabola within the noise, and none goes on through a meeting."""
    filled, weights = _filled(times, positions), np.where(np.isnan(positions[..., 0]), 0.0, noise**-2.0)
    meetings, reaches = _meetings(filled, noise, radii)
    cuts, is_smooth = np.zeros((2, *noise.shape), bool)
    flights = _flights(times, filled, weights, cuts)
    for owner, start, end in zip(flights.owners, flights.starts, flights.ends, strict=True):
        is_smooth[start + 2 : end - 2, owner] = True
    # Two that fly smoothly past each other have not met, unless they are seen to touch.
    pairs, frames = meetings[:, :2], meetings[:, 2:]
    is_near = (
        np.zeros(len(meetings), bool)
        if radii is None
        else reaches[pairs[:, 0], pairs[:, 1]] < 1.1 * radii[pairs].sum(axis=1)
    )
    meetings = meetings[(~is_smooth[frames, pairs]).sum(axis=1) + 2 * is_near >= 1 + (radii is not None)]
    cuts[meetings[:, 2:], meetings[:, :2]] = True
    return Motion(times, filled, weights, _flights(times, filled, weights, cuts), meetings, reaches)
