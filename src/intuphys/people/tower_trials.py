"""Every study's tower responses in one table, each beside what its tower did."""

from pathlib import Path

import pandas as pd

from intuphys.errors import InputError
from intuphys.storage import read_table, write_table
from intuphys.study.responses import read_tower_responses
from intuphys.towers.scoring.outcomes import TRUTH_COLUMNS, TRUTH_KIND, with_real_splits

STUDY_NAMES = {"lerer2016": "Lerer et al. 2016", "schulze_buschoff2025": "Schulze Buschoff et al. 2025"}
SIMULATED = ["fell", "n_blocks", "margin"]


def own_responses(study: str, stored: pd.DataFrame) -> pd.DataFrame:
    """Number the participants of a browser study, so that what they typed reaches no table or figure."""
    subjects = (pd.factorize(stored["participant"])[0] + 1).astype(str)
    return stored[["dataset", "id", "says_fall", *SIMULATED]].assign(study=study, subject=subjects)


def join_trials(responses: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Drop answers about photos that are not scored. Synthetic towers bring their own truth."""
    is_photo = responses["dataset"] == "real"
    photos = responses[is_photo].drop(columns=SIMULATED, errors="ignore").merge(truth, on=["dataset", "id"])
    synthetic = responses[~is_photo]
    if len(synthetic):
        _check_same_towers(synthetic, truth)
    trials = pd.concat([photos, synthetic.reindex(columns=photos.columns)], ignore_index=True)
    trials = trials.astype({column: truth[column].dtype for column in TRUTH_COLUMNS} | {"says_fall": bool})
    trials["label"] = "People, " + trials["study"].replace(STUDY_NAMES)
    return pd.concat(with_real_splits(study) for _, study in trials.groupby("study", sort=False))


def write_trials(published: Path, truth: Path, studies: list[str], files: list[Path], out: Path) -> None:
    responses = [read_table(published, "tower_responses")]
    for study, path in zip(studies, files, strict=True):
        stored = read_tower_responses(path)
        if stored.empty:
            raise InputError(f"{path} holds no answered test trial yet.")
        responses.append(own_responses(study, stored))
    write_table(join_trials(pd.concat(responses), read_table(truth, TRUTH_KIND)), out, "tower_trials")


def _check_same_towers(responses: pd.DataFrame, truth: pd.DataFrame) -> None:
    both = responses.merge(truth, on=["dataset", "id"], suffixes=("", "_here"))
    differs = (both["fell"] != both["fell_here"]) | ((both["margin"] - both["margin_here"]).abs() > 1e-4)
    if differs.any():
        study, tower = both.loc[differs, ["study", "id"]].iloc[0]
        raise InputError(f"Study {study} showed another tower under the id {tower} than this run simulated.")
