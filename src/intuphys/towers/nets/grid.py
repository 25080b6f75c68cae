"""Choose a learning rate on validation data."""

import shutil
from pathlib import Path

import pandas as pd

from intuphys.storage import read_table, replacing, write_table

CURVE_KIND = "learning_curve"


def choose_rate(candidates: list[Path], curves: list[Path], weights: Path, curve: Path) -> None:
    """Keep the weights with the lowest final validation loss, and all curves with the winner marked."""
    tables = [read_table(path, CURVE_KIND) for path in curves]
    final = [table.query("split == 'validation' and measure == 'loss'")["value"].iloc[-1] for table in tables]
    best = final.index(min(final))
    with replacing(weights) as partial:
        shutil.copyfile(candidates[best], partial)
    marked = [table.assign(chosen=index == best) for index, table in enumerate(tables)]
    write_table(pd.concat(marked, ignore_index=True), curve, CURVE_KIND)
