"""A sigma-point Kalman filter through the true dynamics, which also tracks its own derivatives.

Rollouts are chaotic, so the filter only ever predicts one step ahead of the data. Beside each
prediction error it gives the slope of that error in each law, so that one pass scores the laws
that it ran with and all those near them.

The belief is a mean and a covariance over x, y, vx, vy of every puck. `moments` holds both the
mean (column 0) and its slopes (the other columns), since each linear step treats them alike.
"""

import math

import numpy as np

from intuphys.compiled import kernel
from intuphys.pucks.dynamics import Layout, fly, scratch_for
from intuphys.pucks.lanes import LANES
from intuphys.pucks.theory import ELASTICITY

N_SLOPES = LANES - 1  # every law but the stiffness
_SPREAD = math.sqrt(3.0)  # central differences at this distance match a Gaussian's fourth moment
_MAX_POSITION_SD, _MAX_SPEED_SD = 60.0, 30.0  # pixels, and pixels a step
_SURPRISE_PRIOR = 0.005
_SURPRISE_WIDTH = 9.0  # in variances
_LEAST_WALL_PRIOR = 1e-4

# The least and the greatest x, and then y, of a puck's centre.
Limits = tuple[tuple[float, float], tuple[float, float]]


@kernel(fastmath=True, _nrt=False)
def _factor(covariance: np.ndarray, root: np.ndarray) -> None:
    """Cholesky's lower triangle, kept positive where rounding would break it."""
    for i in range(len(root)):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = math.sqrt(max(rest, 1e-10)) if i == j else rest / root[j, j]


@kernel(fastmath=True, _nrt=False)
def _whiten_slopes(root: np.ndarray, moments: np.ndarray, whitened: np.ndarray) -> None:
    for i in range(len(root)):
        for column in range(LANES):
            whitened[i, column] = moments[i, column]
        for k in range(i):
            for column in range(LANES):
                whitened[i, column] -= root[i, k] * whitened[k, column]
        for column in range(LANES):
            whitened[i, column] /= root[i, i]


@kernel(fastmath=True, _nrt=False)
def _fly_points(
    moments: np.ndarray,
    root: np.ndarray,
    coefficients: np.ndarray,
    layout: Layout,
    points: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fly the mean under the nudged laws (the first lanes), then the sigma points, in place."""
    size = len(root)
    for row in range(size):
        lanes = points[row // 4, row % 4]
        for lane in range(len(lanes)):
            lanes[lane] = moments[row, 0]
        for k in range(row + 1):
            lanes[LANES + k] += _SPREAD * root[row, k]
            lanes[LANES + size + k] -= _SPREAD * root[row, k]
    for first in range(0, points.shape[2], LANES):
        fly(points, coefficients, layout, scratch, first)
        for row in range(size):
            for lane in range(LANES):
                points[row // 4, row % 4, first + lane] = scratch[row // 4, row % 4, lane]


@kernel(fastmath=True, _nrt=False)
def _summarise_points(points: np.ndarray, spread: np.ndarray, bend: np.ndarray, ahead: np.ndarray) -> None:
    """First and second differences along each sigma direction; add the laws' direct effects."""
    size = len(spread)
    for row in range(size):
        lanes = points[row // 4, row % 4]
        shift = 0.0
        for k in range(size):
            plus, minus = lanes[LANES + k], lanes[LANES + size + k]
            spread[row, k] = (plus - minus) / (2 * _SPREAD)
            curve = (plus + minus - 2 * lanes[0]) / (2 * _SPREAD**2)
            bend[row, k] = math.sqrt(_SPREAD**2 - 1) * curve
            shift += curve
        ahead[row, 0] = lanes[0] + shift
        for column in range(1, LANES):
            ahead[row, column] = lanes[column] - lanes[0]


@kernel(inline="always")
def _normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2.0)) if abs(z) < 6 else (1.0 if z > 0 else 0.0)


@kernel(_nrt=False)
def _chance_of_wall(ahead: np.ndarray, spread: np.ndarray, row: int, limits: Limits, wall_sd: float) -> float:
    """The probability that coordinate `row` ends the step in a wall, moving into it."""
    axis = row % 4
    position, speed = ahead[row, 0], ahead[row + 2, 0]
    low, high = limits[axis]
    depth = position - high
    if low - position > depth:
        depth, speed = low - position, -speed
    position_variance, speed_variance = wall_sd**2, 1e-9
    for k in range(len(spread)):
        position_variance += spread[row, k] ** 2
        speed_variance += spread[row + 2, k] ** 2
    inside = _normal_cdf(depth / math.sqrt(position_variance))
    chance = min(inside, _normal_cdf(speed / math.sqrt(speed_variance) + 1.0))
    return min(max(chance, _LEAST_WALL_PRIOR if depth > -3.0 else 0.0), 1 - _LEAST_WALL_PRIOR)


@kernel(_nrt=False)
def _weigh_bounce(
    moments: np.ndarray,
    ahead: np.ndarray,
    spread: np.ndarray,
    base: int,
    seen: np.ndarray,
    noise: float,
    prior: float,
) -> float:
    """The probability of a bounce, which leaves a puck where it was, given where it is seen."""
    if math.isnan(seen[0]):
        return prior
    variance, if_free, if_bounced = noise**2, 0.0, 0.0
    for axis in range(2):
        for k in range(len(spread)):
            variance += spread[base + axis, k] ** 2 / 2
        if_free += (seen[axis] - ahead[base + axis, 0]) ** 2
        if_bounced += (seen[axis] - moments[base + axis, 0]) ** 2
    odds = prior / (1 - prior) * ((20 * variance + if_free) / (20 * variance + if_bounced)) ** 11
    return min(max(odds / (1 + odds), 1e-12), 1 - 1e-12)


@kernel(_nrt=False)
def _meet_walls(
    moments: np.ndarray,
    root: np.ndarray,
    ahead: np.ndarray,
    spread: np.ndarray,
    added: np.ndarray,
    base: int,
    seen: np.ndarray,
    limits: Limits,
    elasticity: float,
    nudge: float,
    noise: float,
    wall_sd: float,
    slack: float,
) -> float:
    """Blend free flight with a bounce off a side wall or an end wall; return the log cost."""
    sideways = _chance_of_wall(ahead, spread, base, limits, wall_sd)
    prior = sideways + (1 - sideways) * _chance_of_wall(ahead, spread, base + 1, limits, wall_sd)
    if prior == 0:
        return 0.0
    bounced = _weigh_bounce(moments, ahead, spread, base, seen, noise, prior)
    for axis in range(2):
        place, speed = base + axis, base + 2 + axis
        turned = bounced * (sideways if axis == 0 else prior - sideways) / prior
        velocity, speed_variance = ahead[speed, 0], 0.0
        added[place] += bounced * (1 - bounced) * (ahead[place, 0] - moments[place, 0]) ** 2
        kept = 1 - turned * (1 + elasticity)
        for k in range(len(spread)):
            speed_variance += spread[speed, k] ** 2
            spread[place, k] += bounced * (root[place, k] - spread[place, k])
            spread[speed, k] *= kept
        added[speed] += turned * (1 - turned) * (1 + elasticity) ** 2 * (velocity**2 + speed_variance)
        added[speed] += turned * (slack * velocity / 2) ** 2
        for column in range(LANES):
            ahead[place, column] += bounced * (moments[place, column] - ahead[place, column])
            ahead[speed, column] *= kept
        ahead[speed, 1 + ELASTICITY] -= turned * velocity * nudge
    return bounced * math.log(bounced / prior) + (1 - bounced) * math.log((1 - bounced) / (1 - prior))


@kernel(fastmath=True, _nrt=False)
def _absorb(
    moments: np.ndarray,
    covariance: np.ndarray,
    row: int,
    value: float,
    noise: float,
    gain: np.ndarray,
    error: np.ndarray,
) -> None:
    """Condition on one coordinate; leave its standardised error and slopes in `error`."""
    size = len(gain)
    scale = 1 / math.sqrt(covariance[row, row] + noise**2)
    for column in range(LANES):
        error[column] = -moments[row, column] * scale
    error[0] += value * scale
    for i in range(size):
        gain[i] = covariance[row, i] * scale
    for i in range(size):
        weight = gain[i]
        for column in range(LANES):
            moments[i, column] += weight * error[column]
        for j in range(size):
            covariance[i, j] -= weight * gain[j]


@kernel(_nrt=False)
def _allow_surprise(
    moments: np.ndarray, covariance: np.ndarray, base: int, seen: np.ndarray, noise: float, time_step: float
) -> tuple[float, float]:
    """The log density of a sighting, and the chance that it is a glitch or a misjudged event.

    A surprise widens the belief about that puck, so that the filter finds it again.
    """
    dx, dy = seen[0] - moments[base, 0], seen[1] - moments[base + 1, 0]
    xx, yy = covariance[base, base] + noise**2, covariance[base + 1, base + 1] + noise**2
    xy = covariance[base, base + 1]
    determinant = max(xx * yy - xy**2, noise**4)
    distance = max(yy * dx**2 - 2 * xy * dx * dy + xx * dy**2, 0.0) / determinant
    usual = (1 - _SURPRISE_PRIOR) * math.exp(-distance / 2)
    unusual = _SURPRISE_PRIOR / _SURPRISE_WIDTH * (1 + distance / (2 * _SURPRISE_WIDTH)) ** -2
    surprise = unusual / (usual + unusual)
    widening = surprise**2 * (dx**2 + dy**2)
    for axis in range(2):
        covariance[base + axis, base + axis] += widening
        covariance[base + 2 + axis, base + 2 + axis] += min(
            widening / time_step**2, (_MAX_SPEED_SD / time_step) ** 2
        )
    return math.log((usual + unusual) / (2 * math.pi * math.sqrt(determinant))), surprise


@kernel(_nrt=False)
def _rein_in(moments: np.ndarray, covariance: np.ndarray, time_step: float) -> None:
    """Keep the belief about a lost puck finite, by forgetting it beyond what an arena allows."""
    for row in range(len(moments)):
        is_position = row % 4 < 2
        limit = _MAX_POSITION_SD if is_position else _MAX_SPEED_SD / time_step
        if not is_position:
            moments[row, 0] = min(max(moments[row, 0], -3 * limit), 3 * limit)
        if not covariance[row, row] <= limit**2:
            for other in range(len(moments)):
                covariance[row, other] = covariance[other, row] = 0.0
            covariance[row, row] = limit**2 / 2
            for column in range(1, LANES):
                moments[row, column] = 0.0


@kernel
def filter_stretch(
    positions: np.ndarray,
    start: np.ndarray,
    start_variance: np.ndarray,
    coefficients: np.ndarray,
    layout: Layout,
    noise: float,
    wall_sd: float,
    slack: float,
    jitter: float,
    drag: float,
    errors: np.ndarray,
    surprises: np.ndarray,
) -> float:
    """The log likelihood of `positions` (steps, pucks, 2), which follow the state `start`.

    Lane 0 of `coefficients` holds the laws, lanes 1 to 15 each nudge one of them, and the rest
    repeat lane 0. Each step may be wrong by `slack` times the change of velocity that it predicts,
    by `jitter` pixels per step squared, and by a friction of `drag`.

    Fills `errors` (steps, pucks, 2, 16) with each
    standardised error and its change under each nudge, and `surprises` (steps, pucks).
    """
    size = len(start)
    moments, ahead = np.zeros((size, LANES)), np.zeros((size, LANES))
    whitened, carried = np.zeros((size, LANES)), np.zeros((size, LANES))
    covariance, bent = np.zeros((size, size)), np.zeros((size, size))
    root, spread, bend = np.zeros((size, size)), np.zeros((size, size)), np.zeros((size, size))
    added, gain = np.zeros(size), np.zeros(size)
    points = np.zeros((size // 4, 4, coefficients.shape[1]))
    scratch = scratch_for(points)
    for row in range(size):
        moments[row, 0], covariance[row, row] = start[row], start_variance[row]
    elasticity = coefficients[ELASTICITY, 0]
    nudge = coefficients[ELASTICITY, 1 + ELASTICITY] - elasticity
    walls, radius, time_step = layout.walls, layout.radius, layout.time_step
    limits = (walls[1, 2] + radius, walls[0, 0] - radius), (walls[2, 3] + radius, walls[3, 1] - radius)
    total = 0.0
    for time in range(len(positions)):
        _factor(covariance, root)
        _whiten_slopes(root, moments, whitened)
        _fly_points(moments, root, coefficients, layout, points, scratch)
        _summarise_points(points, spread, bend, ahead)
        np.dot(spread, whitened, carried)
        for row in range(size):
            for column in range(1, LANES):
                ahead[row, column] += carried[row, column]
        for base in range(0, size, 4):
            change = math.hypot(
                ahead[base + 2, 0] - moments[base + 2, 0], ahead[base + 3, 0] - moments[base + 3, 0]
            )
            for row in range(base, base + 2):
                slowing = drag * time_step * moments[row + 2, 0]
                added[row + 2] = (slack * change) ** 2 + (jitter / time_step) ** 2 + slowing**2
                added[row] = added[row + 2] * time_step**2 / 4
            seen = positions[time, base // 4]
            total -= _meet_walls(
                moments,
                root,
                ahead,
                spread,
                added,
                base,
                seen,
                limits,
                elasticity,
                nudge,
                noise,
                wall_sd,
                slack,
            )
        moments, ahead = ahead, moments
        np.dot(spread, spread.T, covariance)
        np.dot(bend, bend.T, bent)
        for row in range(size):
            for other in range(size):
                covariance[row, other] += bent[row, other]
            covariance[row, row] += added[row]
        for puck in range(size // 4):
            seen = positions[time, puck]
            if not math.isnan(seen[0]):
                density, surprises[time, puck] = _allow_surprise(
                    moments, covariance, 4 * puck, seen, noise, time_step
                )
                total += density
                for axis in range(2):
                    _absorb(
                        moments,
                        covariance,
                        4 * puck + axis,
                        seen[axis],
                        noise,
                        gain,
                        errors[time, puck, axis],
                    )
        _rein_in(moments, covariance, time_step)
    return total
