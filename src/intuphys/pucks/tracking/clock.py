"""When each frame was really taken, judging by how the objects in it have moved."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from intuphys.compiled import kernel

_LONGEST_REPEAT = 8  # frames
# The steps that a frame may span, a price for each, and the most of the unevenness that they may leave.
# The first is a recorder that drops frames, and the others are simulations filmed at another rate.
_CADENCES = [((1, 2, 3, 4), (0, 1.5, 2.5, 3.5), 1.0), *(((n, n + 1), (0, 0), 0.6) for n in (1, 2, 3, 4))]


def distinct_frames(positions: np.ndarray, clear_step: float) -> np.ndarray:
    """The frames that are left without those that only repeat the one before.

    In a repeat all stands still, between jolts. Where all moves less than `clear_step`, repeats cannot
    be seen, and are taken to be as frequent as elsewhere.
    """
    moves = np.diff(positions, axis=0, prepend=np.nan)
    steps = np.fmax.reduce(np.linalg.norm(moves, axis=2), axis=1)
    is_still = steps < np.maximum(0.25 * clear_step, 0.02 * maximum_filter1d(np.nan_to_num(steps), 3))
    advances, is_held = np.where(steps > clear_step, 1.0, np.nan), np.zeros(len(steps), bool)
    for start, end in np.flatnonzero(np.diff(is_still, prepend=False, append=False)).reshape(-1, 2):
        beside = [frame for frame in (start - 1, end) if 0 < frame < len(steps)]
        if not beside or not (steps[beside] > clear_step).all():
            continue
        if len(beside) == 1 or end - start > _LONGEST_REPEAT:  # a player holds a frame while it waits
            is_held[start:end] = (steps[beside] > 2 * clear_step).all()
        elif np.nan_to_num(moves[start - 1] * moves[end]).sum(axis=1).max() > clear_step**2 / 2:
            advances[start:end] = 0  # something clearly goes on its way, so it is no bounce
    usual = np.nanmean(np.append(advances, 1))
    advances = np.where(is_held, 0, np.nan_to_num(advances, nan=usual if usual < 0.97 else 1))
    advances[np.isnan(steps)] = 1
    kept = np.unique(np.floor(advances.cumsum() + 1e-9), return_index=True)[1]
    if len(kept) > 1 and is_held[1]:  # its last showing is the one that is in step with the others
        kept[0] = max(0, kept[1] - round(np.median(np.diff(kept))))
    return kept


def jerks(times: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over each four frames: third differences that keep the size of noise, velocities, and weights."""
    windows = sliding_window_view(times, 4)
    weights = 1 / (windows[:, :, None] - windows[:, None, :] + np.eye(4)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    velocities = ((positions[3:] - positions[:-3]).T / (times[3:] - times[:-3])).T
    return (
        np.einsum("wk,w...k->w...", weights, sliding_window_view(positions, 4, axis=0)),
        velocities,
        weights,
    )


def _unevenness(moves: np.ndarray, ratios: np.ndarray, noise: float) -> np.ndarray:
    """(moves - 1, ratios): how badly each move follows the one before, were its interval `ratios` as long."""
    roots = np.sqrt(ratios)[..., None, None]
    before, after = moves[:-1, None] * roots, moves[1:, None] / roots
    usual = noise**2 + 0.04**2 * np.abs(moves[:-1] * moves[1:]).sum(axis=2)[:, None]
    return np.nansum(np.log1p((np.square(after - before).sum(axis=3) / usual).clip(max=40)), axis=2)


@kernel
def _cheapest_path(costs: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm, for the costs (steps, from, to)."""
    totals, came_from = np.zeros((len(costs) + 1, costs.shape[1])), np.zeros(costs.shape[:2], np.int64)
    path = np.zeros(len(totals), np.int64)
    for step in range(len(costs)):
        for state in range(costs.shape[1]):
            totals[step + 1, state] = np.inf
            for before in range(costs.shape[1]):
                total = totals[step, before] + costs[step, before, state]
                if total < totals[step + 1, state]:
                    totals[step + 1, state], came_from[step, state] = total, before
    path[-1] = totals[-1].argmin()
    for step in range(len(costs) - 1, -1, -1):
        path[step] = came_from[step, path[step + 1]]
    return path


def _intervals(stated: np.ndarray, moves: np.ndarray, clear_step: float) -> np.ndarray:
    """The smoothest of the stated intervals, even ones, and ones that span steps of a faster clock."""

    def cost(intervals: np.ndarray, noise: float) -> float:
        return _unevenness(moves, (intervals[1:] / intervals[:-1])[:, None], noise).sum()

    lengths, least = np.linalg.norm(moves, axis=2), 0.15 * clear_step
    changes = np.linalg.norm(np.diff(moves, axis=0), axis=2)[lengths[1:] > 4 * least]
    if np.isnan(changes).all():
        return stated
    # Changes of speed are mostly noise if few frames are dropped, but not under another cadence.
    rough = max(least, 2.5 * np.nanquantile(changes, 0.3))
    plain = min(
        [stated, stated.round().clip(1), np.ones_like(stated)],
        key=lambda one: cost(one, rough) - 2 * (one is stated),
    )
    best, lowest, is_telling = plain, np.inf, (lengths > 4 * least).any(axis=1)
    for counts, prices, gain in _CADENCES:
        ratios, noise = np.divide.outer(counts, counts).T, least if gain < 1 else rough
        costs = _unevenness(moves, ratios.reshape(1, -1), noise).reshape(-1, *ratios.shape) + prices
        intervals = np.array(counts, float)[_cheapest_path(costs)]
        intervals[~is_telling] = intervals[is_telling].mean() if gain < 1 else np.median(intervals)
        if cost(intervals, noise) + 4 < gain * cost(plain, noise) and cost(intervals, least) < 0.95 * lowest:
            best, lowest = intervals, cost(intervals, least)
    return best


def _without_jitter(times: np.ndarray, positions: np.ndarray, clear_step: float) -> tuple[np.ndarray, float]:
    """Shift the frames in which all objects are a little early or late, and say what error is left."""
    errors, velocities, weights = map(np.nan_to_num, jerks(times, positions))
    squares = np.square(velocities).sum(axis=2) * errors.any(axis=2)
    along = (errors * velocities).sum(axis=2)
    fastest = np.argsort(-squares, axis=1)[:, :2]
    fast = np.take_along_axis(squares, fastest, 1).min(axis=1) > (clear_step / 2) ** 2
    lags = np.take_along_axis(along / (squares + 1e-300), fastest, 1)[fast]
    if (
        lags.shape[1] < 2
        or np.sum(np.sign(lags.prod(axis=1))) < 0.25 * len(lags) + 3 * np.sqrt(len(lags)) + 1
    ):
        return times, 0.0
    spread, shifts = min(1.5 * np.median(np.abs(lags)), 0.4), np.zeros(len(times))
    for _ in range(8):
        lag = (weights * sliding_window_view(shifts, 4)).sum(axis=1)
        misses = np.square(errors - lag[:, None, None] * velocities).sum(axis=2)
        noise = np.median(misses[fast][squares[fast] > 0]) + 1e-5 * squares
        trust = 2 / (noise * (1 + misses / (8 * noise)) ** 2) * (squares > 0)
        bands, pull = np.zeros((4, len(times))), np.zeros(len(times))
        bands[0] = spread**-2
        for first in range(4):
            rows = slice(first, first + len(weights))
            pull[rows] += weights[:, first] * (trust * along).sum(axis=1)
            for second in range(first, 4):
                bands[second - first, rows] += (
                    weights[:, first] * weights[:, second] * (trust * squares).sum(axis=1)
                )
        shifts = solveh_banded(bands, pull, lower=True)
    room = 0.45 * np.minimum(np.diff(times, prepend=-np.inf), np.diff(times, append=np.inf))
    return times + shifts.clip(-room, room), 0.3 * shifts.std()


def true_times(stated: np.ndarray, positions: np.ndarray, clear_step: float) -> tuple[np.ndarray, float]:
    """The times at which the paths are smoothest, at the stated pace, and their error in frames."""
    if len(stated) < 10:
        return stated, 0.0
    given = np.diff(stated)
    ticks = given / np.median(given)
    intervals = _intervals(ticks, np.diff(positions, axis=0), clear_step)
    times, error = _without_jitter(np.r_[0, intervals.cumsum()] / np.median(intervals), positions, clear_step)
    is_running = ticks <= _LONGEST_REPEAT
    return stated[0] + times * given[is_running].sum() / np.diff(times)[is_running].sum(), error
