"""Response files that the first release wrote."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from intuphys.errors import InputError
from intuphys.sources.download import MIRROR_VARIABLE
from intuphys.study.puck_study import CHOICES, PuckStudy, fetch_stimuli
from intuphys.study.reception import Page
from intuphys.study.responses import DOWNLOADS, read_participants, read_tower_responses
from intuphys.study.tower_study import TowerStudy, load_towers

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_holds(rows, name):
    """The released export's columns come first, with the same cells."""
    released = list(csv.DictReader((RELEASED / name).read_text("utf-8").splitlines()))
    assert [list(row.items())[: len(released[0])] for row in rows] == [list(row.items()) for row in released]


def test_towers_export_whole_and_the_file_stays_as_it_is(export):
    path = shutil.copy(RELEASED / "towers.sqlite", "r.sqlite")
    assert_holds(export(), "tower_trials.csv")
    assert_holds(export("--table", "participants"), "tower_participants.csv")
    assert read_tower_responses(path)["says_fall"].dtype == bool
    assert Path(path).read_bytes() == (RELEASED / "towers.sqlite").read_bytes()


def test_towers_go_on_with_their_consent_page_and_keep_ids_that_differ_in_case(run, export):
    shutil.copy(RELEASED / "towers.sqlite", "r.sqlite")
    study = TowerStudy(load_towers(str(RELEASED / "towers.parquet"), 1, 3, DOWNLOADS), 1, 3)
    with pytest.raises(InputError, match="collected with --consent"):
        run(study, ["new"])
    run(study, ["p07"], [{"says_fall": True}] * 7, consent=Page("<p>Consent</p>", {}))
    assert_holds(export()[:4] + [row | {"finished": "False"} for row in export()[4:6]], "tower_trials.csv")
    people = read_participants("r.sqlite")[["participant", "n_trials"]]
    assert people.to_numpy().tolist() == [["P07", 4], ["p07", 4]]


def test_a_file_that_a_photo_study_shared_marks_each_trial_by_its_own_tower(export):
    shutil.copy(RELEASED / "towers.sqlite", "r.sqlite")
    photos = load_towers("real-dev", 0, 1, DOWNLOADS).outcomes
    fallen = next(photo for photo, fell in photos.items() if fell)
    plan = [{"kind": "tower", "phase": "test", "trial": 1, "id": fallen, "dataset": "real"}]
    with closing(sqlite3.connect("r.sqlite")) as file, file:
        file.execute("INSERT INTO participants VALUES (3, 'x', 0, 0, 'started', '', ?)", [json.dumps(plan)])
        file.execute("INSERT INTO answers VALUES (3, 0, ?, 1, '')", [json.dumps({"says_fall": False})])
    *synthetic, photo = export()
    assert_holds(synthetic, "tower_trials.csv")
    assert (photo["fell"], photo["correct"]) == ("True", "False")


def test_pucks_export_whole_from_another_folder_without_a_download_and_go_on(run, export, monkeypatch):
    shutil.copy(RELEASED / "pucks.sqlite", "r.sqlite")
    scenes, _ = fetch_stimuli(DOWNLOADS)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    monkeypatch.setenv(MIRROR_VARIABLE, str(Path.cwd()))
    assert_holds(export(), "puck_trials.csv")
    assert not list(Path.cwd().iterdir())
    rated = {
        "views": 1,
        "ratings": {name: dict.fromkeys(items, "cant_tell") for name, items in CHOICES.items()},
    }
    (person,) = run(PuckStudy(scenes, None, 2), ["c"], [rated] * 4, consent=Page("<p>Consent</p>", {}))
    assert person.status == "finished"
