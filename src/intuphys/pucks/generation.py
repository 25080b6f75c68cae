"""New scenes of one world, and the folder that holds them: tracks, surfaces, videos and the truth."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import yaml

from intuphys.errors import InputError, RunError
from intuphys.outputs import claiming
from intuphys.progress import progress
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.drawing import write_scene_video
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.scenarios import Scenario, Starts
from intuphys.pucks.scene import Scene, read_scenes, write_scenes
from intuphys.pucks.theory import N_STEPS, laws_of, sample_theories, theory_of, truth_table
from intuphys.pucks.tracks import (
    MAX_PATCHES,
    MAX_PUCKS,
    Tracks,
    surfaces_table,
    tracks_of,
    tracks_table,
    write_surfaces,
    write_tracks,
)
from intuphys.pucks.world_file import describe_world, read_world
from intuphys.storage import replacing

TRUTH, SCENES = "truth.yaml", "scenes.parquet"
_TRIES = 100
_LIMITS = {
    "count": (1, 100_000),
    "seed": (0, np.inf),
    "pucks": (1, MAX_PUCKS),
    "patches": (0, MAX_PATCHES),
    "steps": (3, 4800),
}
_MAX_NOISE = 100


@dataclass(frozen=True, eq=False)
class World(Sequence[Scene]):
    """A sequence of scenes that share their laws. Each is played when it is asked for.

    A scene depends on the seed and its number alone, so a longer sequence only adds scenes.
    """

    name: str
    laws: np.ndarray
    scenarios: tuple[Scenario, ...]
    steps: int
    seed: int

    def __len__(self) -> int:
        return len(self.scenarios)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return [self[each] for each in chosen] if isinstance(chosen, range) else self._play(chosen)[0]

    def __repr__(self) -> str:
        return f"World({self.name!r}, {len(self)} scenes, {describe_world(self.laws)})"

    @property
    def truth(self) -> pd.DataFrame:
        """`property, item, truth`. The truth is missing where a law is a number that has no word."""
        return truth_table({self.name: theory_of(self.laws)}).drop(columns="scene")

    def tracks(self, index: int = 0, noise: float = 0.0) -> pd.DataFrame:
        """One scene as `frame, puck, color, x, y`, with Gaussian noise of `noise` pixels."""
        return tracks_table(self._play(range(len(self))[index], noise)[1])

    def surfaces(self, index: int = 0) -> pd.DataFrame:
        """One scene's patches as `color, x0, y0, x1, y1`."""
        return surfaces_table(tracks_of(self[index]).floors[0])

    def save(self, out: Path | str, noise: float = 0.0, video: bool = True) -> list[Path]:
        """Write the files of every scene into a folder, or none if anything fails. Nothing is replaced."""
        out, endings = Path(out), ("tracks.csv", "surfaces.csv", "mp4")[: 2 + video]
        by_scene = [[f"scene{index + 1}.{ending}" for ending in endings] for index in range(len(self))]
        names = [SCENES, *(name for each in by_scene for name in each)]

        def saved_scenes(folder: Path) -> Iterator[Scene]:
            for index, each in enumerate(progress(by_scene, "Scenes")):
                scene, tracks = self._play(index, noise)
                write_tracks(tracks, folder / each[0], None if noise else scene.states[1:, :, 2:])
                write_surfaces(tracks.floors[0], folder / each[1])
                if video:
                    write_scene_video(scene, folder / each[2])
                yield scene

        # The files gather where the truth will be written, so an interrupted run leaves none of them.
        with claiming(out / TRUTH), replacing(out / TRUTH) as partial:
            if taken := [name for name in (TRUTH, *names) if os.path.lexists(out / name)]:
                raise InputError(f"{out / taken[0]} exists already; choose another folder or remove it")
            write_scenes(saved_scenes(partial), partial / SCENES)
            for name in names:
                (partial / name).rename(out / name)
            partial.rmdir()
            partial.write_text(yaml.safe_dump(describe_world(self.laws), sort_keys=False), encoding="utf-8")
        return [out / name for name in (TRUTH, *names)]

    def _play(self, index: int, noise: float = 0.0) -> tuple[Scene, Tracks]:
        """A scene in which no collision throws a puck through a wall, and its tracks."""
        if not 0 <= noise <= _MAX_NOISE:
            raise InputError(f"noise is {noise}; use a number from 0 to {_MAX_NOISE}")
        rng = np.random.default_rng([self.seed, index + 1])
        for _ in range(_TRIES):
            scene = simulate(
                self.scenarios[index].start(rng, f"{self.name}_{index + 1}"), self.laws, self.steps
            )
            positions = scene.states[..., :2]
            if ((positions > 0) & (positions < scene.arena.size)).all():
                return scene, tracks_of(scene, noise, rng)
        raise RunError(
            f"a puck is thrown out of the arena in each of {_TRIES} tries at scene {index + 1}; "
            "start the pucks apart, or use weaker forces, fewer pucks or fewer steps"
        )


def generate(
    world: Path | str | Mapping[str, Any] | None = None,
    *,
    count: int | None = None,
    seed: int = 0,
    pucks: int = 4,
    patches: int = 2,
    steps: int = N_STEPS,
    starts: Starts = "uniform",
    arena: Arena = PAPER_ARENA,
    name: str = "generated",
) -> World:
    """Make scenes of one puck world. Whatever `world` leaves open is drawn at random.

    Args:
        world: A YAML file, or a dictionary with the same keys: the laws, and under `scenes` the
            pucks' colours, positions and velocities and the patches.
        count: The number of scenes: by default as many as `world` lists, or one. Listed scenes take turns.
        seed: The same seed and settings give the same scenes.
        pucks: The number of pucks in a scene that does not list them.
        patches: The number of patches in a scene that does not list them.
        steps: The frames in each scene.
        starts: How starts are drawn: as in the paper's stimuli, or as its text says ("gaussian_gamma").
        arena: The size of the box and of the pucks, and the length of a step.
        name: Starts each scene's id.

    >>> from intuphys import pucks
    >>> red = {"color": "red", "position": [100, 240], "velocity": [2000, 0]}
    >>> world = pucks.generate({"global": "none", "scenes": [{"pucks": [red], "patches": []}]})
    >>> world.tracks(0)["x"].head(3).tolist()
    [102.0, 104.0, 106.0]
    """
    given = {"count": 1 if count is None else count, "seed": seed, "pucks": pucks, "patches": patches}
    for key, value in (given | {"steps": steps}).items():
        low, high = _LIMITS[key]
        if not (isinstance(value, int | np.integer) and low <= value <= high):
            raise InputError(f"{key} is {value!r}; use a whole number from {low} to {high:,}")
    if starts not in get_args(Starts):
        raise InputError(f"starts is {starts!r}; use {' or '.join(get_args(Starts))}")
    rng, usual = np.random.default_rng([seed, 0]), Scenario.open(pucks, patches, starts, arena)
    laws, listed = (
        (laws_of(sample_theories(rng, 1)[0]), [usual]) if world is None else read_world(world, rng, usual)
    )
    scenarios = tuple(listed[index % len(listed)] for index in range(count or len(listed)))
    return World(name, laws, scenarios, steps, seed)


def read_worlds(folders: Iterable[Path]) -> tuple[dict[str, Scene], dict[str, np.ndarray]]:
    """The scenes and their theories by id, from saved worlds or from folders of saved worlds.

    The second scene in the folder `calm` has the id `calm_2`.
    """
    scenes, theories = {}, {}
    for given in folders:
        saved = [given / SCENES] if (given / SCENES).exists() else sorted(given.glob(f"[!.]*/{SCENES}"))
        if not saved:
            raise InputError(
                f"{given} holds no {SCENES}. Make the folder with `intuphys pucks generate`, "
                "which gives the same scenes again for the same world, seed and options."
            )
        for path in saved:
            name = path.parent.resolve().name
            if f"{name}_1" in scenes:
                raise InputError(f"Two worlds are in folders named {name}. Rename one.")
            laws, _ = read_world(path.with_name(TRUTH), np.random.default_rng(0))
            for number, scene in enumerate(read_scenes(path), start=1):
                scene = replace(scene, id=f"{name}_{number}")
                scenes[scene.id], theories[scene.id] = scene, theory_of(laws)
    return scenes, theories
