"""The observer's beliefs under several conditions, as one table."""

from pathlib import Path

import pandas as pd

from intuphys.pucks.inference.observer import Belief
from intuphys.pucks.theory import marginals_table
from intuphys.storage import write_table

NOISE = 1.0  # pixels, in every condition that does not vary it


def belief_rows(condition: str, scene: str, belief: Belief, level: float = 0.0) -> pd.DataFrame:
    """`level` is the noise or the seconds watched, in the conditions that vary one."""
    rows = marginals_table("filter", {scene: belief.marginals})
    return rows.assign(condition=condition, level=float(level), fit=belief.verdict.fit)


def write_trials(rows: list[pd.DataFrame], path: Path) -> None:
    write_table(pd.concat(rows, ignore_index=True), path, "puck_trials")
