"""A study's responses as tables, and as CSV with the true answers beside them."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from intuphys.people.response_file import CONDITIONS, ResponseStore, read_responses
from intuphys.spreadsheets import write_sheet

DOWNLOADS = Path("results/external/study_stimuli")
_CONDITIONS = ["digest", *CONDITIONS]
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
    "consent_version": "object",
    "instructions_version": "object",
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
    """One row per person who started either study, with their status and comments.

    Each parameter of the link that they came by has a column, such as `link_PROLIFIC_PID`.
    """
    with ResponseStore.reading(Path(path)) as store:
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
                **participant.arrival,
                **{f"link_{name}": value for name, value in participant.arrival.get("link", {}).items()},
            }
            for participant in store.participants()
        ]
    links = sorted({name for row in rows for name in row if name.startswith("link_")})
    return pd.DataFrame(rows, columns=[*_PARTICIPANT_COLUMNS, *links]).astype(_PARTICIPANT_COLUMNS)


def scored_trials(path: Path) -> pd.DataFrame:
    """Every trial of either study, practice included, with the truth and whether the answer is `correct`."""
    with ResponseStore.reading(path) as store:
        study, downloads = store.study, _downloads_of(store)
    return {"towers": _scored_towers, "pucks": _scored_pucks}[study](path, downloads)


def write_responses(table: pd.DataFrame, stream: TextIO) -> None:
    cells = table.astype(object).where(table.notna(), None)
    write_sheet(stream, list(table.columns), cells.itertuples(index=False))


def _downloads_of(store: ResponseStore) -> Path:
    """Where the server left the papers' stimuli. Older files do not say, but mostly lie in that project."""
    file = store.path.resolve()
    named = [file.parent / store.downloads] if store.downloads else []
    return next(filter(Path.is_dir, [*named, *(folder / DOWNLOADS for folder in file.parents)]), DOWNLOADS)


def _scored_towers(path: Path, downloads: Path) -> pd.DataFrame:
    trials = read_tower_responses(path, practice=True)
    if (is_photo := trials["dataset"] == "real").any():
        from intuphys.sources.download import download
        from intuphys.sources.tower_photos import METADATA, parse_labels

        labels = parse_labels(download("tower_records", downloads, [METADATA])).set_index("id")
        for name in ("n_blocks", "fell"):
            trials.loc[is_photo, name] = trials.loc[is_photo, "id"].map(labels[name])
    trials.insert(_TOWER_COLUMNS.index("margin") + 1, "correct", trials["fell"] == trials["says_fall"])
    return trials


def _scored_pucks(path: Path, downloads: Path) -> pd.DataFrame:
    trials = read_puck_responses(path)
    if (is_papers := trials["dataset"] == "paper").any():
        from intuphys.study.puck_study import fetch_stimuli, true_answers

        scenes, theories = fetch_stimuli(downloads)
        truth = {name: true_answers(scene, theories[name]) for name, scene in scenes.items()}
        questions = trials.loc[is_papers, ["scene", "property", "item"]].itertuples(index=False)
        trials.loc[is_papers, "truth"] = [truth[scene][name][item] for scene, name, item in questions]
    correct = (trials["answer"] == trials["truth"]).astype("boolean").mask(trials["truth"].isna())
    trials.insert(_PUCK_COLUMNS.index("truth") + 1, "correct", correct)
    return trials
