"""The puck laws and summary statistics in vectorised NumPy: the baseline of the puck benchmarks.

Theories lie along the last, contiguous axis, and are taken in batches that fit the processor's cache.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from intuphys.pucks import theory as constants
from intuphys.pucks.observers.approximation import REST_SPEED
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FRICTION, GLOBAL, PAIR_INDEX, PAIRWISE

BATCH = 2048


def touches(positions: np.ndarray, box: np.ndarray, radius: float) -> np.ndarray:
    x0, y0, x1, y1 = (box + radius * np.array([-1, -1, 1, 1])).tolist()
    return (positions[0] > x0) & (positions[0] < x1) & (positions[1] > y0) & (positions[1] < y1)


def play(scene: Scene, laws: np.ndarray, dtype: type) -> Iterator[np.ndarray]:
    """The state (4, pucks, theories) after each step."""
    laws, step, walls = np.ascontiguousarray(laws.T, dtype), scene.arena.time_step, scene.arena.walls
    masses, elasticity = laws[scene.colors], constants.DEFAULT_ELASTICITY
    ratio = float(-np.log(elasticity) / np.hypot(np.pi, np.log(elasticity)))
    damping = 2 * ratio * np.sqrt(constants.DEFAULT_STIFFNESS * masses)
    push = laws[constants.FORCE_X : constants.FORCE_Y + 1, None].repeat(len(masses), axis=1)

    def slope(state: np.ndarray) -> np.ndarray:
        force = push.copy()
        for i, j in combinations(range(len(masses)), 2):
            offset = state[:2, j] - state[:2, i]
            distance = np.sqrt(offset[0] ** 2 + offset[1] ** 2)
            strength = laws[PAIRWISE.start + PAIR_INDEX[scene.colors[i], scene.colors[j]]]
            pull = offset * (strength / (distance * distance * distance) * (distance >= 8))
            force[:, i] += pull
            force[:, j] -= pull
            if len(near := np.flatnonzero(distance < scene.arena.contact_distance)):
                unit = offset[:, near] / distance[near]
                closing = ((state[2:, i, near] - state[2:, j, near]) * unit).sum(axis=0)
                spring = constants.DEFAULT_STIFFNESS * (distance[near] - scene.arena.contact_distance)
                force[:, i, near] += (spring - damping[i, near] * closing) * unit
                force[:, j, near] -= (spring - damping[j, near] * closing) * unit
        friction = np.zeros_like(masses)
        for patch, color in zip(scene.patches[::-1], scene.patch_colors[::-1], strict=True):
            friction = np.where(
                touches(state, patch, scene.arena.radius), laws[FRICTION.start + color], friction
            )
        return np.concatenate([state[2:], force / masses - friction * state[2:]])

    state = scene.states[0].T[..., None].repeat(laws.shape[1], axis=-1).astype(dtype)
    for _ in range(len(scene.states) - 1):
        k1 = slope(state)
        k2 = slope(state + step / 2 * k1)
        k3 = slope(state + step / 2 * k2)
        new = state + step / 6 * (k1 + 2 * (k2 + k3) + slope(state + step * k3))
        for wall in walls:
            pucks, lanes = np.nonzero(touches(new, wall, scene.arena.radius))
            before = state[:2, pucks, lanes]
            alongside = (before > wall[:2, None]) & (before < wall[2:, None])
            new[:2, pucks, lanes] = before
            new[2:, pucks, lanes] *= np.where(alongside, 1, -elasticity)
        state = new
        yield state


def squared_errors(scene: Scene, laws: np.ndarray) -> np.ndarray:
    errors = np.zeros(len(laws))
    for start in range(0, len(laws), BATCH):
        states = play(scene, laws[start : start + BATCH], np.float64)
        for state, observed in zip(states, scene.states[1:], strict=True):
            errors[start : start + BATCH] += ((state - observed.T[..., None]) ** 2).sum(axis=(0, 1))
    return errors


def statistics(scene: Scene, laws: np.ndarray) -> np.ndarray:
    """(theories, 13, 4) for one batch."""
    sums, counts = np.zeros((2, 13, 4, len(laws)), np.float32)
    first, second = np.triu_indices(len(scene.colors), 1)
    pairs = PAIRWISE.start + PAIR_INDEX[scene.colors[first], scene.colors[second]]
    of_pair = np.eye(len(scene.colors), dtype=bool)[[first, second]].any(axis=0).T

    def add(questions: np.ndarray, statistic: int, amounts: np.ndarray, weights: np.ndarray) -> None:
        for question, amount, weight in zip(questions, amounts, weights, strict=True):
            sums[question, statistic] += amount
            counts[question, statistic] += weight

    def separations(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances = np.sqrt(((state[:2, first] - state[:2, second]) ** 2).sum(axis=0))
        return distances, np.array(
            [(distances[own] >= scene.arena.contact_distance).all(axis=0) for own in of_pair]
        )

    start = state = scene.states[0].T[..., None].astype(np.float32)
    (first_distances, was_free), before = separations(start), start[2:]
    each_puck, each_pair, everywhere = (
        np.ones(len(scene.colors)),
        np.ones(len(pairs)),
        scene.colors * 0 + GLOBAL,
    )
    add(pairs, 0, first_distances, each_pair)
    for state in play(scene, laws, np.float32):
        distances, free = separations(state)
        speed, speed_before = np.sqrt((state[2:] ** 2).sum(axis=0)), np.sqrt((before**2).sum(axis=0))
        released = free & ~was_free
        add(scene.colors, 0, speed, each_puck)
        add(scene.colors, 1, released * speed / (speed + speed_before + 1), released)
        add(scene.colors, 2, released * (state[2:] * before).sum(0) / (speed * speed_before + 1), released)
        add(pairs, 0, distances, each_pair)
        for axis in range(2):
            add(everywhere, axis, state[axis], each_puck)
        for patch, color in zip(scene.patches, scene.patch_colors, strict=True):
            on, surface = touches(state, patch, scene.arena.radius), scene.colors * 0 + FRICTION.start + color
            add(surface, 0, (sliding := on & free & was_free) * (speed_before - speed), sliding)
            add(surface, 1, on & (speed < REST_SPEED), on)
        before, was_free = np.where(free, state[2:], before), free
    add(pairs, 1, separations(state)[0] - first_distances, each_pair)
    for axis in range(2):
        add(everywhere, 2 + axis, state[axis] - start[axis], each_puck)
    with np.errstate(invalid="ignore"):
        return np.moveaxis(sums / counts, -1, 0)
