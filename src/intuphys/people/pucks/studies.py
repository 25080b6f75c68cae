"""Every study's answer shares in one table: the paper's in both codings, and users' own."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.people.pucks.questions import CORRECTED, KEYS, PUBLISHED
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import N_ANSWERS, options_table
from intuphys.storage import read_table, write_table
from intuphys.study.responses import read_puck_responses


def shares_of(responses: pd.DataFrame, scenes: list[Scene]) -> pd.DataFrame:
    """As in the paper, "can't tell" and questions about what is not in the scene are left out."""
    if unknown := set(responses["scene"]) - {scene.id for scene in scenes}:
        raise InputError(f"The responses name a scene that is not one of the stimuli: {min(unknown)}.")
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
        studies[name] = shares_of(read_puck_responses(path), read_scenes(stimuli))
        if studies[name].empty:
            raise InputError(f"{path} holds no answers yet.")
    write_table(pd.concat(studies, names=["study"]).reset_index("study"), out, "puck_shares")
