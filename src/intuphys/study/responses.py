"""Stored responses as tidy tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from intuphys.errors import InputError
from intuphys.study.store import Participant, Response, ResponseStore

TOWER_COLUMNS = {
    "participant": "str",
    "finished": "bool",
    "phase": "str",
    "trial": "int64",
    "dataset": "str",
    "id": "str",
    "says_fall": "bool",
    "rt_ms": "float64",
    "n_blocks": "Int64",
    "fell": "boolean",
    "margin": "float64",
}
PUCK_COLUMNS = {
    "participant": "str",
    "finished": "bool",
    "group": "int64",
    "trial": "int64",
    "scene": "str",
    "property": "str",
    "item": "str",
    "answer": "str",
    "views": "int64",
    "rt_ms": "float64",
}
PARTICIPANT_COLUMNS = {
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

    `n_blocks`, `fell` and `margin` are missing for real photos, whose labels are not stored here.
    """
    rows = [
        {**_who(participant), **step, **response.answer, "rt_ms": response.rt_ms}
        for participant in _participants(path, "towers")
        for step, response in _answered(participant, "tower")
        if practice or step["phase"] == "test"
    ]
    return _frame(rows, TOWER_COLUMNS)


def read_puck_responses(path: Path) -> pd.DataFrame:
    """One row per question of each answered video. Excluded participants saw none."""
    rows = [
        {
            **_who(participant),
            **step,
            "property": name,
            "item": item,
            "answer": answer,
            "views": response.answer["views"],
            "rt_ms": response.rt_ms,
        }
        for participant in _participants(path, "pucks")
        for step, response in _answered(participant, "video")
        for name, items in response.answer["ratings"].items()
        for item, answer in items.items()
    ]
    return _frame(rows, PUCK_COLUMNS)


def read_participants(path: Path) -> pd.DataFrame:
    """One row per person who started either study, with their status and comments."""
    rows = [
        {
            **_who(participant),
            "status": participant.status,
            "consented": participant.consented,
            "n_trials": len(list(_answered(participant, "tower", "video"))),
            "started_at": participant.started_at,
            "last_answer_at": participant.responses[-1].saved_at if participant.responses else None,
            **next((response.answer for _, response in _answered(participant, "comments")), {}),
        }
        for participant in _participants(path)
    ]
    return _frame(rows, PARTICIPANT_COLUMNS)


def _participants(path: Path, study: str | None = None) -> Iterator[Participant]:
    with ResponseStore.reading(path) as store:
        if study and store.study != study:
            raise InputError(f"{path} holds responses to the {store.study} study, not the {study} study.")
        yield from store.participants()


def _answered(participant: Participant, *kinds: str) -> Iterator[tuple[dict[str, Any], Response]]:
    pairs = zip(participant.plan, participant.responses, strict=False)
    return ((step, response) for step, response in pairs if step["kind"] in kinds)


def _who(participant: Participant) -> dict[str, Any]:
    return {
        "participant": participant.name,
        "finished": participant.status == "finished",
        "group": participant.group + 1,
    }


def _frame(rows: list[dict[str, Any]], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
