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


def join_truth(predictions: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """One row for each tower of each data set that a model ran on. A tower it left out is a refusal."""
    asked = predictions[["model", "dataset"]].drop_duplicates().merge(truth, on="dataset")
    return asked.merge(predictions, on=["model", "dataset", "id"], how="left", validate="one_to_one")


def read_outcomes(predictions: list[Path], truth: Path) -> pd.DataFrame:
    """Every model's predictions beside the truth, by reported data set."""
    answers = pd.concat(read_table(path, "tower_predictions") for path in predictions)
    outcomes = join_truth(answers, read_table(truth, TRUTH_KIND))
    unanswered = outcomes.merge(answers[["model", "dataset", "id"]], how="left", indicator=True)
    if len(missing := unanswered[unanswered["_merge"] == "left_only"]):
        model, dataset, tower = missing.iloc[0][["model", "dataset", "id"]]
        raise InputError(f"{model} has no prediction for {dataset} tower {tower}: it ran on other test data.")
    return with_real_splits(outcomes)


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
