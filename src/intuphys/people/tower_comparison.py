"""Models beside people, on the very towers that each study showed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.stats.intervals import UNKNOWN, Bootstrap, Interval, central, correlation
from intuphys.storage import read_table, write_csv
from intuphys.towers.scoring import falls, paper
from intuphys.towers.scoring.outcomes import TRUTH_KIND, read_outcomes, with_real_splits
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


def compare(answers: pd.DataFrame, chance: np.ndarray, bootstrap: Bootstrap) -> dict[str, float]:
    """Compare one model with one study. `answers` has id, video, fell, votes and p_fall, a row per tower."""
    p_fall, votes = falls.confidence(answers["p_fall"]), answers["votes"].to_numpy()
    right = falls.credit(answers["p_fall"], answers["fell"])
    picks = bootstrap.picks(len(answers))
    row = {"towers": len(answers), "accuracy": right.mean(), "gap": right.mean() - chance.mean()}
    row["gap_low"], row["gap_high"] = gap_to_people(right, chance, answers["id"], bootstrap.seed)
    row["gap_video_low"], row["gap_video_high"] = gap_to_people(
        right, chance, answers["video"], bootstrap.seed
    )
    row["r_votes"] = float(correlation(p_fall, votes))
    row["r_votes_low"], row["r_votes_high"] = central(correlation(p_fall[picks], votes[picks]))
    row["r_truth"] = float(correlation(p_fall, answers["fell"].to_numpy(float)))
    return row


def panels(trials: pd.DataFrame, answers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """By study and data set: the `votes`, beside the answers of each model that saw all its towers."""
    for (study, dataset), responses in trials.groupby(["study", "dataset"], sort=False):
        votes = responses.groupby("id")["says_fall"].mean().rename("votes")
        shared = answers[answers["dataset"] == dataset].join(votes, "id", "inner")
        complete = shared.groupby("model")["id"].transform("size") == shared["id"].nunique()
        if complete.any():
            yield study, dataset, shared[complete]


def comparison_table(
    trials: pd.DataFrame, answers: pd.DataFrame, posterior: pd.DataFrame, bootstrap: Bootstrap
) -> pd.DataFrame:
    chances = posterior.set_index(["study", "source", "id"])["chance"].sort_index()
    rows: list[dict[str, Any]] = []
    for study, dataset, shared in panels(trials, answers):
        of_study = chances[study, "synthetic" if dataset == "synthetic" else "real"]
        chance = np.stack(of_study[sorted(shared["id"].unique())].to_numpy(), axis=1)
        truth = shared.drop_duplicates("id").assign(
            model="truth",
            label="The truth",
            group="reference",
            paper="truth",
            p_fall=lambda t: 1.0 * t["fell"],
        )
        for _, towers in pd.concat([shared, truth]).groupby("model", sort=False):
            model = towers.iloc[0]
            printed = paper.VOTE_CORRELATIONS.get((model["paper"], dataset)) if study == "lerer2016" else None
            rows.append(
                {"study": study, "dataset": dataset, **model[["model", "label", "group"]]}
                | compare(towers.sort_values("id"), chance, bootstrap)
                | {"people_accuracy": chance.mean(), "paper_r_votes": printed}
            )
    return pd.DataFrame(rows)


def subject_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Each subject's accuracy on `all` towers and by true height."""
    rows = trials.assign(right=trials["says_fall"] == trials["fell"])
    both = pd.concat([rows.assign(towers="all"), rows.assign(towers=rows["n_blocks"].astype(str))])
    by = ["study", "label", "dataset", "subject", "towers"]
    return both.groupby(by, sort=False)["right"].agg(n="size", accuracy="mean").reset_index()


def by_study(trials: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Models' answers to each study's towers, and under the study `(none)` to all synthetic ones."""
    studied = [shared.assign(study=study) for study, _, shared in panels(trials, answers)]
    return pd.concat([*studied, answers[answers["dataset"] == "synthetic"].assign(study=NO_STUDY)])


def height_table(trials: pd.DataFrame, studied: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    """Accuracy by true height, of `people` and of each model on the same towers."""
    rows = pd.concat([trials.assign(model="people", p_fall=1.0 * trials["says_fall"]), studied])
    by = ["study", "dataset", "model", "n_blocks"]
    return summarise(rows, by, lambda group: falls.accuracy_summary(group, bootstrap))


def roc_table(trials: pd.DataFrame, studied: pd.DataFrame) -> pd.DataFrame:
    """ROC curves on a fixed grid, for the share of votes (`people`) and each model on the same towers."""
    votes = trials.groupby(["study", "dataset", "id", "fell"], sort=False)["says_fall"].mean()
    scores = pd.concat([votes.reset_index(name="p_fall").assign(model="people"), studied])
    curves = summarise(scores, ["study", "dataset", "model"], _roc_on_grid)
    return curves.explode(["false_alarms", "hits"]).astype({"false_alarms": float, "hits": float})


def _roc_on_grid(rows: pd.DataFrame) -> dict[str, Any]:
    false_alarms, hits = falls.roc(falls.confidence(rows["p_fall"]), rows["fell"].to_numpy(bool))
    on_grid = np.interp(ROC_POINTS, false_alarms, hits).round(3)
    return {"auc": np.trapezoid(hits, false_alarms), "false_alarms": ROC_POINTS, "hits": on_grid}


def _with_noise_variants(answers: pd.DataFrame) -> pd.DataFrame:
    """Add, as a model of its own, each one's `p_fall_people`: its answer under people's perceptual noise."""
    if "p_fall_people" not in answers:
        return answers
    noisy = answers[answers.groupby("model")["p_fall_people"].transform("count") > 0]
    variants = noisy.assign(
        model=noisy["model"] + "_people",
        label=noisy["label"] + ", with perceptual noise",
        p_fall=noisy["p_fall_people"],
    )
    return pd.concat([answers, variants], ignore_index=True)


def write_comparisons(
    predictions: list[Path],
    truth: Path,
    responses: Path,
    model_answers: Path,
    roster: Path,
    posterior: Path,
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
    ours = models.merge(read_outcomes(predictions, truth))
    recorded = read_table(model_answers, "tower_model_answers").merge(read_table(truth, TRUTH_KIND))
    recorded = with_real_splits(recorded).assign(label=lambda rows: rows["model"], group="vision-language")
    answers = pd.concat([_with_noise_variants(ours), recorded], ignore_index=True)
    trials = read_table(responses, "tower_trials")
    chances = read_table(posterior, "tower_people_posterior")
    write_csv(comparison_table(trials, answers, chances, bootstrap), comparison)
    write_csv(subject_table(trials), subjects)
    featured = by_study(trials, ours[ours["featured"]])
    write_csv(roc_table(trials, featured), roc)
    write_csv(height_table(trials, featured, bootstrap), by_height)
    write_csv(read_table(population, "tower_people_population"), fit)
