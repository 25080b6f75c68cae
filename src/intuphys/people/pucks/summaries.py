"""Confusion matrices, expected ratings and fitted parameters, as tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.people.pucks.questions import IN_SAMPLE, Questions, read_predictions, read_questions
from intuphys.people.pucks.ratings import LEVELS, answer_probabilities
from intuphys.pucks.theory import ANSWERS
from intuphys.storage import read_table, write_csv


def confusion(questions: Questions, truth: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The mean share of each answer for each true answer, of people and of each fitted observer."""
    answers, true_answers = ANSWERS[questions.name], questions.true_answers(truth)
    rows = [
        (questions.study, model, questions.name, answers[true], answer, share, (true_answers == true).sum())
        for model, shares in {"people": questions.shares, **questions.fitted(predictions, IN_SAMPLE)}.items()
        for true in np.unique(true_answers)
        for answer, share in zip(answers, shares[true_answers == true].mean(axis=0), strict=True)
    ]
    return pd.DataFrame(rows, columns=["study", "model", "property", "truth", "answer", "share", "n"])


def expected_ratings(questions: Questions, truth: pd.DataFrame) -> pd.DataFrame:
    levels = LEVELS[questions.name]
    labels = {key: questions.per_question(key) for key in ("study", "scene", "property", "item")}
    return pd.DataFrame(labels).assign(
        value=levels[questions.true_answers(truth)], rating=questions.shares @ levels
    )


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


def write_answers(shares: Path, truth: Path, fitted: list[Path], confusions: Path, ratings: Path) -> None:
    studies, predictions = read_questions(shares), read_predictions(fitted)
    true_answers = read_table(truth, "puck_truth")
    write_csv(pd.concat(confusion(each, true_answers, predictions) for each in studies), confusions)
    write_csv(
        pd.concat(expected_ratings(each, true_answers) for each in studies if each.name in LEVELS), ratings
    )


def write_parameters(
    draws: Path,
    scales: Path,
    weights: Path,
    check: Path,
    ordinal_out: Path,
    scales_out: Path,
    weights_out: Path,
    check_out: Path,
) -> None:
    write_csv(ordinal_table(read_table(draws, "puck_ordinal_draws")), ordinal_out)
    write_csv(read_table(scales, "puck_scales"), scales_out)
    write_csv(read_table(weights, "puck_cue_weights"), weights_out)
    write_csv(read_table(check, "puck_sampler_check"), check_out)
