"""Actions of the tower environment, built from physical units. The space itself runs from -1 to 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from intuphys.errors import InputError
from intuphys.towers.world.scene import MOST_BLOCKS

Action = dict[str, Any]

WAIT, PUSH, PLACE = range(3)
# What 1 stands for in each continuous part of an action, and how many numbers the part has.
SCALES = {"impulse": 8.0, "point": 0.5, "position": 4.0, "yaw": np.pi}
_LENGTHS = {"impulse": 3, "point": 3, "position": 2, "yaw": 1}


def action_space(most_blocks: int) -> spaces.Dict:
    continuous = {name: spaces.Box(-1, 1, (length,)) for name, length in _LENGTHS.items()}
    return spaces.Dict(
        {"kind": spaces.Discrete(3), "block": spaces.Discrete(most_blocks, start=1), **continuous}
    )


def wait() -> Action:
    """Let time pass."""
    return _action(WAIT)


def push(block: int, impulse: Sequence[float], point: Sequence[float] = (0, 0, 0)) -> Action:
    """Give a block (1 is the lowest) an impulse, at an offset from its centre, in world axes."""
    return _action(PUSH, block, impulse=impulse, point=point)


def place(x: float, y: float, yaw: float = 0) -> Action:
    """Set a new cube down on whatever is at (x, y), turned by `yaw` radians."""
    return _action(PLACE, position=(x, y), yaw=[(yaw + np.pi) % (2 * np.pi) - np.pi])


def checked(action: Action) -> Action:
    """Return a copy of an action, or say what is wrong with it."""
    if not isinstance(action, dict) or action.keys() != {"kind", "block", *SCALES}:
        raise InputError("An action comes from wait(), push(), place() or action_space.sample().")
    if action["kind"] not in (WAIT, PUSH, PLACE):
        raise InputError(f"An action's kind is 0 (wait), 1 (push) or 2 (place), not {action['kind']}.")
    if action["block"] not in range(1, MOST_BLOCKS + 1):
        raise InputError(f"Blocks are numbered from 1 to {MOST_BLOCKS}, not {action['block']}.")
    copy: Action = {"kind": int(action["kind"]), "block": int(action["block"])}
    for name, length in _LENGTHS.items():
        copy[name] = np.array(action[name], np.float32)
        if copy[name].shape != (length,) or not all(-1 <= value <= 1 for value in copy[name].tolist()):
            raise InputError(
                f"An action's {name} needs {length} numbers within ±{SCALES[name]:g} (±1 in the action "
                f"space), not {(copy[name] * SCALES[name]).tolist()}."
            )
    return copy


def _action(kind: int, block: int = 1, **given: Sequence[float]) -> Action:
    parts = {
        name: np.divide(given.get(name, [0] * length), SCALES[name]) for name, length in _LENGTHS.items()
    }
    return checked({"kind": kind, "block": block, **parts})
