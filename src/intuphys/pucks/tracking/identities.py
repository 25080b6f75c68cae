"""Join the sightings of successive frames into one path for each object."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from intuphys.compiled import kernel
from intuphys.pucks.tracking.finding import COVER, LOOK, RADIUS, RGB, SUPPORT

_BLINK = 4  # frames for which an object may go unseen and still be followed
_FORGOTTEN = 15  # frames after which only its appearance says which object has come back
_LEAST_SIGHTINGS = 4
_CLEAR = 0.6
_UNLIKE = 2.0
_UNMATCHED = 1e3


def _appearances(sightings: np.ndarray) -> np.ndarray:
    """Hue, brightness and size, in units by which two sightings of one object may differ."""
    light = sightings[:, RGB].sum(axis=1, keepdims=True) / 3 + 30
    hue = (sightings[:, RGB] + 30) / light
    return np.hstack([hue / 0.2, np.log(light) / 0.3, np.log(sightings[:, RADIUS, None].clip(1)) / 0.12])


@kernel
def _costs(
    sightings: np.ndarray,
    looks: np.ndarray,
    frames: np.ndarray,
    before: np.ndarray,
    ends: np.ndarray,
    new: int,
    count: int,
) -> np.ndarray:
    """Of going on from each trail's end to each of `count` sightings from `new` on, or to none."""
    costs = np.full((len(ends), count + len(ends)), _UNMATCHED)
    for row in range(len(ends)):
        end = start = ends[row]
        for _ in range(3):  # a frame in which it has not moved may be a repeat
            start = before[start] if before[start] >= 0 else start
            vx, vy = sightings[end, 0] - sightings[start, 0], sightings[end, 1] - sightings[start, 1]
            if math.hypot(vx, vy) > 0.3:
                break
        vx, vy = vx * (frames[new] - frames[end]), vy * (frames[new] - frames[end])
        if start != end and before[end] == start:
            vx, vy = vx / (frames[end] - frames[start]), vy / (frames[end] - frames[start])
        for column in range(count):
            one, unlike = new + column, 0.0
            dx, dy, radius = (
                sightings[one, 0] - sightings[end, 0],
                sightings[one, 1] - sightings[end, 1],
                sightings[one, RADIUS],
            )
            # It has flown on, or it may have bounced.
            onward, bounced = math.hypot(dx - vx, dy - vy), math.hypot(dx - 0.3 * vx, dy - 0.3 * vy)
            miss = min((onward / radius) ** 2, (bounced / radius) ** 2 + 0.3)
            for trait in range(looks.shape[1]):
                unlike += (looks[one, trait] - looks[end, trait]) ** 2
            reach = 12.0 if start == end else 4 + 1.5 * math.hypot(vx, vy) / radius
            is_near = miss < reach**2 and unlike < (1.5 * _UNLIKE) ** 2
            costs[row, column] = min(miss + unlike, _UNMATCHED - 1) if is_near else 2 * _UNMATCHED
    return costs


def _trails(sightings: np.ndarray, looks: np.ndarray, frames: np.ndarray) -> list[list[int]]:
    """Unbroken runs of sightings, matched from frame to frame by motion and appearance."""
    before, trails, live = np.full(len(frames), -1), [], list[list[int]]()
    for frame, new, count in np.transpose(np.unique(frames, return_index=True, return_counts=True)).tolist():
        live = [trail for trail in live if frame - frames[trail[-1]] <= _BLINK]
        ends = np.array([trail[-1] for trail in live], np.int64)
        columns = linear_sum_assignment(_costs(sightings, looks, frames, before, ends, new, count))[
            1
        ].tolist()
        for trail, column in zip(live, columns, strict=True):
            if column < count:
                before[new + column] = trail[-1]
                trail.append(new + column)
        born = [[new + column] for column in range(count) if column not in columns]
        live += born
        trails += born
    return trails


def _clear(sightings: np.ndarray) -> np.ndarray:
    """Which sightings show about as much of their look as ever shows."""
    clear = sightings[:, [SUPPORT, COVER]].min(axis=1) > _CLEAR
    for look in np.unique(sightings[clear, LOOK]):
        own = clear & (sightings[:, LOOK] == look)
        clear[own] = sightings[own, SUPPORT] > 0.85 * np.median(sightings[own, SUPPORT])
    return clear


def link(found: Sequence[np.ndarray], decoys: bool = True) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each object, the numbers of the frames that show it and its sightings there.

    If there may be `decoys`, such as fingers, an object must now and then be in clear view.
    An object that comes back is a new one if it cannot be told from another that also left.
    """
    sightings, frames = np.vstack(found), np.repeat(np.arange(len(found)), [len(rows) for rows in found])
    looks = _appearances(sightings)
    clear = _clear(sightings) if decoys else np.ones(len(frames), bool)

    def cost(earlier: np.ndarray, first: int, unlike: float) -> float:
        gap, (previous, last) = frames[first] - frames[earlier[-1]], sightings[earlier[-2:], :2]
        heading = 0.7 * gap * (last - previous) / np.ptp(frames[earlier[-2:]])
        miss = np.linalg.norm(sightings[first, :2] - last - heading) / sightings[first, RADIUS]
        return 4 * unlike**2 + (min(miss, 6) if gap <= _FORGOTTEN else 6)

    objects: list[np.ndarray] = []
    usual: list[np.ndarray] = []
    for trail in map(np.array, _trails(sightings, looks, frames)):
        sure = trail[clear[trail]]
        if len(trail) < min(_LEAST_SIGHTINGS, len(found)) or len(sure) < np.clip(len(trail) / 4, 2, 20):
            continue
        look, known = np.median(looks[sure], axis=0), [one[clear[one]] for one in objects]
        ranked = sorted(
            (cost(earlier, sure[0], unlike), place)
            for place, earlier in enumerate(known)
            if frames[earlier[-1]] < frames[sure[0]] and (unlike := math.dist(look, usual[place])) < _UNLIKE
        )
        best = [place for value, place in ranked if value < ranked[0][0] + 1]
        if best and not any(
            np.isin(frames[known[rival]], frames[known[best[0]]]).any() for rival in best[1:]
        ):
            before = objects[best[0]][frames[objects[best[0]]] < frames[sure[0]]]
            objects[best[0]] = np.r_[before, trail[frames[trail] > frames[before[-1]]]]
        else:
            objects.append(trail)
            usual.append(look)
    return [(frames[one], sightings[one]) for one in objects]
