"""The laws of motion: one RK4 step for many lanes at once, and rollouts made of it.

A lane is one copy of a scene, with its own state and its own laws. Lanes are the last axis of every
array that `step` takes, and their number is a multiple of `LANES`. All arrays of one call share a
precision, float32 or float64.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.pucks.arena import Arena
from intuphys.pucks.lanes import LANES, any_lane, load, sqrt, store, where
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import (
    ELASTICITY,
    FORCE_X,
    FORCE_Y,
    FRICTION,
    MASS,
    MIN_FORCE_DISTANCE,
    N_LAWS,
    N_STEPS,
    PAIR_INDEX,
    PAIRWISE,
    STIFFNESS,
)

# Rows of the coefficients: a law vector, then what is derived from it for each colour.
_FRICTION, _PAIRWISE = FRICTION.start, PAIRWISE.start
_INVERSE_MASS, _DAMPING = N_LAWS, N_LAWS + 3
# Rows of the scratch array after x, y, vx, vy: the force, and RK4's weighted sum of slopes.
_FORCE, _SLOPES, _SCRATCH_ROWS = 4, 6, 10


class Layout(NamedTuple):
    """All of a scene that stays put, as the kernels take it."""

    colors: np.ndarray
    patches: np.ndarray
    patch_colors: np.ndarray
    walls: np.ndarray
    radius: float
    contact_distance: float
    time_step: float

    @classmethod
    def of(cls, arena: Arena, colors: np.ndarray, patches: np.ndarray, patch_colors: np.ndarray) -> "Layout":
        return cls(
            np.array(colors, dtype=np.int64),
            np.array(patches, dtype=np.float64).reshape(-1, 4),
            np.array(patch_colors, dtype=np.int64),
            arena.walls,
            float(arena.radius),
            arena.contact_distance,
            float(arena.time_step),
        )


def layout_of(scene: Scene) -> Layout:
    return Layout.of(scene.arena, scene.colors, scene.patches, scene.patch_colors)


def to_lanes(rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Move the first axis last, and repeat its final entry up to a multiple of `LANES`."""
    index = np.minimum(np.arange(len(rows) + -len(rows) % LANES), len(rows) - 1)
    return np.ascontiguousarray(rows[index].transpose(*range(1, rows.ndim), 0), dtype=dtype)


def coefficients_of(laws: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """What `step` needs, (22, lanes), from one law vector for each lane (count, 16)."""
    masses = laws[:, MASS]
    log_elasticity = np.log(laws[:, ELASTICITY, None])
    critical_damping = 2 * np.sqrt(laws[:, STIFFNESS, None] * masses)
    damping = critical_damping * -log_elasticity / np.sqrt(np.pi**2 + log_elasticity**2)
    return to_lanes(np.concatenate([laws, 1 / masses, damping], axis=1), dtype)


@kernel
def scratch_for(state: np.ndarray) -> np.ndarray:
    return np.empty((len(state), _SCRATCH_ROWS, LANES), state.dtype)


@kernel(inline="always")
def touches(x, y, radius, boxes, index):  # type: ignore[no-untyped-def]
    """Whether a puck's bounding square strictly overlaps `boxes[index]`; for lanes or arrays."""
    across = (x + radius > boxes[index, 0]) & (x - radius < boxes[index, 2])
    return across & (y + radius > boxes[index, 1]) & (y - radius < boxes[index, 3])


@kernel(_nrt=False)
def _add_pair_forces(
    scratch: np.ndarray, coefficients: np.ndarray, colors: np.ndarray, contact_distance: float, lane: int
) -> None:
    for i in range(len(colors)):
        for j in range(i + 1, len(colors)):
            dx = load(scratch, (j, 0, 0)) - load(scratch, (i, 0, 0))
            dy = load(scratch, (j, 1, 0)) - load(scratch, (i, 1, 0))
            distance = sqrt(dx * dx + dy * dy)
            inverse = where(distance > 0, 1 / distance, 0)
            ux, uy = dx * inverse, dy * inverse
            strength = load(coefficients, (_PAIRWISE + PAIR_INDEX[colors[i], colors[j]], lane))
            on_i = on_j = where(distance < MIN_FORCE_DISTANCE, 0, strength * inverse * inverse)
            contact = distance < contact_distance
            if any_lane(contact):
                dvx = load(scratch, (i, 2, 0)) - load(scratch, (j, 2, 0))
                dvy = load(scratch, (i, 3, 0)) - load(scratch, (j, 3, 0))
                closing = dvx * ux + dvy * uy
                spring = load(coefficients, (STIFFNESS, lane)) * (distance - contact_distance)
                # Each puck is damped by its own mass, so collisions do not conserve momentum.
                damping_i = load(coefficients, (_DAMPING + colors[i], lane))
                damping_j = load(coefficients, (_DAMPING + colors[j], lane))
                on_i = on_i + where(contact, spring - damping_i * closing, 0)
                on_j = on_j + where(contact, spring - damping_j * closing, 0)
            store(scratch, (i, _FORCE, 0), load(scratch, (i, _FORCE, 0)) + on_i * ux)
            store(scratch, (i, _FORCE + 1, 0), load(scratch, (i, _FORCE + 1, 0)) + on_i * uy)
            store(scratch, (j, _FORCE, 0), load(scratch, (j, _FORCE, 0)) - on_j * ux)
            store(scratch, (j, _FORCE + 1, 0), load(scratch, (j, _FORCE + 1, 0)) - on_j * uy)


@kernel(_nrt=False)
def fly(state: np.ndarray, coefficients: np.ndarray, layout: Layout, scratch: np.ndarray, lane: int) -> None:
    """Leave in `scratch[:, :4]` the state one RK4 step on, as if there were no walls."""
    colors, patches, patch_colors, _, radius, contact_distance, time_step = layout
    for i in range(len(colors)):
        for row in range(4):
            store(scratch, (i, row, 0), load(state, (i, row, lane)))
    for stage in range(4):
        for i in range(len(colors)):
            store(scratch, (i, _FORCE, 0), load(coefficients, (FORCE_X, lane)))
            store(scratch, (i, _FORCE + 1, 0), load(coefficients, (FORCE_Y, lane)))
        _add_pair_forces(scratch, coefficients, colors, contact_distance, lane)
        reach = time_step if stage == 2 else time_step / 2
        for i in range(len(colors)):
            x, y = load(scratch, (i, 0, 0)), load(scratch, (i, 1, 0))
            friction = x * 0
            for patch in range(len(patches) - 1, -1, -1):
                roughness = load(coefficients, (_FRICTION + patch_colors[patch], lane))
                friction = where(touches(x, y, radius, patches, patch), roughness, friction)
            inverse_mass = load(coefficients, (_INVERSE_MASS + colors[i], lane))
            for axis in range(2):
                velocity = load(scratch, (i, 2 + axis, 0))
                force = load(scratch, (i, _FORCE + axis, 0))
                acceleration = force * inverse_mass - friction * velocity
                for row, slope in ((axis, velocity), (2 + axis, acceleration)):
                    before = load(state, (i, row, lane))
                    if stage == 3:
                        slopes = load(scratch, (i, _SLOPES + row, 0)) + slope
                        store(scratch, (i, row, 0), before + time_step / 6 * slopes)
                        continue
                    store(scratch, (i, row, 0), before + reach * slope)
                    slopes = slope if stage == 0 else load(scratch, (i, _SLOPES + row, 0)) + 2 * slope
                    store(scratch, (i, _SLOPES + row, 0), slopes)


@kernel(_nrt=False)
def bounce(
    state: np.ndarray,
    coefficients: np.ndarray,
    walls: np.ndarray,
    radius: float,
    scratch: np.ndarray,
    lane: int,
) -> None:
    """Move to the state in `scratch`, except that a puck that would enter a wall turns back."""
    rebound = 0 - load(coefficients, (ELASTICITY, lane))
    for i in range(len(state)):
        x, y = load(scratch, (i, 0, 0)), load(scratch, (i, 1, 0))
        for axis in range(2):
            before = load(state, (i, axis, lane))
            position = load(scratch, (i, axis, 0))
            velocity = free_velocity = load(scratch, (i, 2 + axis, 0))
            for wall in range(len(walls) - 1, -1, -1):
                hit = touches(x, y, radius, walls, wall)
                alongside = (before > walls[wall, axis]) & (before < walls[wall, 2 + axis])
                position = where(hit, before, position)
                turned = where(alongside, free_velocity, rebound * free_velocity)
                velocity = where(hit, turned, velocity)
            store(state, (i, axis, lane), position)
            store(state, (i, 2 + axis, lane), velocity)


@kernel(_nrt=False)
def step(state: np.ndarray, coefficients: np.ndarray, layout: Layout, scratch: np.ndarray) -> None:
    """Advance `state` (pucks, 4, lanes) by one step, in place. Callable from other kernels."""
    lanes = state.shape[2]
    if lanes % LANES or coefficients.shape[1] != lanes:
        raise ValueError("state and coefficients need the same lanes, a multiple of LANES")
    if len(layout.colors) != len(state) or len(scratch) < len(state):
        raise ValueError("state, layout and scratch need the same pucks")
    for lane in range(0, lanes, LANES):
        fly(state, coefficients, layout, scratch, lane)
        bounce(state, coefficients, layout.walls, layout.radius, scratch, lane)


@kernel
def record(paths: np.ndarray, coefficients: np.ndarray, layout: Layout) -> None:
    """Fill `paths` (steps + 1, pucks, 4, lanes) from its first row."""
    scratch = scratch_for(paths[0])
    rows = paths.reshape(len(paths), -1, LANES)
    for time in range(1, len(paths)):
        for row in range(rows.shape[1]):
            store(rows, (time, row, 0), load(rows, (time - 1, row, 0)))
        step(paths[time], coefficients, layout, scratch)


def rollouts(scene: Scene, starts: np.ndarray, laws: np.ndarray, n_steps: int) -> np.ndarray:
    """Paths (count, n_steps + 1, pucks, 4) over the scene's patches.

    `starts` is (count, pucks, 4) and `laws` (count, 16); either may leave out the first axis.
    """
    starts, laws = starts.reshape(-1, *starts.shape[-2:]), laws.reshape(-1, N_LAWS)
    (count,) = np.broadcast_shapes(len(starts), len(laws))
    coefficients = coefficients_of(laws)
    paths = np.empty((n_steps + 1, *starts.shape[1:], count + -count % LANES))
    paths[0] = to_lanes(starts) if len(starts) > 1 else starts[0, ..., None]
    if coefficients.shape[1] < count:
        coefficients = coefficients.repeat(paths.shape[-1] // LANES, axis=1)
    record(paths, coefficients, layout_of(scene))
    return paths.transpose(3, 0, 1, 2)[:count]


def simulate(scene: Scene, laws: np.ndarray, n_steps: int = N_STEPS) -> Scene:
    """The scene played from its first state under one law vector."""
    states = np.ascontiguousarray(rollouts(scene, scene.states[0], laws, n_steps)[0])
    return replace(scene, states=states)
