"""Choose a learning rate from a grid, on validation towers. Only rounding loads PyTorch, which is slow."""

import shutil
from pathlib import Path

import pandas as pd

from intuphys.storage import read_table, replacing, write_table

CURVE_KIND = "learning_curve"


def choose_rate(candidates: list[Path], curves: list[Path], weights: Path, eight_bit: bool = False) -> None:
    best = candidates[_best(curves)]
    if eight_bit:
        from intuphys.towers.nets.weights import read_weights, write_weights

        write_weights(*read_weights(best), weights, eight_bit=True)
    else:
        with replacing(weights) as partial:
            shutil.copyfile(best, partial)


def compare_rates(curves: list[Path], curve: Path) -> None:
    """Join the curves, with the winner marked."""
    best = _best(curves)
    marked = [read_table(path, CURVE_KIND).assign(chosen=index == best) for index, path in enumerate(curves)]
    write_table(pd.concat(marked, ignore_index=True), curve, CURVE_KIND)


def _best(curves: list[Path]) -> int:
    """The place of the curve with the lowest final validation loss."""
    tables = (read_table(path, CURVE_KIND) for path in curves)
    final = [table.query("split == 'validation' and measure == 'loss'")["value"].iloc[-1] for table in tables]
    return final.index(min(final))
