"""The puck laws and summary statistics as plain Numba loops, one theory at a time: the puck baseline.

It is compiled with fast maths, and allocates nothing inside a rollout.
"""

import numpy as np
from numba import njit

from intuphys.pucks.dynamics import Layout
from intuphys.pucks.observers.approximation import REST_SPEED
from intuphys.pucks.theory import ELASTICITY, FORCE_X, FORCE_Y, GLOBAL, PAIR_INDEX, STIFFNESS

FRICTION, PAIRWISE = 3, 6
compiled = njit(fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def touches(x, y, radius, boxes, k):
    return (
        x + radius > boxes[k, 0]
        and x - radius < boxes[k, 2]
        and y + radius > boxes[k, 1]
        and y - radius < boxes[k, 3]
    )


@compiled
def play(path: np.ndarray, laws: np.ndarray, layout: Layout) -> None:
    """Fill `path` (steps + 1, pucks, 4) from its first row."""
    colors, patches, patch_colors, walls, radius, contact, step = layout
    n, log_e, inverse_mass = len(colors), np.log(laws[ELASTICITY]), 1 / laws[colors]
    damping = -2 * np.sqrt(laws[STIFFNESS] * laws[colors]) * log_e / np.hypot(np.pi, log_e)
    state, total, force = np.empty((n, 4)), np.empty((n, 4)), np.empty((n, 2))
    for time in range(1, len(path)):
        for i in range(n):
            for k in range(4):
                state[i, k], total[i, k] = path[time - 1, i, k], 0.0
        for stage in range(4):
            for i in range(n):
                force[i, 0], force[i, 1] = laws[FORCE_X], laws[FORCE_Y]
            for i in range(n):
                for j in range(i + 1, n):
                    dx, dy = state[j, 0] - state[i, 0], state[j, 1] - state[i, 1]
                    distance = np.sqrt(dx * dx + dy * dy)
                    inverse = 1 / distance
                    ux, uy = dx * inverse, dy * inverse
                    strength = laws[PAIRWISE + PAIR_INDEX[colors[i], colors[j]]] if distance >= 8 else 0.0
                    on_i = on_j = strength * inverse * inverse
                    if distance < contact:
                        closing = (state[i, 2] - state[j, 2]) * ux + (state[i, 3] - state[j, 3]) * uy
                        on_i += laws[STIFFNESS] * (distance - contact) - damping[i] * closing
                        on_j += laws[STIFFNESS] * (distance - contact) - damping[j] * closing
                    force[i, 0] += on_i * ux
                    force[i, 1] += on_i * uy
                    force[j, 0] -= on_j * ux
                    force[j, 1] -= on_j * uy
            weight, reach = 2.0 if 0 < stage < 3 else 1.0, step if stage == 2 else step / 2
            for i in range(n):
                friction = 0.0
                for patch in range(len(patches)):
                    if touches(state[i, 0], state[i, 1], radius, patches, patch):
                        friction = laws[FRICTION + patch_colors[patch]]
                        break
                for axis in range(2):
                    velocity = state[i, 2 + axis]
                    acceleration = force[i, axis] * inverse_mass[i] - friction * velocity
                    total[i, axis] += weight * velocity
                    total[i, 2 + axis] += weight * acceleration
                    state[i, axis] = path[time - 1, i, axis] + reach * velocity
                    state[i, 2 + axis] = path[time - 1, i, 2 + axis] + reach * acceleration
        for i in range(n):
            for k in range(4):
                path[time, i, k] = path[time - 1, i, k] + step / 6 * total[i, k]
            for wall in range(len(walls)):
                if touches(path[time, i, 0], path[time, i, 1], radius, walls, wall):
                    for axis in range(2):
                        path[time, i, axis] = path[time - 1, i, axis]
                        if not walls[wall, axis] < path[time, i, axis] < walls[wall, 2 + axis]:
                            path[time, i, 2 + axis] *= -laws[ELASTICITY]
                    break


@compiled
def squared_errors(observed: np.ndarray, laws: np.ndarray, layout: Layout) -> np.ndarray:
    errors, path = np.zeros(len(laws)), observed.copy()
    for theory in range(len(laws)):
        play(path, laws[theory], layout)
        for found, seen in zip(path.ravel(), observed.ravel()):  # noqa: B905
            errors[theory] += (found - seen) ** 2
    return errors


@inlined
def add(totals, question, statistic, amount):
    totals[0, question, statistic] += amount
    totals[1, question, statistic] += 1


@compiled
def statistics(observed: np.ndarray, laws: np.ndarray, layout: Layout) -> np.ndarray:
    """Sums and counts (theories, 2, 13, 4)."""
    colors, patches, patch_colors, _, radius, contact, _ = layout
    found, path = np.zeros((len(laws), 2, 13, 4)), observed.copy()
    for theory in range(len(laws)):
        play(path, laws[theory], layout)
        totals, free = found[theory], np.ones(path.shape[:2], np.bool_)
        for i in range(len(colors)):
            for j in range(i + 1, len(colors)):
                question, first, distance = PAIRWISE + PAIR_INDEX[colors[i], colors[j]], 0.0, 0.0
                for time in range(len(path)):
                    dx, dy = path[time, j, 0] - path[time, i, 0], path[time, j, 1] - path[time, i, 1]
                    distance = np.sqrt(dx * dx + dy * dy)
                    first = distance if time == 0 else first
                    add(totals, question, 0, distance)
                    if distance < contact:
                        free[time, i] = free[time, j] = False
                add(totals, question, 1, distance - first)
        for i in range(len(colors)):
            old_x, old_y = path[0, i, 2], path[0, i, 3]
            old = np.sqrt(old_x * old_x + old_y * old_y)
            for time in range(1, len(path)):
                x, y, vx, vy = path[time, i, 0], path[time, i, 1], path[time, i, 2], path[time, i, 3]
                speed = np.sqrt(vx * vx + vy * vy)
                add(totals, colors[i], 0, speed)
                add(totals, GLOBAL, 0, x)
                add(totals, GLOBAL, 1, y)
                if free[time, i] and not free[time - 1, i]:
                    add(totals, colors[i], 1, speed / (speed + old + 1))
                    add(totals, colors[i], 2, (vx * old_x + vy * old_y) / (speed * old + 1))
                for patch in range(len(patches)):
                    if touches(x, y, radius, patches, patch):
                        add(totals, FRICTION + patch_colors[patch], 1, speed < REST_SPEED)
                        if free[time, i] and free[time - 1, i]:
                            add(totals, FRICTION + patch_colors[patch], 0, old - speed)
                if free[time, i]:
                    old_x, old_y, old = vx, vy, speed
            for axis in range(2):
                add(totals, GLOBAL, 2 + axis, path[-1, i, axis] - path[0, i, axis])
    return found
