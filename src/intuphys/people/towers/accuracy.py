"""The accuracy of models beside that of people, on the very towers that each study showed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.people.towers.hierarchy import EFFECTS_KIND, source_of, tower_chances
from intuphys.people.towers.studies import TRIALS_KIND
from intuphys.stats.intervals import UNKNOWN, Bootstrap, Interval, central, correlation
from intuphys.storage import read_table, write_csv
from intuphys.towers.scoring import falls, paper
from intuphys.towers.scoring.outcomes import TRUTH_KIND, with_real_splits
from intuphys.towers.scoring.roster import read_roster
from intuphys.towers.scoring.tables import summarise

ROC_POINTS = np.linspace(0, 1, 51)
NO_STUDY = "(none)"


def gap_to_people(right: np.ndarray, chance: np.ndarray, clusters: pd.Series, seed: int) -> Interval:
    """The interval of a model's accuracy minus people's, on towers like these.

    `right` is the model's credit for each tower, and `chance` (draws, towers) that of a new subject. Each
    draw weights the clusters of towers by the Bayesian bootstrap.
    """
    codes, names = pd.factorize(clusters, sort=True)
    if len(names) < 2:
        return UNKNOWN
    weights = np.random.default_rng(seed).exponential(size=(len(chance), len(names)))[:, codes]
    return central(np.average(right - chance, axis=1, weights=weights))


def against_people(answers: pd.DataFrame, chance: np.ndarray, bootstrap: Bootstrap) -> dict[str, float]:
    """Compare one model with one study. `answers` has id, video, fell, votes and p_fall, a row per tower."""
    p_fall, votes = falls.confidence(answers["p_fall"]), answers["votes"].to_numpy()
    right = falls.credit(answers["p_fall"], answers["fell"])
    row = {"towers": len(answers), "accuracy": right.mean(), "gap": right.mean() - chance.mean()}
    row["gap_low"], row["gap_high"] = gap_to_people(right, chance, answers["id"], bootstrap.seed)
    row["gap_video_low"], row["gap_video_high"] = gap_to_people(
        right, chance, answers["video"], bootstrap.seed
    )
    row["r_votes"], *resampled = correlation(p_fall, votes, bootstrap.weights(len(answers)))
    row["r_votes_low"], row["r_votes_high"] = central(np.array(resampled))
    row["r_truth"] = float(correlation(p_fall, answers["fell"].to_numpy(float)))
    return row


def panels(trials: pd.DataFrame, answers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """By study and data set: the `votes`, beside the answers of each model that was run on its towers."""
    for (study, dataset), responses in trials.groupby(["study", "dataset"], sort=False):
        votes = responses.groupby("id")["response"].mean().rename("votes")
        shared = answers[answers["dataset"] == dataset].join(votes, "id", "inner")
        if len(shared):
            yield study, dataset, shared


def comparison_table(
    trials: pd.DataFrame, answers: pd.DataFrame, posterior: pd.DataFrame, bootstrap: Bootstrap
) -> pd.DataFrame:
    """A model that was run on part of a study's towers meets people on that part."""
    chances = posterior.set_index(["study", "source", "id"])["chance"].sort_index()
    rows: list[dict[str, Any]] = []
    for study, dataset, shared in panels(trials, answers):
        of_study = chances[study, source_of(dataset)]
        truth = shared.drop_duplicates("id").assign(
            model="truth",
            label="The truth",
            group="reference",
            paper="truth",
            p_fall=lambda t: 1.0 * t["fell"],
        )
        for _, towers in pd.concat([shared, truth]).groupby("model", sort=False):
            model, towers = towers.iloc[0], towers.sort_values("id")
            chance = np.stack(of_study[towers["id"]].to_numpy(), axis=1)
            printed = paper.VOTE_CORRELATIONS.get((model["paper"], dataset)) if study == "lerer2016" else None
            rows.append(
                {"study": study, "dataset": dataset, **model[["model", "label", "group"]]}
                | against_people(towers, chance, bootstrap)
                | {"people_accuracy": chance.mean(), "paper_r_votes": printed}
            )
    return pd.DataFrame(rows)


def subject_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Each subject's accuracy on `all` towers and by true height."""
    rows = trials.assign(right=falls.credit(trials["says_fall"], trials["fell"]))
    both = pd.concat([rows.assign(towers="all"), rows.assign(towers=rows["n_blocks"].astype("str"))])
    by = ["study", "label", "dataset", "subject", "towers"]
    return both.groupby(by, sort=False)["right"].agg(n="size", accuracy="mean").reset_index()


def by_study(trials: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Models' answers to each study's towers, and under the study `(none)` to all synthetic ones."""
    studied = [shared.assign(study=study) for study, _, shared in panels(trials, answers)]
    return pd.concat([*studied, answers[answers["dataset"] == "synthetic"].assign(study=NO_STUDY)])


def height_table(trials: pd.DataFrame, studied: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """Accuracy by true height, of `people` and of each model on the same towers."""
    rows = pd.concat([trials.assign(model="people", p_fall=trials["says_fall"]), studied])
    by = ["study", "dataset", "model", "n_blocks"]
    return summarise(rows, by, lambda group: falls.accuracy_summary(group, bootstrap))


def roc_table(trials: pd.DataFrame, studied: pd.DataFrame) -> pd.DataFrame:
    """ROC curves on a fixed grid, for the share of votes (`people`) and each model on the same towers."""
    votes = trials.groupby(["study", "dataset", "id", "fell"], sort=False)["response"].mean()
    scores = pd.concat([votes.reset_index(name="p_fall").assign(model="people"), studied])
    curves = summarise(scores, ["study", "dataset", "model"], _roc_on_grid)
    return curves.explode(["false_alarms", "hits"]).astype({"false_alarms": float, "hits": float})


def _roc_on_grid(rows: pd.DataFrame) -> dict[str, Any]:
    false_alarms, hits = falls.roc(falls.confidence(rows["p_fall"]), rows["fell"].to_numpy(bool))
    on_grid = np.interp(ROC_POINTS, false_alarms, hits).round(3)
    return {"auc": np.trapezoid(hits, false_alarms), "false_alarms": ROC_POINTS, "hits": on_grid}


def write_comparisons(
    predictions: list[Path],
    truth: list[Path],
    responses: Path,
    model_answers: Path,
    roster: Path,
    effects: Path,
    population: Path,
    bootstrap: Bootstrap,
    comparison: Path,
    subjects: Path,
    roc: Path,
    by_height: Path,
    fit: Path,
) -> None:
    models = read_roster(roster).query("falls and not held_out")[
        ["model", "label", "group", "paper", "featured"]
    ]
    known = pd.concat(read_table(path, TRUTH_KIND) for path in truth)
    predicted = pd.concat(
        read_table(path, "tower_predictions")[["model", "dataset", "id", "p_fall"]] for path in predictions
    )
    ours = models.merge(with_real_splits(predicted.merge(known)))
    recorded = read_table(model_answers, "tower_model_answers").merge(known)
    recorded = with_real_splits(recorded).assign(label=lambda rows: rows["model"], group="vision-language")
    answers = pd.concat([ours, recorded], ignore_index=True)
    trials = read_table(responses, TRIALS_KIND)
    chances = tower_chances(trials, read_table(effects, EFFECTS_KIND), bootstrap.seed)
    write_csv(comparison_table(trials, answers, chances, bootstrap), comparison)
    write_csv(subject_table(trials), subjects)
    featured = by_study(trials, ours[ours["featured"]])
    write_csv(roc_table(trials, featured), roc)
    write_csv(height_table(trials, featured, bootstrap), by_height)
    write_csv(read_table(population, "tower_people_population"), fit)
