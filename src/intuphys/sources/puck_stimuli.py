"""The 60 stimuli of Ullman et al. (2014), from the Scheme data that their simulator saved."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.scene import Scene, world_of, write_scenes
from intuphys.pucks.theory import (
    ANSWERS,
    FRICTION,
    FRICTIONS,
    GLOBAL,
    MASS,
    MASSES,
    PAIR_INDEX,
    PAIRWISE,
    PATCH_COLORS,
    PUCK_COLORS,
    UNKNOWN,
    all_theories,
    truth_table,
)
from intuphys.sources.archive import unpacked
from intuphys.storage import write_table

_SURFACE_NAMES = {"brown": "brown", "yellowgreen": "green", "darkmagenta": "purple"}
_TOKEN = re.compile(r"""[()]|[^\s()'"]+""")


def _read_definitions(text: str) -> dict[str, Any]:
    """The `(define name value)` forms as nested lists of words. Nothing is evaluated."""
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token)
    return {name: value for _, name, value in stack[0]}


def read_stimulus(path: Path) -> tuple[Scene, np.ndarray]:
    """A scene, and its theory with `UNKNOWN` for the colours that the scene lacks."""
    try:
        return _parse(path.stem, _read_definitions(path.read_text(encoding="utf-8-sig")))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved puck world: {error!r}") from error


def _parse(name: str, definitions: dict[str, Any]) -> tuple[Scene, np.ndarray]:
    _, global_force, charge_forces, puck_lists, patches = definitions["saved-world"]
    pucks = [dict(properties) for properties in puck_lists]
    colors = np.array([PUCK_COLORS.index(puck["color"]) for puck in pucks])
    patch_colors = np.array([PATCH_COLORS.index(_SURFACE_NAMES[patch[3]]) for patch in patches])
    path = np.array([[definitions["q0"], definitions["v0"]], *definitions["observed-path"]], float)
    corners = np.array([[*patch[0], *patch[1]] for patch in patches], float)
    scene = Scene(name, colors, corners, patch_colors, np.concatenate([path[:, 0], path[:, 1]], 2))

    theory = np.full(13, UNKNOWN, dtype=np.int8)
    theory[MASS][colors] = [list(MASSES).index(float(puck["mass"])) for puck in pucks]
    theory[FRICTION][patch_colors] = [list(FRICTIONS).index(-float(p[2])) for p in patches]
    theory[GLOBAL] = ANSWERS["global"].index(global_force)
    forces = {(first, second): force for first, second, force in charge_forces}
    for color, puck in zip(colors, pucks, strict=True):
        for other_color, other in zip(colors, pucks, strict=True):
            force = forces.get((puck["field-strength"], other["field-strength"]), "none")
            theory[PAIRWISE][PAIR_INDEX[color, other_color]] = ANSWERS["pairwise"].index(force)
    return scene, theory


def world_theory(partial_theories: np.ndarray, world: str) -> np.ndarray:
    """The one theory that agrees with what each scene of a world states."""
    stated = partial_theories.max(axis=0)
    fits = ((all_theories() == stated) | (stated == UNKNOWN)).all(axis=1)
    if fits.sum() != 1 or ((partial_theories != stated) & (partial_theories != UNKNOWN)).any():
        raise InputError(f"The scenes of {world} do not state one theory")
    return all_theories()[fits.argmax()]


def read_stimuli(files: list[Path]) -> tuple[list[Scene], dict[str, np.ndarray]]:
    """The scenes, by world and then scenario, and the theory behind each."""
    ordered = sorted(files, key=lambda path: [int(n) for n in re.findall(r"\d+", path.stem)])
    scenes, partial = zip(*map(read_stimulus, ordered), strict=True)
    worlds = np.array([world_of(scene.id) for scene in scenes])
    theories = {w: world_theory(np.array(partial)[worlds == w], w) for w in set(worlds)}
    return list(scenes), {scene.id: theories[world_of(scene.id)] for scene in scenes}


def ingest(archive: Path, stimuli: Path, truth: Path) -> None:
    with unpacked(archive) as folder:
        scenes, theories = read_stimuli(list(folder.glob("*.ss")))
    write_scenes(scenes, stimuli)
    write_table(truth_table(theories), truth, "puck_truth")
