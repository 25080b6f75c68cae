"""Gather what really happened to every scored tower."""

from pathlib import Path

import pandas as pd

from intuphys.storage import read_table, write_table
from intuphys.towers.scoring.datasets import TRUTH_COLUMNS, TRUTH_KIND
from intuphys.towers.world.scene_table import SceneTable


def write_truth(
    scene_sets: list[str], scenes: list[Path], photo_sets: list[str], labels: list[Path], out: Path
) -> None:
    tables = [SceneTable.read(path).summary for path in scenes]
    tables += [read_table(path, "photo_labels") for path in labels]
    named = zip([*scene_sets, *photo_sets], tables, strict=True)
    write_table(stack_truth(dict(named)), out, TRUTH_KIND)


def stack_truth(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack scene summaries and photo labels by data set, leaving empty what a set does not record."""
    truth = pd.concat([table.assign(dataset=name) for name, table in tables.items()], ignore_index=True)
    return truth.reindex(columns=TRUTH_COLUMNS).astype({"n_blocks": "Int64", "n_blocks_recorded": "Int64"})
