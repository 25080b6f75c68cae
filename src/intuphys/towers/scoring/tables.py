"""Tidy tables of every model's scores."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from intuphys.errors import InputError
from intuphys.stats.calibration import logistic_line
from intuphys.stats.intervals import Bootstrap, normal, wilson
from intuphys.storage import read_table, write_csv
from intuphys.towers.scoring import falls
from intuphys.towers.scoring.outcomes import TRUTH_KIND, parts, read_outcomes, with_real_splits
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


def fall_accuracy(
    answers: pd.DataFrame, people: pd.DataFrame, bootstrap: Bootstrap, truth: pd.DataFrame
) -> pd.DataFrame:
    """Accuracy by model and data set, with people's after the models'.

    Where a model answered only part of a set, `part` says so, and that part is a data set for everyone.
    """
    sizes = with_real_splits(truth)["dataset"].value_counts()
    notes: dict[object, str] = {}
    for (model, dataset), ids in parts(answers, truth).items():
        name, note = f"{dataset} (the part of {model})", f"{len(ids):,} of {sizes[dataset]:,}"
        answers, people = (
            pd.concat([rows, rows[(rows["dataset"] == dataset) & rows["id"].isin(ids)].assign(dataset=name)])
            for rows in (answers, people)
        )
        notes |= {(model, dataset): note, name: note}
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
    table["part"] = [
        notes.get((row.model, row.dataset), notes.get(row.dataset)) for row in table.itertuples()
    ]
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
        "distance", kind="stable"
    )
    by = ["model", "distance", "up_to"]
    return summarise(banded, by, lambda rows: falls.accuracy_summary(rows, bootstrap))


def accuracy_by_fitting(answers: pd.DataFrame) -> pd.DataFrame:
    """Each model's accuracy on photos with nothing, two numbers or a threshold fitted to the dev labels.

    A model with a column `p_fall_unfitted` has fitted its own two numbers. Any other gets a logistic curve.
    """
    records = []
    photos = answers[answers["dataset"].isin(["real_dev", "real_test"])]
    for model, rows in photos.groupby("model", sort=False):
        is_own = "p_fall_unfitted" in rows and rows["p_fall_unfitted"].notna().any()
        unfitted = rows["p_fall_unfitted" if is_own else "p_fall"].to_numpy(float)
        fell = rows["fell"].to_numpy(bool)
        dev = (rows["dataset"] == "real_dev").to_numpy() & ~np.isnan(unfitted)
        can_fit = len(set(fell[dev])) == 2
        versions = {"unfitted": unfitted}
        if is_own:
            versions["fitted"] = rows["p_fall"].to_numpy(float)
        elif can_fit:
            logits = logit(falls.confidence(unfitted).clip(1e-6, 1 - 1e-6))
            curve = expit(logistic_line(logits[dev], fell[dev])(logits))
            versions["fitted"] = np.where(np.isnan(unfitted), np.nan, curve)
        if can_fit:
            versions["thresholded"] = 0.5 + (unfitted - _best_threshold(unfitted[dev], fell[dev])) / 2
        for dataset, these in rows.groupby("dataset", sort=False).indices.items():
            reported = "fitted" if is_own else "unfitted"
            record = {"model": model, "dataset": dataset, "n": len(these), "reported": reported}
            for name, p_fall in versions.items():
                share = falls.credit(p_fall, fell)[these].mean()
                low, high = wilson(share, len(these))
                record |= {name: share, f"{name}_low": low, f"{name}_high": high}
            records.append(record)
    return pd.DataFrame(records)


def _best_threshold(p_fall: np.ndarray, fell: np.ndarray) -> float:
    """The cut between two neighbouring answers that gets most right. Of equal ones, the middle one."""
    values = np.unique([0, *p_fall, 1])
    cuts = (values[1:] + values[:-1]) / 2
    right = ((p_fall > cuts[:, None]) == fell).sum(axis=1)
    best = cuts[right == right.max()]
    return float(best[len(best) // 2])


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
    by_fitting: Path,
    reliability: Path,
    masks: Path,
) -> None:
    outcomes, known = read_outcomes(predictions, truth), read_table(truth, TRUTH_KIND)
    partly = parts(outcomes, known)
    for model, dataset in partly:
        if models[model].group != "own":
            raise InputError(f"{model} lacks some {dataset} towers: it ran on other test data.")
    listed = model_roster(models, outcomes, partial={model for model, _ in partly})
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
    write_csv(fall_accuracy(answers, people, bootstrap, known).merge(labels), accuracy)
    write_csv(accuracy_by_fitting(answers).merge(labels), by_fitting)
    write_csv(accuracy_by_height(pd.concat([answers, people]), bootstrap), by_height)
    write_csv(accuracy_by_margin(answers, bootstrap), by_margin)
    write_csv(reliability_bins(answers), reliability)
    write_csv(mask_scores(outcomes, fall_models), masks)
