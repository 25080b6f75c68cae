"""Estimate real-valued laws in new worlds whose values are not the paper's."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import RunError
from intuphys.progress import progress
from intuphys.pucks.evaluation.trials import NOISE
from intuphys.pucks.inference.continuous import estimate, fit_world
from intuphys.pucks.inference.free_laws import QUANTITIES
from intuphys.pucks.inference.observer import observe
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.theory import DEFAULT_STIFFNESS, GLOBAL
from intuphys.pucks.tracks import observable_questions, tracks_of
from intuphys.storage import write_table

_STREAM = 62  # keeps these worlds apart from others drawn with the same seed


def sample_free_laws(rng: np.random.Generator) -> np.ndarray:
    """Laws over a little more than the paper's ranges; not the estimator's prior."""
    masses = np.exp(rng.uniform(np.log(0.3), np.log(4), 3))
    forces = [*rng.uniform(-7e9, 7e9, 6), *rng.uniform(-1.2e5, 1.2e5, 2)]
    return np.array([*masses, *rng.uniform(0, 25, 3), *forces, rng.uniform(0.7, 0.95), DEFAULT_STIFFNESS])


def write_estimates(out: Path, worlds: int, draws: int, seed: int) -> None:
    """One row for each quantity in view. A world that gets no estimate has NaN, which counts as a miss."""
    truths, estimates = [], []
    for number in progress(range(worlds), "Worlds off the grid"):
        rng = np.random.default_rng([seed, _STREAM, number])
        laws = sample_free_laws(rng)
        scene = sample_scene(rng, laws)
        exact, seen = tracks_of(scene), observe(tracks_of(scene, NOISE, rng))
        in_view = np.append(observable_questions(exact, exact.floors[0])[:GLOBAL], [True] * 3)
        truths.append(
            pd.DataFrame(QUANTITIES, columns=["property", "item"]).assign(
                world=number, truth=laws[: len(QUANTITIES)], fit=seen.belief.verdict.fit
            )[in_view]
        )
        try:
            estimates.append(estimate(fit_world([seen]), draws, seed).assign(world=number))
        except RunError as error:
            print(f"World {number}: {error}")
    write_table(pd.concat(truths).merge(pd.concat(estimates), how="left"), out, "puck_estimates")
