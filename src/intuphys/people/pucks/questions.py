"""One study's questions about one property, as arrays (questions, answers)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.pucks.scene import world_of
from intuphys.pucks.theory import ANSWERS
from intuphys.storage import read_table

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
