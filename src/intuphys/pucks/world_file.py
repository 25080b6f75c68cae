"""A puck world as a small YAML file: an answer or a number for each law."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from intuphys.errors import InputError
from intuphys.pucks.theory import (
    ANSWERS,
    DEFAULT_ELASTICITY,
    ELASTICITY,
    FORCE_X,
    FORCE_Y,
    FRICTIONS,
    GLOBAL,
    GLOBAL_DIRECTIONS,
    GLOBAL_STRENGTH,
    ITEMS,
    MASSES,
    PAIR_STRENGTH,
    QUESTIONS,
    all_theories,
    laws_of,
)

MAX_BYTES = 100_000
_VALUES = {"mass": MASSES, "friction": FRICTIONS, "pairwise": PAIR_STRENGTH * np.array([-1.0, 0.0, 1.0])}
# Beyond these, a step of RK4 is too long for the forces.
_BOUNDS = {
    "mass": (0.2, 30.0),
    "friction": (0.0, 200.0),
    "pairwise": (-2e10, 2e10),
    "global": (-1e6, 1e6),
    "elasticity": (0.05, 1.0),
}


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, so that `5e9` and `none` mean what they say; refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            key = "".join(str(key_node.value).split()).casefold()
            if key in mapping:
                raise InputError(f"line {key_node.start_mark.line + 1}: {key} is given twice")
            mapping[key] = self.construct_object(value_node, deep=True)
        return mapping


def _number(value: object, name: str, place: str) -> float:
    low, high = _BOUNDS[name]
    try:
        number = float(value) if isinstance(value, str) else math.nan
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        words = f"{', '.join(ANSWERS[name])} or " if name in _VALUES else ""
        shown = repr(value) if isinstance(value, str) else "a list"
        raise InputError(f"{place} is {shown}; use {words}a number from {low:g} to {high:g}")
    return number


def _stated(world: object) -> dict[int, object]:
    """What the file says about each question that it mentions."""
    if not isinstance(world, dict) or not world.keys() <= _BOUNDS.keys():
        unknown = (
            f"{sorted(world.keys() - _BOUNDS.keys())[0]!r} is unknown; " if isinstance(world, dict) else ""
        )
        raise InputError(f"{unknown}a world has the keys {', '.join(_BOUNDS)}")
    stated = {GLOBAL: world["global"]} if "global" in world else {}
    for name in _VALUES:
        items = world.get(name, {})
        if not isinstance(items, dict):
            raise InputError(
                f"{name} needs a value for each item, such as {ITEMS[name][0]}: {ANSWERS[name][0]}"
            )
        for key, value in items.items():
            item = key if key in ITEMS[name] else "-".join(reversed(key.split("-")))
            if item not in ITEMS[name]:
                raise InputError(f"{name} has no item {key!r}; use {', '.join(ITEMS[name])}")
            question = QUESTIONS.index((name, item))
            if question in stated:
                raise InputError(f"{name} of {item} is given twice")
            stated[question] = value
    return stated


def _laws(world: Any, rng: np.random.Generator) -> np.ndarray:
    stated = _stated(world)
    theories, values = all_theories(), {}
    for question, value in stated.items():
        name, item = QUESTIONS[question]
        if isinstance(value, str) and value.strip().casefold() in ANSWERS[name]:
            answer = ANSWERS[name].index(value.strip().casefold())
            agreeing = theories[theories[:, question] == answer]
            theories = agreeing if len(agreeing) else theories
            if question == GLOBAL:
                values[FORCE_X], values[FORCE_Y] = GLOBAL_STRENGTH * GLOBAL_DIRECTIONS[answer]
            else:
                values[question] = _VALUES[name][answer]
        elif question == GLOBAL:
            if not (isinstance(value, list) and len(value) == 2):
                raise InputError(f"global must be one of {', '.join(ANSWERS[name])}, or two numbers [x, y]")
            values[FORCE_X], values[FORCE_Y] = (_number(part, name, name) for part in value)
        else:
            values[question] = _number(value, name, f"{name} of {item}")
    laws = laws_of(theories[rng.integers(len(theories))])
    laws[list(values)] = list(values.values())
    if "elasticity" in world:
        laws[ELASTICITY] = _number(world["elasticity"], "elasticity", "elasticity")
    return laws


def read_world(path: Path, rng: np.random.Generator) -> np.ndarray:
    """The law vector of a world. Laws that the file leaves out are drawn from the theory space."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1000} kB")
    try:
        return _laws(yaml.load(path.read_bytes(), _Loader), rng)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def describe_world(laws: np.ndarray) -> Mapping[str, Any]:
    """The world as `read_world` takes it: the paper's word for each value that has one."""
    world: dict[str, Any] = {name: {} for name in _VALUES}
    for (name, item), value in zip(QUESTIONS[:GLOBAL], laws.tolist(), strict=False):
        world[name][item] = dict(zip(_VALUES[name].tolist(), ANSWERS[name], strict=True)).get(value, value)
    force = laws[FORCE_X : FORCE_Y + 1]
    named = np.flatnonzero((force == GLOBAL_STRENGTH * GLOBAL_DIRECTIONS).all(axis=1))
    world["global"] = ANSWERS["global"][named[0]] if len(named) else force.tolist()
    if laws[ELASTICITY] != DEFAULT_ELASTICITY:
        world["elasticity"] = float(laws[ELASTICITY])
    return world
