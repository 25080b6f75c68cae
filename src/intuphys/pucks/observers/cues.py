"""What a viewer can tell from a video's frames, and the cues from which the bounded observer may choose.

A cue is an array (items, answers): how much it speaks for each answer about each colour or pair.
Lengths are pixels and time is frames. The constants are round numbers on the scale of the scene,
and none is fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import rollouts, touches
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import (
    ANSWERS,
    COLOR_PAIRS,
    DEFAULT_ELASTICITY,
    DEFAULT_STIFFNESS,
    ELASTICITY,
    FORCE_Y,
    FRICTION,
    GLOBAL_DIRECTIONS,
    ITEMS,
    MASS,
    MASSES,
    N_LAWS,
    OPTIONS,
    PAIR_INDEX,
    PATCH_COLORS,
    PROPERTIES,
    PUCK_COLORS,
    RANKINGS,
    STIFFNESS,
    all_theories,
    laws_of,
    posterior_marginals,
)


@dataclass(frozen=True, eq=False)
class Viewing:
    """Every array over time covers the same frames: those with a frame before and after."""

    arena: Arena
    colors: np.ndarray
    patches: np.ndarray
    patch_colors: np.ndarray
    positions: np.ndarray  # (frames, pucks, 2)
    arriving: np.ndarray  # (frames, pucks, 2) the move into each frame
    leaving: np.ndarray  # (frames, pucks, 2) the move out of it
    distances: np.ndarray  # (frames, pucks, pucks), infinite from a puck to itself
    free: np.ndarray  # (frames, pucks) touching neither puck nor wall, then or a frame either side
    on_surface: np.ndarray  # (surface colours, frames, pucks)

    @classmethod
    def of(cls, scene: Scene) -> "Viewing":
        # The videos leave out the first and last states, and nobody is shown velocities.
        shown = scene.states[1:-1, :, :2]
        moves = np.diff(shown, axis=0)
        distances = np.linalg.norm(shown[:, :, None] - shown[:, None], axis=-1)
        distances[:, np.eye(len(scene.colors), dtype=bool)] = np.inf
        apart = distances.min(axis=-1) >= scene.arena.contact_distance
        # A puck that meets a wall stands still for a frame.
        moving = abs(moves).sum(axis=-1) > 0
        free = apart[:-2] & apart[1:-1] & apart[2:] & moving[:-1] & moving[1:]
        positions = shown[1:-1]
        on_surface = np.zeros((len(PATCH_COLORS), *free.shape), dtype=bool)
        for patch, color in enumerate(scene.patch_colors):
            on_surface[color] |= touches.py_func(
                positions[..., 0], positions[..., 1], scene.arena.radius, scene.patches, patch
            )
        layout = (scene.arena, scene.colors, scene.patches, scene.patch_colors)
        return cls(*layout, positions, moves[:-1], moves[1:], distances[1:-1], free, on_surface)

    @property
    def speeds(self) -> np.ndarray:
        return (np.linalg.norm(self.arriving, axis=-1) + np.linalg.norm(self.leaving, axis=-1)) / 2

    @property
    def accelerations(self) -> np.ndarray:
        return self.leaving - self.arriving

    def remembered(self, values: np.ndarray) -> np.ndarray:
        """The mean over frames, with weights that rise steadily towards the end."""
        return np.average(values, axis=0, weights=np.arange(1, len(values) + 1))


# Over one frame of free flight, acceleration is linear in each friction and force.
_LINEAR = slice(FRICTION.start, FORCE_Y + 1)


def look_ahead_errors(view: Viewing) -> np.ndarray:
    """For each of `all_theories()`, the summed squared error of the accelerations that it predicts.

    An error counts relative to the puck's speed, as in Weber's law. Collisions are left out.
    """
    states = np.concatenate(
        [view.positions, (view.arriving + view.leaving) / (2 * view.arena.time_step)], axis=-1
    )
    scene = Scene("", view.colors, view.patches, view.patch_colors, states, view.arena)
    strengths = laws_of(all_theories()[: len(all_theories()) // len(RANKINGS)])[:, _LINEAR]
    units = strengths.max(axis=0)
    amounts = strengths / units
    # No law at all, and then each law alone.
    probes = np.zeros((1 + len(units), N_LAWS))
    probes[1:, _LINEAR] = np.diag(units)
    probes[:, [ELASTICITY, STIFFNESS]] = DEFAULT_ELASTICITY, DEFAULT_STIFFNESS
    errors = []
    for masses in MASSES[RANKINGS]:
        probes[:, MASS] = masses
        ahead = np.array([rollouts(scene, states, probe, 1)[:, 1] for probe in probes])
        no_wall = (ahead[..., :2] != states[..., :2]).any(axis=-1).all(axis=0)
        no_contact = (ahead[0, ..., 2:] == states[..., 2:]).all(axis=-1)
        weights = ((view.free & no_wall & no_contact) / (view.speeds + 1))[..., None]
        effects = ((ahead[1:, ..., 2:] - ahead[0, ..., 2:]) * view.arena.time_step * weights).reshape(
            len(units), -1
        )
        seen = (view.accelerations * weights).ravel()
        predicted_squared = (amounts @ (effects @ effects.T) * amounts).sum(axis=1)
        errors.append(predicted_squared - 2 * amounts @ (effects @ seen) + seen @ seen)
    return np.concatenate(errors)


Cues = dict[str, np.ndarray]

BIAS = "bias to"
LOOK_AHEAD_NOISES = (0.1, 0.3, 1.0)
CREEP = 0.3  # A speed that looks like rest.
TYPICAL_SPEED = 3.0
LONGEST_COLLISION = 10
FIRST, MIDDLE, LAST = np.eye(3)
RISING = LAST - FIRST


def _ratio(total: np.ndarray, count: np.ndarray, doubt: float) -> np.ndarray:
    """A mean that fades to 0 when it rests on few observations."""
    return total / (count + doubt)


def _log_speed(speed: np.ndarray) -> np.ndarray:
    return np.log((speed + CREEP) / TYPICAL_SPEED)


def _membership(labels: np.ndarray, count: int) -> np.ndarray:
    """A matrix that averages values by their labels."""
    member = labels == np.arange(count)[:, None]
    return member / np.maximum(member.sum(axis=1, keepdims=True), 1)


def _collisions(view: Viewing) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """Each brief contact, from both sides: the two pucks, and all moves just before and just after."""
    changes = np.diff((view.distances < view.arena.contact_distance).astype(int), axis=0)
    for frame, puck, other in np.argwhere(changes == 1):
        partings = np.flatnonzero(changes[frame : frame + LONGEST_COLLISION, puck, other] == -1)
        if len(partings):
            yield puck, other, view.arriving[frame], view.leaving[frame + partings[0] + 1]


def mass_cues(view: Viewing) -> Cues:
    by_color = _membership(view.colors, len(PUCK_COLORS))
    force, recoil, turn = np.zeros((3, len(view.colors)))
    for puck, other, before, after in _collisions(view):
        if view.colors[puck] != view.colors[other]:
            jolts = np.linalg.norm(after - before, axis=-1)[[puck, other]]
            lengths = np.linalg.norm(before, axis=-1) * np.linalg.norm(after, axis=-1)
            straightness = (before * after).sum(axis=-1) / (lengths + 1e-9)
            salience = np.tanh(jolts.sum() / 4)
            force[puck] += salience
            recoil[puck] += salience * (jolts[0] - jolts[1]) / (jolts.sum() + 1e-9)
            turn[puck] += salience * (straightness[other] - straightness[puck])
    speed = _log_speed(view.speeds.mean(axis=0))
    cues = {
        "speed": by_color @ speed,
        "speed against the other pucks": by_color @ (speed - speed.mean()),
        "top speed": by_color @ _log_speed(np.percentile(view.speeds, 95, axis=0)),
        "time at rest": by_color @ (view.speeds < CREEP).mean(axis=0),
        "time in contact": by_color
        @ (view.distances.min(axis=-1) < view.arena.contact_distance).mean(axis=0),
        "recoils more than what it hits": _ratio(by_color @ recoil, by_color @ force, 1),
        "turns more than what it hits": _ratio(by_color @ turn, by_color @ force, 1),
        **{f"is {color}": np.eye(3)[index] for index, color in enumerate(PUCK_COLORS)},
    }
    return {name: np.outer(values, RISING) for name, values in cues.items()}


def friction_cues(view: Viewing) -> Cues:
    on, speeds = view.on_surface, view.speeds
    frames = on.sum(axis=(1, 2))
    speed = _log_speed(_ratio((on * speeds).sum(axis=(1, 2)) + 10 * speeds.mean(), frames, 10))
    before, after = np.linalg.norm([view.arriving, view.leaving], axis=-1)
    slowing = np.clip((before - after) / (before + CREEP) / 0.03, -1, 1)
    sliding = on & view.free
    cues = {
        "speed on it": speed,
        "speed on it against the whole scene": speed - _log_speed(speeds.mean()),
        "speed on it against the other patch": speed
        - (speed[view.patch_colors].mean() if len(view.patches) else 0),
        "pucks slow on it": _ratio((sliding * slowing).sum(axis=(1, 2)), sliding.sum(axis=(1, 2)), 20),
        "pucks rest on it": np.sqrt((on & (speeds < CREEP)).mean(axis=(1, 2))),
        "time on it": np.sqrt(on.mean(axis=(1, 2))),
        "is touched at all": np.tanh(frames / 20),
        **{f"is {color}": np.eye(3)[index] for index, color in enumerate(PATCH_COLORS)},
    }
    return {name: np.outer(values, RISING) for name, values in cues.items()}


def pairwise_cues(view: Viewing) -> Cues:
    contact = view.arena.contact_distance
    near = 2 * contact
    first, second = np.triu_indices(len(view.colors), 1)
    by_pair = _membership(PAIR_INDEX[view.colors[first], view.colors[second]], len(COLOR_PAIRS))
    distances = view.distances[:, first, second]
    nearness = np.minimum(contact / distances, 1) ** 2
    free = view.free[:, first] & view.free[:, second]
    passing = free & (distances < near)
    towards = (view.positions[:, second] - view.positions[:, first]) / distances[..., None]
    pull = np.tanh(((view.accelerations[:, first] - view.accelerations[:, second]) * towards).sum(-1) / 0.3)
    bending = np.tanh(np.linalg.norm(view.accelerations, axis=-1) / 0.15)
    bending = (bending[:, first] + bending[:, second]) / 2

    def mean_while(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return _ratio(by_pair @ (values * weights).sum(axis=0), by_pair @ weights.sum(axis=0), 10)

    felt = mean_while(pull, nearness * free)
    straight = by_pair @ (free * (1 - bending)).mean(axis=0)
    return {
        "stay together": np.outer(by_pair @ view.remembered(nearness), LAST),
        "stay apart": np.outer(np.log1p(by_pair @ view.remembered(distances) / near), FIRST),
        "never meet": np.outer(by_pair @ (distances.min(axis=0) > contact), FIRST),
        "same colour": np.outer([a == b for a, b in COLOR_PAIRS], LAST),
        "pull on each other": np.outer(felt, RISING),
        "paths bend, most of all in passing": np.outer(
            mean_while(bending, passing) + abs(felt) - straight, -MIDDLE
        ),
        "the scene is lively": np.outer(np.full(len(COLOR_PAIRS), _log_speed(view.speeds.mean())), MIDDLE),
    }


def global_cues(view: Viewing) -> Cues:
    none = np.eye(len(GLOBAL_DIRECTIONS))[0]
    # For each direction, 0 in the middle of the arena and 1 at the wall.
    centre = view.arena.centre
    sides = (view.positions - centre) / (centre - view.arena.lowest) @ GLOBAL_DIRECTIONS.T
    lag = min(20, len(sides) - 1)
    moves = (view.positions[lag:] - view.positions[:-lag]) @ GLOBAL_DIRECTIONS.T
    shift = (sides[-40:].mean(axis=(0, 1)) - sides[:20].mean(axis=(0, 1))).clip(0)
    together = np.sqrt(np.tanh(moves.min(axis=1).clip(0) / 20).mean(axis=0))
    straight = view.free & (np.linalg.norm(view.accelerations, axis=-1) < 0.01) & (view.speeds > 1)
    cues = {
        "pucks gather on that side": view.remembered(sides).mean(axis=0),
        "pucks drift that way together": (shift + together) / 2,
        "every puck keeps to that side": view.remembered(sides).min(axis=0).clip(0),
        "pucks fly straight and apart": none * (straight.mean() + view.free.mean()),
    }
    return {name: values[None] for name, values in cues.items()}


def biases(name: str) -> Cues:
    """A property's response biases: towards no global force, or else towards either end of its scale."""
    answers, items = ANSWERS[name], np.ones(len(ITEMS[name]))
    favoured = answers[:1] if name == "global" else answers[::2]
    return {f"{BIAS} {one}": np.outer(items, np.equal(answers, one)) for one in favoured}


def by_property(values: np.ndarray) -> dict[str, np.ndarray]:
    """41 values, one for each answer, as a cue for each property."""
    return {
        name: values[[option[0] == name for option in OPTIONS]].reshape(len(ITEMS[name]), -1)
        for name in PROPERTIES
    }


def all_cues(view: Viewing) -> dict[str, Cues]:
    """The candidates for each property. Its biases come first."""
    errors = look_ahead_errors(view)
    makers = {"mass": mass_cues, "friction": friction_cues, "pairwise": pairwise_cues, "global": global_cues}
    cues = {name: biases(name) | make(view) for name, make in makers.items()}
    for noise in LOOK_AHEAD_NOISES:
        for name, belief in by_property(posterior_marginals(errors / (-2 * noise**2))).items():
            cues[name][f"look-ahead, noise {noise}"] = belief
    return cues


def answer_shares(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shares from cues (..., questions, answers, cues) and weights (..., cues)."""
    return softmax((cues @ weights[..., None, :, None])[..., 0], axis=-1)
