"""A study's responses as CSV, with the true answers beside them."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from intuphys.people.response_file import ResponseStore
from intuphys.spreadsheets import write_sheet
from intuphys.study.responses import read_participants, read_puck_responses, read_tower_responses


def export_trials(responses: Path, stream: TextIO, downloads: Path) -> None:
    with ResponseStore.reading(responses) as store:
        scored = {"towers": _scored_towers, "pucks": _scored_pucks}[store.study]
    _write(scored(responses, downloads), stream)


def export_participants(responses: Path, stream: TextIO) -> None:
    _write(read_participants(responses), stream)


def _scored_towers(responses: Path, downloads: Path) -> pd.DataFrame:
    trials = read_tower_responses(responses, practice=True)
    if (trials["dataset"] == "real").any():
        from intuphys.sources.download import download
        from intuphys.sources.tower_photos import METADATA, parse_labels

        labels = parse_labels(download("tower_records", downloads, [METADATA])).set_index("id")
        trials = trials.assign(**{name: trials["id"].map(labels[name]) for name in ("n_blocks", "fell")})
    return trials.assign(correct=trials["says_fall"] == trials["fell"])


def _scored_pucks(responses: Path, downloads: Path) -> pd.DataFrame:
    from intuphys.pucks.theory import ANSWERS, QUESTIONS
    from intuphys.study.puck_design import CANT_TELL, fetch_stimuli

    scenes, theories = fetch_stimuli(downloads)
    truth = pd.DataFrame(
        [
            (scene.id, name, item, ANSWERS[name][answer] if present else CANT_TELL)
            for scene in scenes.values()
            for (name, item), answer, present in zip(
                QUESTIONS, theories[scene.id], scene.present, strict=True
            )
        ],
        columns=["scene", "property", "item", "truth"],
    )
    trials = read_puck_responses(responses).drop(columns="truth").merge(truth, how="left")
    return trials.assign(correct=trials["answer"] == trials["truth"])


def _write(table: pd.DataFrame, stream: TextIO) -> None:
    cells = table.astype(object).where(table.notna(), None)
    write_sheet(stream, list(table.columns), cells.itertuples(index=False))
