"""The summary statistics of a path, for the simulation-based approximation.

A path gives an array (13, 4): up to four statistics for each question. One that is undefined, such
as the turn at collisions of a colour that never collides, is NaN.
"""

import numpy as np

from intuphys.compiled import kernel
from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import Layout, coefficients_of, layout_of, record, to_lanes, touches
from intuphys.pucks.lanes import LANES, load, sqrt, store, where
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FRICTION, GLOBAL, PAIR_INDEX, PAIRWISE, QUESTIONS

MAX_STATISTICS = 4
REST_SPEED = 200.0
_FRICTION, _PAIRWISE, _N_QUESTIONS = FRICTION.start, PAIRWISE.start, len(QUESTIONS)


def statistic_ranges(arena: Arena) -> dict[str, dict[str, tuple[float, float]]]:
    """Each property's statistics, and the range to which each is clipped."""
    (x, y), far = arena.size, 0.875 * float(np.hypot(*arena.size))
    return {
        "mass": {
            "mean speed": (0, 15000),
            "speed ratio at collisions": (0, 1),
            "turn at collisions": (-1, 1),
        },
        "friction": {"speed lost a step": (-200, 300), "time at rest": (0, 1)},
        "pairwise": {"mean distance": (0, far), "change of distance": (-far, far)},
        "global": {"mean x": (0, x), "mean y": (0, y), "change of x": (-x, x), "change of y": (-y, y)},
    }


@kernel(_nrt=False)
def _add(totals, question, statistic, amount, count):  # type: ignore[no-untyped-def]
    store(totals, (0, question, statistic, 0), load(totals, (0, question, statistic, 0)) + amount)
    store(totals, (1, question, statistic, 0), load(totals, (1, question, statistic, 0)) + count)


@kernel(_nrt=False)
def _add_pairs(paths: np.ndarray, layout: Layout, free: np.ndarray, totals: np.ndarray) -> None:
    """Also clears `free` (steps, pucks, lanes) wherever a puck touches another."""
    colors, contact = layout.colors, layout.contact_distance
    for i in range(len(colors)):
        for j in range(i + 1, len(colors)):
            summed = first = distance = load(free, (0, i, 0)) * 0
            for time in range(len(paths)):
                dx = load(paths, (time, j, 0, 0)) - load(paths, (time, i, 0, 0))
                dy = load(paths, (time, j, 1, 0)) - load(paths, (time, i, 1, 0))
                distance = sqrt(dx * dx + dy * dy)
                first = distance if time == 0 else first
                summed = summed + distance
                for puck in (i, j):
                    still_free = where(distance < contact, 0, load(free, (time, puck, 0)))
                    store(free, (time, puck, 0), still_free)
            question = _PAIRWISE + PAIR_INDEX[colors[i], colors[j]]
            _add(totals, question, 0, summed, len(paths))
            _add(totals, question, 1, distance - first, 1)


@kernel(_nrt=False)
def _add_puck(paths: np.ndarray, layout: Layout, puck: int, free: np.ndarray, totals: np.ndarray) -> None:
    colors, patches, patch_colors = layout.colors, layout.patches, layout.patch_colors
    # The velocity as it was when the puck last touched no other.
    before_x, before_y = load(paths, (0, puck, 2, 0)), load(paths, (0, puck, 3, 0))
    before = sqrt(before_x * before_x + before_y * before_y)
    for time in range(1, len(paths)):
        x, y = load(paths, (time, puck, 0, 0)), load(paths, (time, puck, 1, 0))
        vx, vy = load(paths, (time, puck, 2, 0)), load(paths, (time, puck, 3, 0))
        speed = sqrt(vx * vx + vy * vy)
        is_free, was_free = load(free, (time, puck, 0)), load(free, (time - 1, puck, 0))
        released = is_free * (1 - was_free)
        _add(totals, colors[puck], 0, speed, 1)
        _add(totals, colors[puck], 1, released * speed / (speed + before + 1), released)
        turn = (vx * before_x + vy * before_y) / (speed * before + 1)
        _add(totals, colors[puck], 2, released * turn, released)
        _add(totals, GLOBAL, 0, x, 1)
        _add(totals, GLOBAL, 1, y, 1)
        for patch in range(len(patches)):
            on = where(touches(x, y, layout.radius, patches, patch), x * 0 + 1, 0)
            sliding = on * is_free * was_free
            _add(totals, _FRICTION + patch_colors[patch], 0, sliding * (before - speed), sliding)
            _add(totals, _FRICTION + patch_colors[patch], 1, where(speed < REST_SPEED, on, 0), on)
        before_x, before_y = where(is_free > 0, vx, before_x), where(is_free > 0, vy, before_y)
        before = where(is_free > 0, speed, before)
    for axis in range(2):
        change = load(paths, (len(paths) - 1, puck, axis, 0)) - load(paths, (0, puck, axis, 0))
        _add(totals, GLOBAL, 2 + axis, change, 1)


@kernel
def _summarise(paths: np.ndarray, layout: Layout) -> np.ndarray:
    free = np.ones((len(paths), paths.shape[1], LANES), paths.dtype)
    totals = np.zeros((2, _N_QUESTIONS, MAX_STATISTICS, LANES), paths.dtype)
    _add_pairs(paths, layout, free, totals)
    for puck in range(paths.shape[1]):
        _add_puck(paths, layout, puck, free, totals)
    return totals


def _means(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.moveaxis(totals[0] / totals[1], -1, 0)


def observed_statistics(scene: Scene) -> np.ndarray:
    return _means(_summarise(to_lanes(scene.states[None], np.float32), layout_of(scene)))[0]


def simulated_statistics(scene: Scene, laws: np.ndarray) -> np.ndarray:
    """The statistics (count, 13, 4) of the scene's start played under each law vector."""
    layout = layout_of(scene)
    coefficients = coefficients_of(laws, np.float32)
    paths = to_lanes(scene.states[None], np.float32)
    blocks = []
    for lane in range(0, len(laws), LANES):
        record(paths, coefficients[:, lane : lane + LANES].copy(), layout)
        blocks.append(_summarise(paths, layout))
    return _means(np.concatenate(blocks, axis=-1))[: len(laws)]
