"""Answers about mass and friction as numbers, and their ordinal regressions on the true values."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from intuphys.people.pucks.studies import Questions, read_questions
from intuphys.pucks.theory import ANSWERS
from intuphys.stats.intervals import question_weights
from intuphys.storage import read_table, write_table

# The paper's values. The stimuli's masses are a third of these.
LEVELS = {"mass": np.array([1.0, 3.0, 9.0]), "friction": np.array([0.0, 5.0, 20.0])}


_PRIOR_SD = 5.0
_PSEUDO_COUNT = 0.01
_ITERATIONS = 30
_NUDGE = 1e-6


def answer_probabilities(slope: np.ndarray, cutpoints: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An ordinal regression's (draws, values, answers), from slopes (draws,) and cutpoints (draws, 2)."""
    at_most = expit(cutpoints[:, None] - np.multiply.outer(slope, values)[..., None])
    return np.diff(at_most, prepend=0, append=1)


def fit_regressions(counts: np.ndarray, levels: np.ndarray) -> pd.DataFrame:
    """`slope, lower, upper` for each of many counts (fits, levels, answers), by Fisher scoring.

    A wide prior keeps them finite when a pilot's few answers would not.
    """

    def unpacked(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rise, lower, log_gap = points.T
        return rise / levels.max(), np.column_stack([lower, lower + np.exp(log_gap)])

    def logs(points: np.ndarray) -> np.ndarray:
        return np.log(answer_probabilities(*unpacked(points), levels).clip(1e-300))

    counts, points = counts + _PSEUDO_COUNT, np.zeros((len(counts), 3))
    for _ in range(_ITERATIONS):
        here = logs(points)
        slopes = np.stack([logs(points + nudge) - here for nudge in _NUDGE * np.eye(3)], axis=-1) / _NUDGE
        expected = counts.sum(axis=-1, keepdims=True) * np.exp(here)
        gradient = np.einsum("fla,flai->fi", counts, slopes) - points / _PRIOR_SD**2
        information = np.einsum("fla,flai,flaj->fij", expected, slopes, slopes) + np.eye(3) / _PRIOR_SD**2
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        points += step / np.maximum(1, abs(step).max(axis=1, keepdims=True))
    return pd.DataFrame(np.column_stack(unpacked(points)), columns=["slope", "lower", "upper"])


def resampled_regressions(
    questions: Questions, truth: pd.DataFrame, resamples: int, seed: int
) -> pd.DataFrame:
    """The regression on all answers, and then on each resampling of whole worlds, if there are several.

    People agree about a scene far beyond what its true values explain, so answers are not independent.
    """
    counts, worlds = (questions.shares * questions.per_answer("n_answered")).round(), questions.worlds
    weights = question_weights(worlds, resamples if len(worlds) > 1 else 0, seed)
    by_level = np.eye(3)[questions.true_answers(truth)][:, :, None] * counts[:, None]
    return fit_regressions(np.tensordot(weights, by_level, 1), LEVELS[questions.name])


def with_band(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimate and its 95% band, from a value for each row of `resampled_regressions`."""
    low, high = (
        np.percentile(curves[1:], [2.5, 97.5], axis=0) if len(curves) > 1 else [curves[0] * np.nan] * 2
    )
    return curves[0], low, high


def ordinal_table(draws: pd.DataFrame) -> pd.DataFrame:
    """The regressions' probability of each answer at each true level, with its 95% interval."""
    rows = []
    for (study, name), fit in draws.groupby(["study", "property"], sort=False):
        curves = answer_probabilities(
            fit["slope"].to_numpy(), fit[["lower", "upper"]].to_numpy(), LEVELS[name]
        )
        shares, low, high = with_band(curves)
        for cell, share in np.ndenumerate(shares):
            labels = {
                "study": study,
                "property": name,
                "truth": ANSWERS[name][cell[0]],
                "answer": ANSWERS[name][cell[1]],
            }
            band = {"share": share, "share_low": low[cell], "share_high": high[cell]}
            rows.append(labels | band | {"slope": fit["slope"].iloc[0]})
    return pd.DataFrame(rows)


def write_draws(shares: Path, truth: Path, out: Path, draws: int, seed: int) -> None:
    true_answers = read_table(truth, "puck_truth")
    tables = [
        resampled_regressions(each, true_answers, draws, seed).assign(study=each.study, property=each.name)
        for each in read_questions(shares)
        if each.name in LEVELS
    ]
    write_table(pd.concat(tables), out, "puck_ordinal_draws")
