"""What really happened to every scored tower, and predictions joined to it."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from intuphys.errors import InputError
from intuphys.storage import read_table, write_table
from intuphys.towers.world.scene import SceneTable

TRUTH_KIND = "tower_truth"
TRUTH_COLUMNS = ["dataset", "id", "fell", "n_blocks", "n_blocks_recorded", "margin", "video", "split"]


def with_real_splits(rows: pd.DataFrame) -> pd.DataFrame:
    """Repeat the rows of `real` as `real_test` and `real_dev`. The dev photos alone are not `real`."""
    is_real = rows["dataset"] == "real"
    parts = [rows[is_real & (rows["split"] == s)].assign(dataset=f"real_{s}") for s in ("test", "dev")]
    whole = rows if all(len(part) for part in parts) else rows[~is_real]
    return pd.concat([whole, *parts], ignore_index=True)


def real_dataset(datasets: Collection[str]) -> str:
    """The photos to set beside the paper's: all 493 where they were scored."""
    return "real" if "real" in set(datasets) else "real_dev"


def read_outcomes(predictions: list[Path], truth: Path) -> pd.DataFrame:
    """Every model's predictions beside the truth, by reported data set. A model may lack some towers."""
    known, keys = read_table(truth, TRUTH_KIND), ["dataset", "id"]
    tables = []
    for path in predictions:
        answers = read_table(path, "tower_predictions")
        outcomes = known.merge(answers, on=keys, validate="one_to_one")
        if len(outcomes) < len(answers):
            raise InputError(f"{path} has predictions for towers that are not in the test sets of this run.")
        tables.append(with_real_splits(outcomes))
    return pd.concat(tables, ignore_index=True)


def parts(outcomes: pd.DataFrame, truth: pd.DataFrame) -> dict[tuple[str, str], pd.Series]:
    """By model and data set, the ids of the towers that a model answered, where those are not all."""
    sizes = with_real_splits(truth)["dataset"].value_counts()
    return {
        (model, dataset): rows["id"]
        for (model, dataset), rows in outcomes.groupby(["model", "dataset"], sort=False)
        if len(rows) < sizes[dataset]
    }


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
