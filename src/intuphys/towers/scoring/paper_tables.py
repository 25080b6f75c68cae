"""The paper's Tables 1 to 3: our scores, with its figures in the next column."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.storage import write_csv
from intuphys.towers.scoring import paper
from intuphys.towers.scoring.outcomes import real_dataset
from intuphys.towers.scoring.roster import read_roster

ACCURACY_PARTS = ("sd", "low", "high", "video_low", "video_high")


def table_1(roster: pd.DataFrame, accuracy: pd.DataFrame) -> pd.DataFrame:
    """Fall accuracy: a row per model trained on all heights and per study, columns per data set."""
    people = accuracy.loc[accuracy["group"] == "people", ["model", "label", "group"]].drop_duplicates()
    listed = pd.concat([roster[roster["falls"] & ~roster["held_out"]], people.assign(chosen=False)])
    table = listed[["model", "label", "group", "chosen"]].set_index("model")
    printed = pd.DataFrame(paper.TABLE_1, index=["name", "synthetic", "real", "real_sd"]).T
    theirs = printed.reindex(listed["paper"]).set_axis(table.index).infer_objects().add_prefix("paper_")
    real = real_dataset(accuracy["dataset"])
    columns = [table, theirs["paper_name"]]
    for dataset in dict.fromkeys(["synthetic", real, "real_test", "real_dev", "tall"]):
        scores = accuracy[accuracy["dataset"] == dataset].set_index("model").reindex(table.index)
        if scores["accuracy"].notna().any():
            columns.append(scores["accuracy"].rename(dataset))
        if dataset in ("synthetic", real):
            columns.append(theirs.filter(like="paper_real" if dataset == real else "paper_synthetic"))
        columns.append(scores[list(ACCURACY_PARTS)].dropna(axis=1, how="all").add_prefix(f"{dataset}_"))
    return pd.concat(columns, axis=1).reset_index()


def table_2(roster: pd.DataFrame, masks: pd.DataFrame) -> pd.DataFrame:
    """Mask scores at 4 s on the synthetic towers: all of them, then the falling ones."""
    synthetic = masks[masks["dataset"] == "synthetic"].drop(columns="dataset").set_index("model")
    every, falling = (synthetic[synthetic["towers"] == s].drop(columns="towers") for s in ("all", "falling"))
    table = roster.loc[~roster["held_out"], ["model", "label", "group", "paper"]].join(
        every, "model", "inner"
    )
    printed = pd.DataFrame(paper.TABLE_2, index=["iou", "log_likelihood"]).T
    for measure in printed:
        table.insert(
            table.columns.get_loc(measure) + 1, f"paper_{measure}", table["paper"].map(printed[measure])
        )
    return table.join(falling.add_prefix("falling_"), "model")


def table_3(roster: pd.DataFrame, by_height: pd.DataFrame, masks: pd.DataFrame) -> pd.DataFrame:
    """A row per model and tested height, for models with held-out variants or in the paper's table."""
    tabled = {name for name, _ in paper.TABLE_3}
    families = roster.loc[roster["held_out"] | roster["paper"].isin(tabled), "base"].unique()
    members = pd.DataFrame({"base": families}, dtype=str).merge(roster)
    table = members[["model", "label", "base", "paper", "heights"]].merge(
        pd.DataFrame({"n_blocks": [2, 3, 4]}), how="cross"
    )
    rows = list(table.itertuples())
    table["held_out"] = [str(row.n_blocks) not in row.heights.split(",") for row in rows]
    unlisted = np.full((3, 3), np.nan)
    printed = [
        np.array(paper.TABLE_3.get((row.paper, row.heights), unlisted))[:, row.n_blocks - 2] for row in rows
    ]
    synthetic, real, log_likelihood = np.reshape(printed, (-1, 3)).T

    def accuracy(name: str, dataset: str, grouping: str) -> pd.DataFrame:
        scores = by_height[(by_height["dataset"] == dataset) & (by_height["grouping"] == grouping)]
        found = table[["model", "n_blocks"]].merge(scores, how="left")
        return found[["accuracy", "sd", "low", "high"]].set_axis(
            [name, f"{name}_sd", f"{name}_low", f"{name}_high"], axis=1
        )

    photos = real_dataset(by_height["dataset"])
    asked = table[["model"]].assign(dataset="synthetic", towers=table["n_blocks"].astype(str))
    parts = {
        "paper_synthetic": (accuracy("synthetic", "synthetic", "true"), synthetic),
        "paper_real": (accuracy("real_recorded", photos, "recorded"), real),
        "paper_log_likelihood": (
            asked.merge(masks, how="left").filter(like="log_likelihood"),
            log_likelihood,
        ),
    }
    for name, (ours, theirs) in parts.items():
        ours.insert(1, name, theirs)
    return pd.concat([table, *(ours for ours, _ in parts.values()), accuracy("real", photos, "true")], axis=1)


def write_paper_tables(
    roster: Path, accuracy: Path, by_height: Path, masks: Path, first: Path, second: Path, third: Path
) -> None:
    models = read_roster(roster)
    mask_scores = pd.read_csv(masks, dtype={"model": str, "dataset": str, "towers": str})
    write_csv(table_1(models, pd.read_csv(accuracy)), first)
    write_csv(table_2(models, mask_scores), second)
    write_csv(table_3(models, pd.read_csv(by_height), mask_scores), third)
