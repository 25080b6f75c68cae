"""The bounded observer: a softmax over a few weighted cues, which are chosen on the training worlds."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from intuphys.people.pucks.questions import HELD_OUT, IN_SAMPLE, Questions, read_questions
from intuphys.progress import progress
from intuphys.pucks.observers.cues import BIAS, Cues, all_cues
from intuphys.pucks.observers.viewing import View
from intuphys.pucks.scene import read_scenes
from intuphys.pucks.theory import ITEMS
from intuphys.storage import write_table

RIDGE = 1e-3
ITERATIONS = 10
LONGEST_STEP = 2.0


def predict(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Answer shares from cues (..., questions, answers, cues) and weights (..., cues)."""
    return softmax((cues @ weights[..., None, :, None])[..., 0], axis=-1)


def fit_weights(cues: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares weights and their errors, by Gauss-Newton, for many sets of cues at once."""
    n_sets, n_cues = len(cues), cues.shape[-1]
    weights = np.zeros((n_sets, n_cues))
    for _ in range(ITERATIONS):
        predicted = predict(cues, weights)[..., None]
        slopes = predicted * (cues - (predicted * cues).sum(axis=2, keepdims=True))
        slopes = slopes.reshape(n_sets, shares.size, n_cues)
        residuals = (shares[..., None] - predicted).reshape(n_sets, shares.size, 1)
        curvature = slopes.mT @ slopes + RIDGE * np.eye(n_cues)
        step = np.linalg.solve(curvature, slopes.mT @ residuals - RIDGE * weights[..., None])[..., 0]
        weights += step / np.maximum(1, abs(step).max(axis=1, keepdims=True) / LONGEST_STEP)
    return weights, ((predict(cues, weights) - shares) ** 2).sum(axis=(1, 2))


def choose_cues(
    cues: np.ndarray, shares: np.ndarray, start: list[int], n_parameters: int
) -> tuple[list[int], np.ndarray]:
    """Add the most helpful cues to `start`, then let each in turn be replaced by a better one."""

    def extended(kept: list[int]) -> list[int]:
        sets = [[*kept, cue] for cue in range(cues.shape[-1]) if cue not in kept]
        return sets[fit_weights(np.array([cues[..., each] for each in sets]), shares)[1].argmin()]

    chosen = start
    while len(chosen) < min(n_parameters, cues.shape[-1]):
        chosen = extended(chosen)
    for _ in range(len(chosen)):
        chosen = extended(chosen[1:])
    return chosen, fit_weights(cues[None][..., chosen], shares)[0][0]


def cross_validate(
    questions: Questions, by_scene: dict[str, Cues], n_parameters: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Predictions, and the weights fitted to all worlds with how many folds chose each cue."""
    names = list(next(iter(by_scene.values())))
    items = [ITEMS[questions.name].index(item) for item in questions.per_question("item")]
    cues = np.array(
        [
            np.stack([by_scene[scene][name][item] for name in names], axis=-1)
            for scene, item in zip(questions.per_question("scene"), items, strict=True)
        ]
    )
    shares, biases = questions.shares, [index for index, name in enumerate(names) if name.startswith(BIAS)]
    held_out, folds = np.empty_like(shares), np.zeros(len(names), dtype=int)
    for world in questions.worlds:
        chosen, weights = choose_cues(cues[~world], shares[~world], biases, n_parameters)
        held_out[world] = predict(cues[world][..., chosen], weights)
        folds[chosen] += 1
    chosen, weights = choose_cues(cues, shares, biases, n_parameters)
    predictions = [
        questions.predictions("bounded", HELD_OUT, held_out),
        questions.predictions("bounded", IN_SAMPLE, predict(cues[..., chosen], weights)),
    ]
    table = pd.DataFrame({"study": questions.study, "property": questions.name, "cue": names, "folds": folds})
    return pd.concat(predictions), table.assign(weight=pd.Series(weights, index=chosen))


def write_fits(shares: Path, stimuli: Path, out: Path, weights: Path, parameters: int) -> None:
    cues = {scene.id: all_cues(View.of(scene)) for scene in read_scenes(stimuli)}
    fits = [
        cross_validate(questions, {scene: each[questions.name] for scene, each in cues.items()}, parameters)
        for questions in progress(read_questions(shares), "Bounded observer, fits")
    ]
    predictions, fitted = zip(*fits, strict=True)
    write_table(pd.concat(predictions), out, "puck_fitted")
    write_table(pd.concat(fitted), weights, "puck_cue_weights")
