import sqlite3
from contextlib import closing

import pytest

from intuphys.errors import InputError
from intuphys.people.response_file import ResponseStore
from intuphys.study.responses import read_participants, read_puck_responses, read_tower_responses


def collect(path, study="towers", trials=100, name=None):
    with ResponseStore.collecting(path, study, {"--trials": trials}) as store:
        if name:
            store.enrol(name, False, 1, lambda number, group: [{"kind": "comments"}])


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "responses.sqlite"


def test_settings_can_change_only_until_someone_takes_part(path):
    collect(path, trials=5)
    collect(path, name="007")
    with pytest.raises(InputError, match="collected with --trials 100, not 5"):
        collect(path, trials=5)
    with pytest.raises(InputError, match="collected with study towers, not pucks"):
        collect(path, study="pucks")
    assert list(read_participants(path)["participant"]) == ["007"]


@pytest.mark.parametrize(
    "make", [lambda path: path.write_text("a,b\n" * 99), lambda path: execute(path, "CREATE TABLE t (a)")]
)
def test_another_kind_of_file_is_refused_and_left_alone(path, make):
    make(path)
    before = path.read_bytes()
    for attempt in (collect, read_tower_responses):
        with pytest.raises(InputError, match="response file"):
            attempt(path)
    assert path.read_bytes() == before


def test_reading_names_a_missing_file_the_wrong_study_and_a_newer_format(path):
    with pytest.raises(InputError, match="no response file"):
        read_tower_responses(path)
    collect(path)
    assert read_tower_responses(path).empty
    with pytest.raises(InputError, match="the towers study, not the pucks study"):
        read_puck_responses(path)
    execute(path, "PRAGMA user_version = 3")
    with pytest.raises(InputError, match="format version 3"):
        read_tower_responses(path)
