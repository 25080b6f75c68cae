"""The PyMC hierarchy as an observer of the stimuli, and its check against enumeration."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import RunError
from intuphys.progress import progress
from intuphys.pucks.hierarchy import CHAINS, draw_worlds, infer, puck_model
from intuphys.pucks.observers.ideal import log_likelihoods
from intuphys.pucks.scenarios import Starts
from intuphys.pucks.scene import Scene, read_scenes, world_of
from intuphys.pucks.theory import FIRST_OPTION, PRIOR, marginals_table, posterior_marginals
from intuphys.storage import write_table

MIN_DISTANCE_FROM_PRIOR = 0.2
SURE = 0.9
MIN_DOUBTFUL_SHARE = 0.5
CANDIDATES_PER_SCENE = 50


def write_marginals(
    stimuli: Path, out: Path, noise: float, clip_steps: int, precision: float, worlds: int, seed: int
) -> None:
    """Answer for each scene of the first `worlds` worlds, and for each of those from all its scenes."""
    by_world: dict[str, list[Scene]] = {}
    for scene in read_scenes(stimuli):
        by_world.setdefault(world_of(scene.id), []).append(scene)
    pooled = dict(islice(by_world.items(), worlds))
    problems = {scene.id: [scene] for scenes in pooled.values() for scene in scenes} | pooled
    # Only one mode can explain an exact recording, so a scout for each chain is enough.
    answers = {
        name: infer(scenes, noise, problem_seed, precision, scouts=CHAINS, clip_steps=clip_steps)
        for problem_seed, (name, scenes) in zip(count(seed), progress(problems.items(), "PyMC, posteriors"))
    }
    write_table(marginals_table("pymc", answers), out, "puck_marginals")


def total_variation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distance between two sets of 41 marginals, for each of the 13 questions."""
    return np.add.reduceat(abs(first - second), FIRST_OPTION) / 2


def doubtful_scenes(
    candidates: int, steps: int, noise: float, starts: Starts, seed: int
) -> Iterator[tuple[Scene, np.ndarray]]:
    """Scenes drawn from the hierarchy that say much and yet leave doubt, with their exact marginals."""
    for _, (scene,) in draw_worlds(puck_model(1, steps, noise, starts), candidates, seed):
        exact = posterior_marginals(log_likelihoods(scene, noise))
        informative = total_variation(exact, PRIOR)[scene.present].mean() >= MIN_DISTANCE_FROM_PRIOR
        doubtful = np.maximum.reduceat(exact, FIRST_OPTION)[scene.present] < SURE
        if informative and doubtful.mean() >= MIN_DOUBTFUL_SHARE:
            yield scene, exact


def write_check(
    out: Path, scenes: int, steps: int, noise: float, precision: float, starts: Starts, seed: int
) -> None:
    """Compare sampling with enumeration where the answer is in doubt."""
    found = list(islice(doubtful_scenes(scenes * CANDIDATES_PER_SCENE, steps, noise, starts, seed), scenes))
    if len(found) < scenes:
        raise RunError(
            f"Too few scenes of {steps} steps with noise {noise} are both informative and in doubt."
        )
    rows = [
        {
            "scene": scene.id,
            "distance_from_prior": total_variation(exact, PRIOR)[scene.present].mean(),
            "doubtful_questions": (np.maximum.reduceat(exact, FIRST_OPTION)[scene.present] < SURE).sum(),
            "largest_error": total_variation(infer([scene], noise, seed, precision), exact).max(),
        }
        for scene, exact in progress(found, "PyMC against enumeration, scenes")
    ]
    write_table(pd.DataFrame(rows), out, "puck_sampler_check")
