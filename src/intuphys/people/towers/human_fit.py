"""Every model against every study's votes. An observer meets a study with numbers fitted to the others."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from intuphys.people.comparison import mean_answers, noise_ceiling, score_points
from intuphys.people.towers.observers import FAMILIES, Observer
from intuphys.people.towers.percepts import Percept, read_percepts
from intuphys.people.towers.studies import RESPONSES_KIND, UNMATCHED, read_published
from intuphys.people.trials import listed
from intuphys.stats.intervals import Bootstrap
from intuphys.storage import read_table, write_csv, write_table
from intuphys.towers.predictions.predictor import KIND as PREDICTIONS_KIND
from intuphys.towers.scoring.roster import read_roster

FIT_KIND, VOTES_KIND = "tower_observer", "tower_votes"
# What we set out to reach with one model.
TARGETS = {"lerer2016": 0.64, "schulze_buschoff2025": 0.88, "doyle": 0.80}
NONE = "none"  # held out of the fit that meets a user's own study
TOWER = ["dataset", "id"]

Percepts = Mapping[tuple[str, str], Percept]


def write_observer(
    observer: str,
    published: list[Path],
    datasets: list[str],
    percepts: list[Path],
    draws: int,
    seed: int,
    out: Path,
) -> None:
    """Fit to each two of the published studies, and to all three."""
    from intuphys.people.towers.fitting import fit_folds  # brings in PyMC

    seen = _read_percepts(datasets, percepts)
    means = _means(read_published(published))
    means = means[[tower in seen for tower in _towers(means)]]
    folds = {held_out: [study for study in TARGETS if study != held_out] for held_out in (*TARGETS, NONE)}
    fitted = fit_folds(observer, means, [seen[tower] for tower in _towers(means)], folds, draws, seed)
    table = pd.concat({fold: each.posterior for fold, each in fitted.items()}, names=["held_out"])
    write_table(table.reset_index("held_out").assign(model=observer), out, FIT_KIND)


def study_points(
    study: str, means: pd.DataFrame, answers: pd.DataFrame, fits: pd.DataFrame, seen: Percepts
) -> pd.DataFrame:
    """Each observer's and each model's prediction beside the votes on each tower that it was run on."""
    shown = [seen[tower] for tower in _towers(means)]
    observed = [
        means.assign(model=observer.name, p_fall=observer.judge(shown)["p_fall"].to_numpy())
        for observer in _observers(fits, study if study in TARGETS else NONE)
    ]
    points = pd.concat([*observed, answers[["model", *TOWER, "p_fall"]].merge(means)])
    return points.assign(stimulus=points["dataset"] + "/" + points["id"], prediction=points["p_fall"])


def write_human_fit(
    responses: Path,
    predictions: list[Path],
    model_answers: Path,
    roster: Path,
    fits: list[Path],
    datasets: list[str],
    percepts: list[Path],
    bootstrap: Bootstrap,
    human_fit: Path,
    differences: Path,
    parameters: Path,
    votes: Path,
) -> None:
    fitted, seen = _read_all(fits, FIT_KIND), _read_percepts(datasets, percepts)
    recorded = read_table(model_answers, "tower_model_answers")
    models = pd.concat(
        [
            pd.DataFrame(
                {"model": name, "label": FAMILIES[name].label, "group": "observer"}
                for name in fitted["model"].unique()
            ),
            read_roster(roster).query("falls")[["model", "label", "group"]],
            recorded[["model"]]
            .drop_duplicates()
            .assign(label=lambda rows: rows["model"], group="vision-language"),
        ]
    )
    answers = models[["model"]].merge(pd.concat([_read_all(predictions, PREDICTIONS_KIND), recorded]))
    every = _means(read_table(responses, RESPONSES_KIND))
    tables, pairs, points = [], [], []
    for study, of_study in every.groupby("study", sort=False):
        means = of_study[of_study["dataset"] != UNMATCHED]
        scores = pd.DataFrame(columns=["model", "stimuli", "r", "low", "high"])
        if len(means):
            compared = score_points(study_points(str(study), means, answers, fitted, seen), bootstrap)
            scores = compared.models
            pairs.append(
                compared.differences[compared.differences["model"].isin(FAMILIES)].assign(study=study)
            )
            points.append(compared.points.assign(study=study))
        tables.append(_study_rows(str(study), models.merge(scores, "left"), every))
    leading = [
        "model",
        "study",
        "r",
        "r_low",
        "r_high",
        "towers",
        "label",
        "group",
        "target",
        "fitted_to",
        "note",
    ]
    write_csv(pd.concat(tables)[leading], human_fit)
    write_csv(
        pd.concat(pairs).rename(columns={"stimuli": "towers"}).set_index("study").reset_index(), differences
    )
    write_csv(fitted.set_index("model").reset_index(), parameters)
    write_table(pd.concat(points), votes, VOTES_KIND)


def write_stimulus_predictions(
    predictions: list[Path], fits: list[Path], datasets: list[str], percepts: list[Path], out: Path
) -> None:
    """Every model's and observer's prediction for each of a user's own stimuli."""
    observed = [
        observer.judge(read_percepts(path)).assign(dataset=name)
        for name, path in zip(datasets, percepts, strict=True)
        for observer in _observers(_read_all(fits, FIT_KIND), NONE)
    ]
    table = pd.concat([*observed, _read_all(predictions, PREDICTIONS_KIND)])[
        ["dataset", "model", "id", "p_fall"]
    ]
    write_csv(table.sort_values(["dataset", "model"], kind="stable"), out)


def _study_rows(study: str, scores: pd.DataFrame, every: pd.DataFrame) -> pd.DataFrame:
    """One study's part of the table, with its ceiling and what a reader must know beside each figure."""
    shown, others = every[every["study"] == study], [name for name in TARGETS if name != study]
    means, unmatched = shown[shown["dataset"] != UNMATCHED], shown.loc[shown["dataset"] == UNMATCHED, "id"]
    shared = len(set(_towers(means)) & set(_towers(every[every["study"].isin(others)])))

    def note(row: Any) -> str:
        if row.model == "ceiling":
            return f"No model was run on {listed(unmatched)}." if len(unmatched) else ""
        if pd.isna(row.stimuli):
            return "Not run on these towers."
        if row.stimuli < len(means):
            return f"Run on {row.stimuli:.0f} of the {len(means)} towers."
        return (
            f"The fit saw other people's votes on {shared} of these towers."
            if shared and row.group == "observer"
            else ""
        )

    ceiling = {"model": "ceiling", "label": "Noise ceiling", "group": "reference", "stimuli": len(means)}
    rows = pd.concat([scores, pd.DataFrame([ceiling | {"r": noise_ceiling(means)}])], ignore_index=True)
    return (
        rows.assign(
            study=study,
            target=TARGETS.get(study),
            fitted_to=(rows["group"] == "observer").map({True: " ".join(others)}),
            note=[note(row) for row in rows.itertuples()],
            towers=rows["stimuli"].fillna(0).astype(int),
        )
        .rename(columns={"low": "r_low", "high": "r_high"})
        .astype({"r": float, "r_low": float, "r_high": float})
    )


def _means(responses: pd.DataFrame) -> pd.DataFrame:
    """The mean answers by study and tower, with the studies in the order given."""
    trials = responses.rename(columns={"subject": "participant"})
    return pd.concat(
        mean_answers(rows, ["study", *TOWER]) for _, rows in trials.groupby("study", sort=False)
    ).reset_index(drop=True)


def _observers(fits: pd.DataFrame, held_out: str) -> Iterator[Observer]:
    for name, rows in fits[fits["held_out"] == held_out].groupby("model", sort=False):
        yield Observer(str(name), dict(zip(rows["parameter"], rows["mean"], strict=True)))


def _towers(rows: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(rows["dataset"], rows["id"], strict=True))


def _read_percepts(datasets: list[str], paths: list[Path]) -> Percepts:
    named = zip(datasets, paths, strict=True)
    return {(dataset, each.id): each for dataset, path in named for each in read_percepts(path)}


def _read_all(paths: list[Path], kind: str) -> pd.DataFrame:
    return pd.concat([read_table(path, kind) for path in paths], ignore_index=True)
