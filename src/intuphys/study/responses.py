"""A study's responses as tables, and as CSV with the true answers beside them."""

from pathlib import Path

import pandas as pd

from intuphys.people.response_file import ResponseStore, read_responses

_CONDITIONS = ["digest", "input", "screen_width", "screen_height", "hidden_ms", "resumed"]
_TOWER_COLUMNS = ["participant", "finished", "phase", "trial", "dataset", "id", "says_fall", "rt_ms"]
_TOWER_COLUMNS += ["n_blocks", "fell", "margin", "response", "rating", *_CONDITIONS]
_PUCK_COLUMNS = ["participant", "finished", "group", "trial", "scene", "property", "item", "answer", "views"]
_PUCK_COLUMNS += ["rt_ms", "truth", "dataset", *_CONDITIONS]
_PARTICIPANT_COLUMNS = {
    "participant": "str",
    "status": "str",
    "group": "int64",
    "consented": "bool",
    "n_trials": "int64",
    "started_at": "str",
    "last_answer_at": "object",
    "comments": "object",
}


def read_tower_responses(path: Path, practice: bool = False) -> pd.DataFrame:
    """One row per answered test trial, and with `practice` per practice trial too.

    `n_blocks`, `fell` and `margin` are missing for the paper's photos, whose labels are not stored here.
    """
    trials = read_responses(path, "towers", practice).rename(columns={"stimulus": "id"})[_TOWER_COLUMNS]
    return trials if trials["rating"].notna().any() else trials.astype({"says_fall": bool})


def read_puck_responses(path: Path) -> pd.DataFrame:
    """One row per question of each answered video. `truth` is missing for the paper's scenes."""
    return read_responses(path, "pucks").rename(columns={"stimulus": "scene"})[_PUCK_COLUMNS]


def read_participants(path: Path) -> pd.DataFrame:
    """One row per person who started either study, with their status and comments."""
    with ResponseStore.reading(path) as store:
        rows = [
            {
                "participant": participant.name,
                "status": participant.status,
                "group": participant.group + 1,
                "consented": participant.consented,
                "n_trials": len(participant.answered("tower", "video")),
                "started_at": participant.started_at,
                "last_answer_at": participant.answers[-1].saved_at if participant.answers else None,
                **next((saved.answer for _, saved in participant.answered("comments")), {}),
            }
            for participant in store.participants()
        ]
    return pd.DataFrame(rows, columns=list(_PARTICIPANT_COLUMNS)).astype(_PARTICIPANT_COLUMNS)
