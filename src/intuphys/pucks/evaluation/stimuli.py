"""Observe the paper's stimuli as tracks: exact, noisy, cut short, with gaps, and with other constants."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.progress import progress
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.evaluation.trials import NOISE, belief_rows, write_trials
from intuphys.pucks.inference.observer import observe
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import ELASTICITY, FORCE_Y, PAIRWISE, STIFFNESS, laws_of, true_theory
from intuphys.pucks.tracks import Tracks, tracks_of
from intuphys.storage import read_table

_MISSING_SHARE = 0.3
_OFF = 0.2


def _with_other_constants(scene: Scene, truth: pd.DataFrame, stronger: bool) -> Scene:
    """The scene replayed with less elasticity, and with forces and stiffness weaker or stronger."""
    laws = laws_of(true_theory(truth, scene.id))
    laws[np.r_[PAIRWISE.start : FORCE_Y + 1, STIFFNESS]] *= 1 + _OFF if stronger else 1 - _OFF
    laws[ELASTICITY] *= 1 - _OFF
    return simulate(scene, laws)


def write_beliefs(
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
