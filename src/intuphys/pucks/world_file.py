"""A puck world as a small YAML file: an answer or a number for each law, and how its scenes begin."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from intuphys.errors import InputError
from intuphys.pucks.scenarios import Scenario
from intuphys.pucks.theory import (
    ANSWERS,
    DEFAULT_ELASTICITY,
    ELASTICITY,
    FORCE_X,
    FORCE_Y,
    GLOBAL,
    GLOBAL_DIRECTIONS,
    GLOBAL_STRENGTH,
    ITEMS,
    PATCH_COLORS,
    PUCK_COLORS,
    QUESTIONS,
    UNKNOWN,
    VALUES,
    all_theories,
    laws_of,
    theory_of,
)
from intuphys.pucks.tracks import MAX_PATCHES, MAX_PUCKS

MAX_BYTES = 100_000
_MAX_SCENES = 1000
# Beyond these, a step of RK4 is too long for the forces.
_BOUNDS = {
    "mass": (0.2, 30.0),
    "friction": (0.0, 200.0),
    "pairwise": (-2e10, 2e10),
    "global": (-1e6, 1e6),
    "elasticity": (0.05, 1.0),
}
_FASTEST = 20  # pixels a step


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, so that `5e9` and `none` mean what they say; refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            key = "".join(str(key_node.value).split()).casefold().replace("colour", "color")
            if key in mapping:
                raise InputError(f"line {key_node.start_mark.line + 1}: {key} is given twice")
            mapping[key] = self.construct_object(value_node, deep=True)
        return mapping


def _number(value: object, place: str, low: float, high: float, words: Sequence[str] = ()) -> float:
    try:
        number = float(value) if isinstance(value, str) else math.nan
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        shown, choices = repr(value) if isinstance(value, str) else "a list", ", ".join(words)
        raise InputError(
            f"{place} is {shown}; use {choices and f'{choices} or '}a number from {low:g} to {high:g}"
        )
    return number


def _with_keys(entry: object, place: str, keys: Sequence[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"{place} has the keys {', '.join(keys)}")
    for key in entry.keys() - keys:
        raise InputError(f"{key!r} is unknown; {place} has the keys {', '.join(keys)}")
    return entry


def _listed(entries: object, place: str, least: int, most: int) -> list[Any]:
    if not (isinstance(entries, list) and least <= len(entries) <= most):
        raise InputError(f"{place} must be a list of {least} to {most:,}")
    return entries


def _row(entry: object, place: str, colors: Sequence[str], bounds: Mapping[str, Any]) -> list[float]:
    """A puck's or a patch's colour and then its numbers, with NaN for what is left out."""
    given = _with_keys(entry, place, ["color", *bounds])
    color = str(given.get("color")).casefold()
    if "color" in given and color not in colors:
        raise InputError(f"the color of {place} is {given['color']!r}; use {', '.join(colors)}")
    row = [colors.index(color) if "color" in given else math.nan]
    for key, (lows, highs) in bounds.items():
        if key not in given:
            row += [math.nan] * len(lows)
        elif isinstance(given[key], list) and len(given[key]) == len(lows):
            limits = zip(given[key], cycle("xy"), lows, highs)
            row += [_number(value, f"{axis} in the {key} of {place}", *ends) for value, axis, *ends in limits]
        else:
            raise InputError(
                f"the {key} of {place} must be {'[x, y]' if len(lows) == 2 else '[x0, y0, x1, y1]'}"
            )
    return row


def _scenario(entry: object, place: str, usual: Scenario) -> Scenario:
    given, arena = _with_keys(entry, place, ["pucks", "patches"]), usual.arena
    fastest, far = np.full(2, _FASTEST / arena.time_step), np.tile(arena.size, 2)
    starts = {"position": (arena.lowest, arena.highest), "velocity": (-fastest, fastest)}
    fixed: dict[str, Any] = {}
    for key, one, counts, colors, bounds in (
        ("pucks", "puck", (1, MAX_PUCKS), PUCK_COLORS, starts),
        ("patches", "patch", (0, MAX_PATCHES), PATCH_COLORS, {"corners": (-far, 2 * far)}),
    ):
        if key in given:
            entries = enumerate(_listed(given[key], f"the {key} of {place}", *counts), start=1)
            rows = [_row(each, f"{one} {number} of {place}", colors, bounds) for number, each in entries]
            fixed[key] = np.reshape(rows, (-1, 5))
    scenario = replace(usual, **fixed)
    for row in np.flatnonzero((scenario.patches[:, 1:3] >= scenario.patches[:, 3:]).any(axis=1)):
        raise InputError(f"patch {row + 1} of {place} has no area; its corners need x0 < x1 and y0 < y1")
    return scenario


def _stated(world: dict[str, Any]) -> dict[int, object]:
    """What the file says about each question that it mentions."""
    stated = {GLOBAL: world["global"]} if "global" in world else {}
    for name in VALUES:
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
                values[question] = VALUES[name][answer]
        elif question == GLOBAL:
            if not (isinstance(value, list) and len(value) == 2):
                raise InputError(f"global must be one of {', '.join(ANSWERS[name])}, or two numbers [x, y]")
            values[FORCE_X], values[FORCE_Y] = (_number(part, name, *_BOUNDS[name]) for part in value)
        else:
            values[question] = _number(value, f"{name} of {item}", *_BOUNDS[name], ANSWERS[name])
    laws = laws_of(theories[rng.integers(len(theories))])
    laws[list(values)] = list(values.values())
    if "elasticity" in world:
        laws[ELASTICITY] = _number(world["elasticity"], "elasticity", *_BOUNDS["elasticity"])
    return laws


def read_world(
    source: Path | str | Mapping[str, Any], rng: np.random.Generator, usual: Scenario | None = None
) -> tuple[np.ndarray, list[Scenario]]:
    """A world's law vector, and the scenarios that it lists or else the `usual` one.

    Laws that it leaves out are drawn from the theory space.
    """
    usual = usual or Scenario.open()
    if isinstance(source, Mapping):
        place, text = "the world", json.dumps(dict(source), default=lambda value: value.tolist()).encode()
    elif Path(source).stat().st_size > MAX_BYTES:
        raise InputError(f"{source} is larger than the limit of {MAX_BYTES // 1000} kB")
    else:
        place, text = str(source), Path(source).read_bytes()
    try:
        world = _with_keys(yaml.load(text, _Loader), "a world", [*_BOUNDS, "scenes"])
        scenes = enumerate(_listed(world.get("scenes", [{}]), "scenes", 1, _MAX_SCENES), start=1)
        return _laws(world, rng), [_scenario(each, f"scene {number}", usual) for number, each in scenes]
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{place} is not valid YAML: {error}") from error
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def describe_world(laws: np.ndarray) -> Mapping[str, Any]:
    """The laws as `read_world` takes them: the paper's word for each value that has one."""
    world: dict[str, Any] = {name: {} for name in ANSWERS}
    values = [*laws[:GLOBAL].tolist(), laws[FORCE_X : FORCE_Y + 1].tolist()]
    for (name, item), answer, value in zip(QUESTIONS, theory_of(laws), values, strict=True):
        world[name][item] = value if answer == UNKNOWN else ANSWERS[name][answer]
    world["global"] = world["global"]["all"]
    if laws[ELASTICITY] != DEFAULT_ELASTICITY:
        world["elasticity"] = float(laws[ELASTICITY])
    return world
