"""Observe new random worlds of the theory space."""

from pathlib import Path

import numpy as np

from intuphys.progress import progress
from intuphys.pucks.evaluation.trials import NOISE, belief_rows, write_trials
from intuphys.pucks.inference.observer import observe
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.theory import laws_of, sample_theories, truth_table
from intuphys.pucks.tracks import observable_questions, tracks_of
from intuphys.storage import write_table

_STREAM = 61  # keeps these worlds apart from others drawn with the same seed


def write_beliefs(out: Path, truth: Path, worlds: int, seed: int) -> None:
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
