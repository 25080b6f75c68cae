"""Every study's shares of answers: the paper's in both codings of red, and users' own."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.people.trials import find_stimuli, listed, read_trials
from intuphys.pucks.scene import Scene, read_scenes, world_of
from intuphys.pucks.theory import ANSWERS, N_ANSWERS, options_table
from intuphys.storage import read_table, write_table

PUBLISHED, CORRECTED = "ullman2014", "ullman2014_corrected"
KEYS = ["scene", "property", "item"]
# A model's fit: to all worlds, as in the paper, or for each world to the other worlds.
IN_SAMPLE, HELD_OUT = "in_sample", "held_out"


@dataclass(frozen=True, eq=False)
class Questions:
    study: str
    name: str  # of the property
    options: pd.DataFrame  # a row for each answer of each question, in the order of ANSWERS

    def per_answer(self, column: str, table: pd.DataFrame | None = None) -> np.ndarray:
        """A column of the study, or of a table with the same keys; NaN where that has no row."""
        keys = [*KEYS, "answer"]
        rows = (
            self.options if table is None else self.options[keys].merge(table, "left", keys, validate="1:1")
        )
        return rows[column].to_numpy().reshape(-1, len(ANSWERS[self.name]))

    def per_question(self, column: str) -> np.ndarray:
        return self.per_answer(column)[:, 0]

    @property
    def shares(self) -> np.ndarray:
        return self.per_answer("share")

    @property
    def worlds(self) -> np.ndarray:
        """(worlds, questions): which questions belong to each world."""
        names = np.array([world_of(scene) for scene in self.per_question("scene")])
        return names == np.unique(names)[:, None]

    def true_answers(self, truth: pd.DataFrame) -> np.ndarray:
        answers = self.options.merge(truth, "left", KEYS)["truth"][:: len(ANSWERS[self.name])]
        return answers.map(ANSWERS[self.name].index).to_numpy()

    def predictions(self, model: str, fit: str, probabilities: np.ndarray) -> pd.DataFrame:
        """Rows for a table of fitted predictions."""
        table = self.options[["study", *KEYS, "answer"]]
        return table.assign(model=model, fit=fit, probability=probabilities.ravel())

    def fitted(self, predictions: pd.DataFrame, fit: str) -> dict[str, np.ndarray]:
        """Each model's probabilities, out of such a table."""
        ours = predictions[(predictions["study"] == self.study) & (predictions["fit"] == fit)]
        return {
            str(model): self.per_answer("probability", rows)
            for model, rows in ours.groupby("model", sort=False)
        }


def split_questions(shares: pd.DataFrame) -> Iterator[Questions]:
    for study, of_study in shares.groupby("study", sort=False):
        for name in ANSWERS:
            if len(options := of_study[of_study["property"] == name]):
                yield Questions(str(study), name, options.reset_index(drop=True))


def read_questions(path: Path) -> list[Questions]:
    return list(split_questions(read_table(path, "puck_shares")))


def read_predictions(paths: list[Path]) -> pd.DataFrame:
    return pd.concat([read_table(path, "puck_fitted") for path in paths])


def read_puck_trials(path: Path) -> pd.DataFrame:
    trials = read_trials(path)
    if "property" not in trials:
        raise InputError(f"{path} holds no answers about pucks, which need the columns property and item.")
    return trials


def shares_of(responses: pd.DataFrame, scenes: list[Scene]) -> pd.DataFrame:
    """As in the paper, "can't tell" and questions about what is not in the scene are left out."""
    ids = np.array([scene.id for scene in scenes])
    places = find_stimuli(responses, pd.DataFrame({"id": ids, "digest": [scene.digest for scene in scenes]}))
    if (places < 0).any():
        raise InputError(
            f"These scenes are not the paper's: {listed(responses['stimulus'][places < 0])}. "
            "For scenes of your own, give their folder under pucks.stimuli, with the study's name."
        )
    responses = responses.assign(scene=ids[places])
    table = options_table({scene.id: np.repeat(scene.present, N_ANSWERS) for scene in scenes}, "present")
    counts = responses.groupby([*KEYS, "answer"]).size().rename("count")
    table = table[table.pop("present")].join(counts, on=[*KEYS, "answer"]).fillna({"count": 0})
    answered = table.groupby(KEYS)["count"].transform("sum").astype(int)
    table = table.assign(
        share=table["count"] / answered,
        n=table["scene"].map(responses.groupby("scene")["participant"].nunique()),
        n_answered=answered,
    )
    return table[answered > 0].drop(columns="count").astype({"n": int})


def collect(answers: Path, stimuli: Path, out: Path, names: list[str], responses: list[Path]) -> None:
    published = read_table(answers, "puck_answers")
    corrected = published.pop("corrected_share")
    studies = {PUBLISHED: published, CORRECTED: published.assign(share=corrected)}
    for name, path in zip(names, responses, strict=True):
        studies[name] = shares_of(read_puck_trials(path), read_scenes(stimuli))
        if studies[name].empty:
            raise InputError(f"{path} holds no answers yet.")
    write_table(pd.concat(studies, names=["study"]).reset_index("study"), out, "puck_shares")
