"""The few figures with which the report opens, taken from a run's tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from intuphys.people.pucks.claims import STATED_ACCURACY
from intuphys.people.pucks.studies import PUBLISHED
from intuphys.report.towers.scores import DATASETS, read_result
from intuphys.towers.scoring.roster import HEADLINE_MODEL

COLUMNS = ["group", "what", "value", "low", "high", "paper"]
FITTINGS = {"unfitted": "nothing fitted to photos", "fitted": "two numbers fitted to the dev photos"}


def headline_figures(files: Sequence[Path]) -> pd.DataFrame:
    """Shares with their intervals and the papers' own. A figure whose table is missing is left out."""
    paths = {path.stem: path for path in files if path.suffix == ".csv"}
    parts = (_physnet, _like_for_like, _pucks, _claims)
    return pd.DataFrame([row for part in parts for row in part(paths)], columns=COLUMNS)


def _rows(paths: Mapping[str, Path], table: str, **wanted: object) -> list[dict[Any, Any]]:
    rows = read_result(paths[table]).to_dict("records") if table in paths else []
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def _figure(group: str, what: str, row: Mapping[str, Any], column: str, paper: float | None = None) -> tuple:
    ends = (row.get(f"{column}_{end}") for end in ("low", "high"))
    return (group, what, row[column], *ends, row.get(f"paper_{column}", paper))


def _physnet(paths: Mapping[str, Path]) -> Iterator[tuple]:
    group = "PhysNet, the tower paper's network"
    for row in _rows(paths, "tower_table1", paper_name="PhysNet"):
        if "real" in row:
            yield _figure(group, "Right on all the paper's photos", row, "real")
        yield _figure(group, "Right on synthetic towers (ours are not the paper's)", row, "synthetic")
    for row in _rows(paths, "tower_table2", paper="physnet"):
        yield _figure(group, "Overlap of predicted and true blocks after 4 s", row, "iou")


def _like_for_like(paths: Mapping[str, Path]) -> Iterator[tuple]:
    models = {row["model"]: "Best network" for row in _rows(paths, "tower_table1", chosen=True)}
    models[HEADLINE_MODEL] = "De-renderer: sees the blocks, then simulates them"
    photos = "real_test" if _rows(paths, "fall_accuracy", dataset="real_test") else "real_dev"
    for column, fitting in FITTINGS.items():
        group = f"Right on the {DATASETS[photos].lower()}, with {fitting}"
        for model, what in models.items():
            for row in _rows(paths, "tower_accuracy_by_fitting", model=model, dataset=photos):
                if column in row:
                    yield _figure(group, what, row, column)
        if column == "unfitted":
            for row in _rows(paths, "tower_table1", model="people"):
                yield _figure(group, "People", row, photos)


def _pucks(paths: Mapping[str, Path]) -> Iterator[tuple]:
    group = "Right about the laws of puck worlds"
    for row in _rows(paths, "puck_accuracy", model="people", study=PUBLISHED, property="all"):
        yield _figure(group, "People", row, "accuracy", STATED_ACCURACY)
    for row in _rows(paths, "puck_accuracy", model="ideal", property="all"):
        yield _figure(group, "Ideal observer, told the exact motion", row, "accuracy")
    for row in _rows(paths, "puck_inference", condition="original_videos"):
        yield _figure(group, "Filter observer, from the videos' pixels", row, "accuracy")


def _claims(paths: Mapping[str, Path]) -> Iterator[tuple]:
    for paper in ("tower", "puck"):
        if claims := _rows(paths, f"{paper}_claims"):
            share = sum(claim["verdict"] == "reproduced" for claim in claims) / len(claims)
            yield _figure("Claims reproduced", f"Of the {paper} paper", {"share": share}, "share")
