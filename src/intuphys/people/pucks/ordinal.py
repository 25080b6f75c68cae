"""Answers about mass and friction as numbers, and their ordinal regressions on the true values."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.people.pucks.studies import Questions, read_questions
from intuphys.pucks.theory import ANSWERS
from intuphys.storage import read_table, write_table

# The paper's values. The stimuli's masses are a third of these.
LEVELS = {"mass": np.array([1.0, 3.0, 9.0]), "friction": np.array([0.0, 5.0, 20.0])}


def answer_probabilities(slope: np.ndarray, cutpoints: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An ordinal regression's (draws, values, answers), from slopes (draws,) and cutpoints (draws, 2)."""
    at_most = 1 / (1 + np.exp(np.multiply.outer(slope, values)[..., None] - cutpoints[:, None]))
    return np.diff(at_most, prepend=0, append=1)


def count_answers(questions: Questions, truth: pd.DataFrame) -> np.ndarray:
    """How many people gave each answer (columns) at each true level (rows)."""
    counts = (questions.shares * questions.per_answer("n_answered")).round()
    return np.eye(3)[questions.true_answers(truth)].T @ counts


def fit_regressions(counts: np.ndarray, levels: np.ndarray, draws: int, seed: int) -> list[pd.DataFrame]:
    """Draws for independent regressions, from counts (fits, levels, answers) and levels (fits, levels).

    One model holds them all, as compiling it takes longer than sampling.
    """
    import pymc as pm
    import pytensor.tensor as pt

    from intuphys.stats.sampler import sample_posterior

    n_fits, widest = len(counts), levels.max(axis=1)
    with pm.Model() as model:
        rise = pm.Normal("rise", 0, 5, shape=n_fits)
        lower = pm.Normal("lower", 0, 5, shape=n_fits)
        gap = pm.HalfNormal("gap", 5, shape=n_fits)
        latent = rise[:, None] * (levels / widest[:, None])
        first, second = pt.sigmoid(lower[:, None] - latent), pt.sigmoid((lower + gap)[:, None] - latent)
        probabilities = pt.stack([first, second - first, 1 - second], axis=-1)
        pm.Multinomial("answers", counts.sum(axis=-1), probabilities, observed=counts)
    trace, diagnostics = sample_posterior(model, "The ordinal regressions", draws=draws, seed=seed)
    rises, lowers, gaps = (
        trace["posterior"][name].to_numpy().reshape(-1, n_fits).T for name in ("rise", "lower", "gap")
    )
    return [
        pd.DataFrame(
            {"slope": rises[i] / widest[i], "lower": lowers[i], "upper": lowers[i] + gaps[i], **diagnostics}
        )
        for i in range(n_fits)
    ]


def ordinal_table(draws: pd.DataFrame) -> pd.DataFrame:
    """The regressions' probability of each answer at each true level, with its 95% credible interval."""
    rows = []
    for (study, name), fit in draws.groupby(["study", "property"], sort=False):
        curves = answer_probabilities(
            fit["slope"].to_numpy(), fit[["lower", "upper"]].to_numpy(), LEVELS[name]
        )
        low, high = np.percentile(curves, [2.5, 97.5], axis=0)
        shared = fit[["slope", "r_hat", "ess"]].mean().to_dict()
        for cell, mean in np.ndenumerate(curves.mean(axis=0)):
            labels = {
                "study": study,
                "property": name,
                "truth": ANSWERS[name][cell[0]],
                "answer": ANSWERS[name][cell[1]],
            }
            rows.append({**labels, "share": mean, "share_low": low[cell], "share_high": high[cell], **shared})
    return pd.DataFrame(rows)


def write_draws(shares: Path, truth: Path, out: Path, draws: int, seed: int) -> None:
    ordinal = [questions for questions in read_questions(shares) if questions.name in LEVELS]
    counts = np.array([count_answers(questions, read_table(truth, "puck_truth")) for questions in ordinal])
    fits = fit_regressions(counts.astype(int), np.array([LEVELS[each.name] for each in ordinal]), draws, seed)
    tables = [
        fit.assign(study=each.study, property=each.name) for each, fit in zip(ordinal, fits, strict=True)
    ]
    write_table(pd.concat(tables), out, "puck_ordinal_draws")
