"""Write new scenes of one world: tracks, surfaces, videos and the truth."""

from pathlib import Path

import numpy as np
import yaml

from intuphys.errors import InputError, RunError
from intuphys.progress import progress
from intuphys.pucks.drawing import write_scene_video
from intuphys.pucks.scenarios import Starts, sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import laws_of, sample_theories
from intuphys.pucks.tracks import tracks_of, write_surfaces, write_tracks
from intuphys.pucks.world_file import describe_world, read_world
from intuphys.storage import replacing

_TRIES = 100


def _scene_in_arena(
    rng: np.random.Generator, laws: np.ndarray, pucks: int, patches: int, starts: Starts, steps: int
) -> Scene:
    """A scene in which no collision throws a puck through a wall."""
    for _ in range(_TRIES):
        scene = sample_scene(rng, laws, "generated", pucks, patches, starts, steps)
        positions = scene.states[..., :2]
        if ((positions > 0) & (positions < scene.arena.size)).all():
            return scene
    raise RunError(
        f"a puck left the arena in each of {_TRIES} tries; use weaker forces, fewer pucks or fewer steps"
    )


def generate(
    out: Path,
    world: Path | None,
    *,
    count: int,
    seed: int,
    pucks: int,
    patches: int,
    steps: int,
    noise: float,
    starts: Starts,
    video: bool,
) -> list[Path]:
    """Write `truth.yaml` and the files of each scene into `out`, and return their paths.

    A scene depends on the seed and its number alone, so a larger `count` only adds scenes.
    """
    rng = np.random.default_rng([seed, 0])
    laws = read_world(world, rng) if world else laws_of(sample_theories(rng, 1)[0])
    suffixes = ("tracks.csv", "surfaces.csv", "mp4")[: 2 + video]
    truth = out / "truth.yaml"
    files = [[out / f"scene{number}.{suffix}" for suffix in suffixes] for number in range(1, count + 1)]
    written = [truth, *(path for paths in files for path in paths)]
    if existing := [path for path in written if path.exists()]:
        raise InputError(f"{existing[0]} exists already; choose another --out or remove it")
    for number, paths in enumerate(progress(files, "Scenes"), start=1):
        rng = np.random.default_rng([seed, number])
        scene = _scene_in_arena(rng, laws, pucks, patches, starts, steps)
        if number == 1:
            with replacing(truth) as partial:
                partial.write_text(yaml.safe_dump(describe_world(laws), sort_keys=False), encoding="utf-8")
        tracks = tracks_of(scene, noise, rng)
        write_tracks(tracks, paths[0], None if noise else scene.states[1:, :, 2:])
        write_surfaces(tracks.floors[0], paths[1])
        if video:
            write_scene_video(scene, paths[2])
    return written
