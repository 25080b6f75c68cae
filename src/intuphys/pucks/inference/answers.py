"""Turn a belief into an answer, or "can't tell", for each of the 13 questions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from intuphys.pucks.inference.observer import Belief
from intuphys.pucks.inputs import TRY_MEASURE
from intuphys.pucks.theory import ANSWERS, FIRST_OPTION, QUESTIONS

CANT_TELL = "can't tell"
NO_FIT = "no theory fits"
SURE_ENOUGH = 0.9
_ABSENT = {"mass": "no such puck", "friction": "no such patch", "pairwise": "no such pair"}


class Finding(NamedTuple):
    property: str
    item: str
    conclusion: str  # one of the question's answers, CANT_TELL or NO_FIT
    note: str
    probabilities: dict[str, float]


def why_unobserved(belief: Belief, question: int) -> str:
    """Why a question got no direct evidence, or nothing if it did."""
    if not belief.present[question]:
        return _ABSENT[QUESTIONS[question].property]
    return "" if belief.observed[question] else "no puck touches it"


def answers_of(belief: Belief) -> list[Finding]:
    answers = []
    for question, shares in enumerate(np.split(belief.marginals, FIRST_OPTION[1:])):
        name, item = QUESTIONS[question]
        best, is_sure = ANSWERS[name][shares.argmax()], shares.max() >= SURE_ENOUGH
        if belief.verdict.fit == "none":
            conclusion, note = NO_FIT, ""
        elif why := why_unobserved(belief, question):
            conclusion, note = CANT_TELL, f"{why}; {best} by elimination" if is_sure else why
        else:
            conclusion, note = (best, "") if is_sure else (CANT_TELL, "too little evidence")
        probabilities = dict(zip(ANSWERS[name], shares.round(6).tolist(), strict=True))
        answers.append(Finding(name, item, conclusion, note, probabilities))
    return answers


def answers_table(name: str, belief: Belief) -> pd.DataFrame:
    rows = [
        (name, one.property, one.item, answer, probability, one.conclusion, one.note, *belief.verdict)
        for one in answers_of(belief)
        for answer, probability in one.probabilities.items()
    ]
    columns = ["file", "property", "item", "answer", "probability", "conclusion", "note", "fit", "reason"]
    return pd.DataFrame(rows, columns=columns)


def describe_fit(fit: str, reason: str) -> str:
    """A sentence for anything short of a clean fit."""
    openings = {"approximate": "Approximate fit", "untested": "Too little to go on", "none": "No theory fits"}
    advice = f" {TRY_MEASURE}" if fit == "none" else ""
    return f"{openings[fit]}: {reason}.{advice}" if fit in openings else ""
