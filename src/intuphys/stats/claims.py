"""A paper's claim, marked by a stated rule."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from intuphys.storage import write_csv


@dataclass(frozen=True)
class Claim:
    """`holds` is the outcome of `rule`, or None where the run lacks what the rule needs.

    `cause` is the likely reason if it does not hold, and `figure` names the figure that bears on it.
    """

    claim: str
    rule: str
    holds: bool | None
    evidence: str
    cause: str = ""
    figure: str = ""

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return "untestable"
        return "reproduced" if self.holds else "not reproduced"


def write_claims(claims: Iterable[Claim], path: Path) -> None:
    rows = [
        (one.claim, one.verdict, one.rule, one.evidence, one.cause if one.holds is False else "", one.figure)
        for one in claims
    ]
    write_csv(pd.DataFrame(rows, columns=["claim", "verdict", "rule", "evidence", "cause", "figure"]), path)
