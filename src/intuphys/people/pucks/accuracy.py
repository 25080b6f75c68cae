"""How often people and observers are right."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.people.pucks.questions import KEYS, PUBLISHED
from intuphys.pucks.scene import world_of
from intuphys.pucks.theory import PROPERTIES
from intuphys.stats.intervals import question_weights, with_interval
from intuphys.storage import read_table, write_csv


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
