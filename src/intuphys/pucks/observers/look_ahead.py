"""A noisy look one frame ahead: how well each theory predicts the bending and slowing that is seen."""

import numpy as np

from intuphys.pucks.dynamics import rollouts
from intuphys.pucks.laws import (
    DEFAULT_ELASTICITY,
    DEFAULT_STIFFNESS,
    ELASTICITY,
    FORCE_Y,
    MASSES,
    N_LAWS,
    STIFFNESS,
    laws_of,
)
from intuphys.pucks.observers.viewing import View
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FRICTION, MASS, RANKINGS, all_theories

# Over one frame of free flight, acceleration is linear in each friction and force.
_LINEAR = slice(FRICTION.start, FORCE_Y + 1)


def look_ahead_errors(view: View) -> np.ndarray:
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
