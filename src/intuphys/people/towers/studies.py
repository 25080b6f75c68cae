"""Every study's tower responses in one table, each under the name that this run gives its tower."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.people.trials import Scale, find_stimuli, listed, read_trials
from intuphys.storage import read_table, write_table
from intuphys.towers.scoring.outcomes import TRUTH_COLUMNS, TRUTH_KIND, with_real_splits
from intuphys.towers.stimuli import read_stimuli

RESPONSES_KIND, TRIALS_KIND = "tower_study_responses", "tower_trials"
STUDY_NAMES = {"lerer2016": "Lerer et al. 2016", "schulze_buschoff2025": "Schulze Buschoff et al. 2025"}
UNMATCHED = "unmatched"  # the data set of towers that are in none of this run's sets
COLUMNS = ["study", "dataset", "subject", "id", "response"]
SIMULATED = ["fell", "n_blocks", "margin"]


@dataclass(frozen=True)
class OwnStudy:
    name: str
    stimuli: str | None = None  # the set that it showed
    scale: Scale | None = None


def as_responses(votes: pd.DataFrame) -> pd.DataFrame:
    """A published study's yes-or-no answers, on the scale that ratings share."""
    return votes.assign(response=1.0 * votes["says_fall"])[COLUMNS]


def read_published(paths: list[Path]) -> pd.DataFrame:
    return as_responses(pd.concat([read_table(path, "tower_responses") for path in paths], ignore_index=True))


def own_responses(study: OwnStudy, trials: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Find each trial's tower among the `known` (dataset, id, digest, margin).

    Participants are numbered, so that what they typed reaches no table or figure.
    """
    if "response" not in trials:
        raise InputError(f"The study {study.name} is about pucks: name it under pucks.responses.")
    stored = trials.reindex(columns=["dataset", "digest", *SIMULATED])
    shown = study.stimuli or ("real" if stored["dataset"].isin(["real"]).all() else None)
    if shown:
        known = known[known["dataset"] == shown]
    elif (stored["digest"].isna() & stored["margin"].isna()).any():
        raise InputError(
            f"The trials of {study.name} name their stimuli but not their set, and names recur between sets. "
            f"Give the study `stimuli`, as one of {', '.join(known['dataset'].unique())}."
        )
    places = find_stimuli(trials, known)
    found = known.iloc[places].set_axis(trials.index)
    # A response file of version 0.1 has no digests. There the margin tells towers of one name apart.
    is_same = stored["margin"].isna() | ((stored["margin"] - found["margin"]).abs() < 1e-4)
    matched = (places >= 0) & (stored["digest"].notna() | is_same)
    if not matched.all():
        unknown = f"{study.name} showed towers that are not in {shown or 'any set of this run'}"
        unknown += f": {listed(trials['stimulus'][~matched])}."
        # The photos may have been cut down to the dev photos on purpose.
        if study.stimuli and not (shown == "real" and matched.any()):
            raise InputError(unknown)
        print(f"{unknown} No model is compared on those.")
    return stored[SIMULATED].assign(
        study=study.name,
        dataset=found["dataset"].where(matched, UNMATCHED),
        subject=(pd.factorize(trials["participant"])[0] + 1).astype(str),
        id=found["id"].where(matched, trials["stimulus"]),
        response=trials["response"],
    )


def join_trials(responses: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The responses about towers whose outcome is known. Unmatched towers bring their own."""
    is_unmatched = responses["dataset"] == UNMATCHED
    matched = responses.loc[~is_unmatched, COLUMNS].merge(truth, on=["dataset", "id"])
    unmatched = responses[is_unmatched].reindex(columns=matched.columns).dropna(subset="fell")
    trials = pd.concat([matched, unmatched], ignore_index=True)
    trials = trials.astype({column: truth[column].dtype for column in TRUTH_COLUMNS} | {"fell": bool})
    # The middle of a rating scale leans neither way.
    trials["says_fall"] = (np.sign(trials["response"] - 0.5) + 1) / 2
    trials["label"] = "People, " + trials["study"].replace(STUDY_NAMES)
    return pd.concat(with_real_splits(study) for _, study in trials.groupby("study", sort=False))


def write_trials(
    published: list[Path],
    truth: list[Path],
    studies: list[OwnStudy],
    files: list[Path],
    datasets: list[str],
    stimuli: list[Path],
    responses: Path,
    trials: Path,
) -> None:
    """Write all `responses`, and as `trials` those about towers whose outcome is known."""
    outcomes = pd.concat([read_table(path, TRUTH_KIND) for path in truth], ignore_index=True)
    recorded = read_published(published)
    scored = outcomes.loc[outcomes["dataset"] == "real", "id"]
    tables = [recorded[(recorded["dataset"] != "real") | recorded["id"].isin(scored)]]
    known = pd.DataFrame(
        [
            (name, each.id, each.digest)
            for name, path in zip(datasets, stimuli, strict=True)
            for each in read_stimuli(path)
        ],
        columns=["dataset", "id", "digest"],
        dtype="str",
    ).merge(outcomes[["dataset", "id", "margin"]], "left")
    for study, path in zip(studies, files, strict=True):
        tables.append(own_responses(study, read_trials(path, study.scale), known))
    every = pd.concat(tables, ignore_index=True)
    write_table(every[COLUMNS], responses, RESPONSES_KIND)
    write_table(join_trials(every, outcomes), trials, TRIALS_KIND)
