"""How often people and observers are right, and how well each observer predicts people in new worlds."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.people.comparison import compare
from intuphys.people.pucks.ordinal import LEVELS, ordinal_table
from intuphys.people.pucks.studies import (
    CORRECTED,
    HELD_OUT,
    IN_SAMPLE,
    KEYS,
    PUBLISHED,
    Questions,
    read_predictions,
    read_puck_trials,
    read_questions,
)
from intuphys.pucks.scene import world_of
from intuphys.pucks.theory import ANSWERS, PROPERTIES
from intuphys.stats.intervals import correlation, question_weights, with_interval
from intuphys.storage import read_table, replacing, write_csv


def best_answers(marginals: pd.DataFrame) -> pd.DataFrame:
    """Adds `share`: 1 for each question's most probable answer, split evenly over a tie."""
    questions = [marginals[key] for key in KEYS]
    best = marginals["probability"] > marginals["probability"].groupby(questions).transform("max") - 1e-6
    return marginals.assign(share=best / best.groupby(questions).transform("sum"))


def _answerers(
    shares: pd.DataFrame, observers: list[pd.DataFrame]
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for study, answers in shares.groupby("study", sort=False):
        yield "people", str(study), answers
    asked = shares.loc[shares["study"] == PUBLISHED, KEYS].drop_duplicates()
    for marginals in observers:
        model, answers = marginals["model"].iloc[0], best_answers(marginals)
        yield model, "", asked.merge(answers)
        pooled = asked.assign(world=asked["scene"].map(world_of)).merge(
            answers.rename(columns={"scene": "world"})
        )
        if len(pooled):
            yield f"{model}_pooled", "", pooled


def accuracy_table(
    shares: pd.DataFrame, truth: pd.DataFrame, observers: list[pd.DataFrame], resamples: int, seed: int
) -> pd.DataFrame:
    """Observers are scored on the questions that the paper's participants answered."""
    rows = []
    for model, study, answers in _answerers(shares, observers):
        right = answers.merge(truth.rename(columns={"truth": "answer"}))
        for name in (*PROPERTIES, "all"):
            chosen = right if name == "all" else right[right["property"] == name]
            if len(chosen):
                worlds = chosen["scene"].map(world_of).to_numpy()
                weights = question_weights(worlds == np.unique(worlds)[:, None], resamples, seed)
                accuracy = with_interval(
                    "accuracy", weights @ chosen["share"].to_numpy() / weights.sum(axis=1)
                )
                rows.append({"model": model, "study": study, "property": name, "n": len(chosen), **accuracy})
    return pd.DataFrame(rows)


def write_accuracy(
    shares: Path, truth: Path, observers: list[Path], out: Path, resamples: int, seed: int
) -> None:
    marginals = [read_table(path, "puck_marginals") for path in observers]
    people, true_answers = read_table(shares, "puck_shares"), read_table(truth, "puck_truth")
    write_csv(accuracy_table(people, true_answers, marginals, resamples, seed), out)


def correlations(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """r over all entries of two arrays (questions, ...), under each row of the questions' weights."""
    each = 1.0 if weights is None else weights.repeat(first.size // len(first), axis=-1)
    return correlation(first.ravel(), second.ravel(), each)


def guess_from_truth(questions: Questions, true_answers: np.ndarray) -> np.ndarray:
    """Each question's shares as the mean, in the other worlds, of questions with the same true answer."""
    shares = questions.shares
    truth, answer = np.broadcast_arrays(true_answers[:, None], np.arange(shares.shape[1]))
    if questions.name == "global":
        # Each direction is true in one world only, so all that counts is: none, right or wrong.
        truth, answer = truth > 0, np.where(answer == 0, 0, np.where(answer == truth, 1, 2))
    cells = 3 * truth + answer
    guesses = np.empty_like(shares)
    for world in questions.worlds:
        means = pd.Series(shares[~world].ravel()).groupby(cells[~world].ravel()).mean()
        guesses[world] = means.reindex(range(9), fill_value=1 / shares.shape[1]).to_numpy()[cells[world]]
    return guesses


def noise_ceiling(questions: Questions) -> tuple[float, float]:
    """The r and RMSE of a perfect model, which misses only by the sampling noise of the shares."""
    shares, viewers = questions.shares, questions.per_answer("n")
    noise = np.mean(shares * (1 - shares) / np.where(viewers > 1, viewers - 1, np.nan))
    return (np.sqrt(1 - noise / shares.var()) if noise < shares.var() else np.nan), np.sqrt(noise)


def score(
    questions: Questions, predictions: pd.DataFrame, truth: pd.DataFrame, resamples: int, seed: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Rows for each model, and for the bounded observer's gain in r over each other model."""
    shares, weights = questions.shares, question_weights(questions.worlds, resamples, seed)
    held_out = {"truth_only": guess_from_truth(questions, questions.true_answers(truth))}
    held_out |= questions.fitted(predictions, HELD_OUT)
    in_sample = questions.fitted(predictions, IN_SAMPLE)
    rs = {model: correlations(predicted, shares, weights) for model, predicted in held_out.items()}
    ceiling, least_error = noise_ceiling(questions)
    labels = {"property": questions.name, "study": questions.study}
    rows = []
    for model, predicted in held_out.items():
        row = {"model": model, **labels, **with_interval("r", rs[model])}
        row["rmse"] = np.sqrt(np.mean((predicted - shares) ** 2))
        row["gap_closed"] = (rs[model][0] - rs["truth_only"][0]) / (ceiling - rs["truth_only"][0])
        if model in in_sample:
            row["r_in_sample"] = correlations(in_sample[model], shares)
            if (levels := LEVELS.get(questions.name)) is not None:
                row["r_ratings"] = correlations(in_sample[model] @ levels, shares @ levels)
        rows.append(row)
    rows.append({"model": "ceiling", **labels, "r": ceiling, "rmse": least_error})
    gains = [
        {**labels, "over": model, **with_interval("gain", rs["bounded"] - r)}
        for model, r in rs.items()
        if model != "bounded"
    ]
    return [row | {"n_shares": shares.size} for row in rows], gains


def scene_correlations(studies: list[Questions], predictions: pd.DataFrame) -> pd.DataFrame:
    """Each observer's r with people over the answers of one scene, without refitting."""
    shares = pd.concat(questions.options for questions in studies)
    pairs = predictions[predictions["fit"] == IN_SAMPLE].merge(shares)
    rows = [
        (*labels, correlations(each["probability"].to_numpy(), each["share"].to_numpy()))
        for labels, each in pairs.groupby(["study", "model", "scene"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["study", "model", "scene", "r"])


def write_fit(
    shares: Path,
    truth: Path,
    fitted: list[Path],
    out: Path,
    by_study: Path,
    gains: Path,
    by_scene: Path,
    resamples: int,
    seed: int,
) -> None:
    studies, predictions = read_questions(shares), read_predictions(fitted)
    true_answers = read_table(truth, "puck_truth")
    scores = [score(questions, predictions, true_answers, resamples, seed) for questions in studies]
    table = pd.DataFrame([row for rows, _ in scores for row in rows])
    table = table[list(dict.fromkeys(["model", "property", "r", "rmse", *table]))]
    write_csv(table[table["study"] == CORRECTED].drop(columns="study"), out)
    write_csv(table, by_study)
    write_csv(pd.DataFrame([row for _, rows in scores for row in rows]), gains)
    write_csv(scene_correlations(studies, predictions), by_scene)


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


def write_comparison(
    responses: Path, predictions: Path, out: Path, differences: Path, figure: Path, resamples: int, seed: int
) -> None:
    """Observers against a study of a user's own scenes. None of them was fitted to its answers."""
    result = compare(read_puck_trials(responses), predictions, resamples=resamples, seed=seed)
    write_csv(result.models, out)
    write_csv(result.differences, differences)
    with replacing(figure) as partial:
        replace(result, models=result.models.query("model in ['combined_biased', 'bounded']")).plot(partial)
