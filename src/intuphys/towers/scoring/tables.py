"""Tidy tables of every model's scores."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.stats.intervals import Bootstrap, normal
from intuphys.storage import read_table, write_csv
from intuphys.towers.scoring import falls
from intuphys.towers.scoring.outcomes import read_outcomes
from intuphys.towers.scoring.roster import ModelInfo, model_roster

MARGIN_EDGES = np.array([0, 0.02, 0.05, 0.1, 0.2, np.inf])
GROUPINGS = {"true": "n_blocks", "recorded": "n_blocks_recorded"}
LEADING_COLUMNS = ["model", "dataset", "n", "accuracy"]


def summarise(
    rows: pd.DataFrame, by: list[str], summary: Callable[[pd.DataFrame], Mapping[str, Any]]
) -> pd.DataFrame:
    """One row per group, in order of appearance. Rows that lack a key are left out."""
    records = [
        dict(zip(by, key, strict=True), **summary(group)) for key, group in rows.groupby(by, sort=False)
    ]
    return pd.DataFrame(records) if records else pd.DataFrame(columns=by)


def people_as_models(responses: pd.DataFrame) -> pd.DataFrame:
    """Responses as the predictions of one model per study; the paper's subjects are plain `people`."""
    names = ("people_" + responses["study"]).replace("people_lerer2016", "people")
    return responses.assign(model=names, p_fall=responses["says_fall"].astype(float))


def fall_accuracy(answers: pd.DataFrame, people: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """Accuracy by model and data set, with people's after the models'."""
    by = ["model", "dataset"]
    table = pd.concat(
        [
            summarise(
                answers, by, lambda r: falls.accuracy_summary(r, bootstrap) | falls.confidence_summary(r)
            ),
            summarise(people, by, lambda rows: falls.accuracy_summary(rows, bootstrap)),
        ],
        ignore_index=True,
    )
    return table[[*LEADING_COLUMNS, *table.columns.drop(LEADING_COLUMNS)]]


def accuracy_by_height(answers: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """By the height that a photo shows, and again by the height that was recorded for it."""
    regrouped = pd.concat(
        answers.assign(grouping=grouping, n_blocks=answers[column]) for grouping, column in GROUPINGS.items()
    ).sort_values("n_blocks", kind="stable")
    by = ["model", "dataset", "grouping", "n_blocks"]
    return summarise(regrouped, by, lambda rows: falls.accuracy_summary(rows, bootstrap))


def accuracy_by_margin(answers: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """By distance from tipping, in block widths. A band runs from `distance` to `up_to`."""
    synthetic = answers[answers["dataset"] == "synthetic"]
    band = np.digitize(synthetic["margin"].abs(), MARGIN_EDGES[1:-1])
    banded = synthetic.assign(distance=MARGIN_EDGES[band], up_to=MARGIN_EDGES[band + 1]).sort_values(
        "distance"
    )
    by = ["model", "distance", "up_to"]
    return summarise(banded, by, lambda rows: falls.accuracy_summary(rows, bootstrap))


def reliability_bins(answers: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        falls.reliability(falls.confidence(rows["p_fall"]), rows["fell"].to_numpy(bool)).assign(
            model=model, dataset=dataset
        )
        for (model, dataset), rows in answers.groupby(["model", "dataset"], sort=False)
    )[["model", "dataset", "n", "p_fall", "fell"]]


def mask_scores(outcomes: pd.DataFrame, fall_models: pd.Series) -> pd.DataFrame:
    """Both mask measures for `all` towers, the `falling` ones, and each height."""
    scored = outcomes.groupby(["model", "dataset"])["mask_log_likelihood"].transform("count") > 0
    rows = outcomes[scored]
    refused = rows["p_fall"].isna() & rows["model"].isin(fall_models)
    # A refusal finds no block, and is as likely as a uniform guess over the five classes.
    rows = rows.assign(
        mask_iou=rows["mask_iou"].mask(refused, 0.0),
        mask_log_likelihood=rows["mask_log_likelihood"].mask(refused, -np.log(5)),
    )
    subsets = pd.concat(
        [
            rows.assign(towers="all"),
            rows[rows["fell"]].assign(towers="falling"),
            rows.assign(towers=rows["n_blocks"].astype(str)),
        ]
    )
    table = summarise(subsets, ["model", "dataset", "towers"], _mask_summary)
    ends = [f"{name}{end}" for name in ("iou", "log_likelihood") for end in ("", "_low", "_high")]
    return table.reindex(columns=["model", "dataset", "towers", "n", *ends])


def _mask_summary(rows: pd.DataFrame) -> dict[str, float]:
    summary: dict[str, float] = {"n": len(rows)}
    for name in ("iou", "log_likelihood"):
        values = rows[f"mask_{name}"].dropna()
        summary[name] = values.mean()
        summary[f"{name}_low"], summary[f"{name}_high"] = normal(values.to_numpy())
    return summary


def write_scores(
    predictions: list[Path],
    truth: Path,
    responses: Path,
    models: dict[str, ModelInfo],
    bootstrap: Bootstrap,
    roster: Path,
    accuracy: Path,
    by_height: Path,
    by_margin: Path,
    reliability: Path,
    masks: Path,
) -> None:
    outcomes = read_outcomes(predictions, truth)
    listed = model_roster(models, outcomes)
    fall_models = listed.loc[listed["falls"], "model"]
    answers = fall_models.to_frame().merge(outcomes)
    people = people_as_models(read_table(responses, "tower_trials"))
    labels = pd.concat(
        [
            listed[["model", "label", "group", "held_out"]],
            people[["model", "label"]].drop_duplicates().assign(group="people", held_out=False),
        ]
    )
    write_csv(listed, roster)
    write_csv(fall_accuracy(answers, people, bootstrap).merge(labels), accuracy)
    write_csv(accuracy_by_height(pd.concat([answers, people]), bootstrap), by_height)
    write_csv(accuracy_by_margin(answers, bootstrap), by_margin)
    write_csv(reliability_bins(answers), reliability)
    write_csv(mask_scores(outcomes, fall_models), masks)
