"""The table of models: what each is, and which ones the figures feature."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from intuphys.towers.scoring import paper
from intuphys.towers.scoring.falls import credit

GROUPS = ("baseline", "classifier", "mask", "derender", "own")
NETWORK_GROUPS = ("classifier", "mask")
HEADLINE_MODEL = "derender"


@dataclass(frozen=True)
class ModelInfo:
    """An entry of the workflow's TOWER_MODELS.

    `paper` names the model's row in the paper, and `base` the model of which it is a held-out variant.
    """

    label: str
    group: str
    heights: tuple[int, ...] = (2, 3, 4)
    paper: str = ""
    base: str = ""
    examples: int = 0  # images seen in training


def model_roster(
    models: dict[str, ModelInfo], outcomes: pd.DataFrame, partial: Collection[str] = ()
) -> pd.DataFrame:
    """One row per model. `chosen` marks the best network on validation towers and dev photos alone."""
    roster = pd.DataFrame(
        {
            "model": name,
            "label": info.label + (", on part of the towers" if name in partial else ""),
            "group": info.group,
            "heights": ",".join(map(str, sorted(info.heights))) or paper.ALL_HEIGHTS,
            "paper": info.paper or (models[info.base].paper if info.base in models else ""),
            "base": info.base or name,
            "examples": info.examples,
        }
        for name, info in models.items()
    )
    roster = roster.sort_values("group", key=lambda group: group.map(GROUPS.index), kind="stable")
    answering = outcomes.loc[outcomes["p_fall"].notna(), "model"].unique()
    # A model that predicts no falls has no accuracy, while one that refuses every tower has none right.
    roster["falls"] = roster["model"].isin(answering) | (roster["group"] != "baseline")
    roster["held_out"] = ~roster["heights"].str.contains(paper.ALL_HEIGHTS)

    tuning = outcomes[outcomes["dataset"].isin(["validation", "real_dev"])]
    right = tuning.assign(right=credit(tuning["p_fall"], tuning["fell"]))
    merit = right.groupby(["model", "dataset"])["right"].mean().groupby("model").mean()
    full = roster[roster["falls"] & ~roster["held_out"]].assign(merit=lambda rows: rows["model"].map(merit))
    ranked = full.sort_values("merit", ascending=False, kind="stable")
    network = ranked.loc[ranked["group"].isin(NETWORK_GROUPS), "model"].head(1)
    baseline = ranked.loc[ranked["group"] == "baseline", "model"].head(1)
    physnet = full.loc[full["paper"] == "physnet", "model"]
    roster["chosen"] = roster["model"].isin(network)
    roster["featured"] = roster["model"].isin([HEADLINE_MODEL, *physnet, *network, *baseline]) | (
        roster["group"] == "own"
    )
    return roster


def read_roster(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype={"model": str, "label": str, "heights": str})
