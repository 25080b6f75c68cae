"""Try the observer on tracks: the paper's stimuli, spoiled in several ways, and new random worlds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.progress import progress
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.inference.observer import Belief, observe
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import (
    ELASTICITY,
    FORCE_Y,
    PAIRWISE,
    STIFFNESS,
    laws_of,
    marginals_table,
    sample_theories,
    true_theory,
    truth_table,
)
from intuphys.pucks.tracks import Tracks, observable_questions, tracks_of
from intuphys.storage import read_table, write_table

NOISE = 1.0  # pixels, in every condition that does not vary it
_MISSING_SHARE = 0.3
_OFF = 0.2
_STREAM = 61  # keeps these worlds apart from others drawn with the same seed


def belief_rows(condition: str, scene: str, belief: Belief, level: float = 0.0) -> pd.DataFrame:
    """`level` is the noise or the seconds watched, in the conditions that vary one."""
    rows = marginals_table("filter", {scene: belief.marginals})
    return rows.assign(condition=condition, level=float(level), fit=belief.verdict.fit)


def write_trials(rows: list[pd.DataFrame], path: Path) -> None:
    write_table(pd.concat(rows, ignore_index=True), path, "puck_trials")


def _with_other_constants(scene: Scene, truth: pd.DataFrame, stronger: bool) -> Scene:
    """The scene replayed with less elasticity, and with forces and stiffness weaker or stronger."""
    laws = laws_of(true_theory(truth, scene.id))
    laws[np.r_[PAIRWISE.start : FORCE_Y + 1, STIFFNESS]] *= 1 + _OFF if stronger else 1 - _OFF
    laws[ELASTICITY] *= 1 - _OFF
    return simulate(scene, laws)


def observe_stimuli(
    stimuli: Path, truth: Path, out: Path, every: int, noises: list[float], seconds: list[float], seed: int
) -> None:
    """The truth is used only to replay scenes with other constants; the observer gets tracks alone."""
    theories = read_table(truth, "puck_truth")
    rows = []
    for number, scene in enumerate(progress(read_scenes(stimuli)[::every], "Stimuli")):
        rng = np.random.default_rng([seed, number])
        noisy = tracks_of(scene, NOISE, rng)
        gaps = rng.random((*noisy.seen.shape, 1)) < _MISSING_SHARE
        trials: list[tuple[str, float, Tracks]] = [
            ("exact", 0, tracks_of(scene)),
            ("noisy", 0, noisy),
            ("missing", 0, replace(noisy, positions=np.where(gaps, np.nan, noisy.positions))),
            (
                "constants_off",
                0,
                tracks_of(_with_other_constants(scene, theories, number % 2 == 1), NOISE, rng),
            ),
        ]
        trials += [("noise", noise, tracks_of(scene, noise, rng)) for noise in noises]
        for time in seconds:
            watched = noisy.positions[: round(time * scene.arena.frame_rate)]
            trials.append(("seconds", time, replace(noisy, positions=watched)))
        rows += [belief_rows(name, scene.id, observe(tracks).belief, level) for name, level, tracks in trials]
    write_trials(rows, out)


def observe_random_worlds(out: Path, truth: Path, worlds: int, seed: int) -> None:
    """`truth` gets the questions whose colour or pair is present, or whose patch is touched."""
    rows, theories, asked = [], {}, []
    for number in progress(range(worlds), "Random worlds"):
        rng = np.random.default_rng([seed, _STREAM, number])
        name = f"random{number}"
        theories[name] = sample_theories(rng, 1)[0]
        scene = sample_scene(rng, laws_of(theories[name]), name)
        rows.append(belief_rows("random", name, observe(tracks_of(scene, NOISE, rng)).belief))
        exact = tracks_of(scene)
        asked.append(observable_questions(exact, exact.floors[0]))
    write_trials(rows, out)
    write_table(truth_table(theories)[np.concatenate(asked)], truth, "puck_truth")
