import pandas as pd
import pytest

from intuphys import storage
from intuphys.errors import InputError

TABLE = pd.DataFrame({"id": ["007", "8"], "p": [0.25, 1.0]})


@pytest.fixture
def stored(tmp_path):
    storage.write_table(TABLE, tmp_path / "table.parquet", "guesses")
    return tmp_path / "table.parquet"


def test_a_table_comes_back_whole(stored):
    pd.testing.assert_frame_equal(storage.read_table(stored, "guesses"), TABLE)


def test_another_kind_or_a_newer_format_is_refused(stored, monkeypatch):
    with pytest.raises(InputError, match="holds guesses, not scenes"):
        storage.read_table(stored, "scenes")
    monkeypatch.setattr(storage, "FORMAT_VERSIONS", {"guesses": 0})
    with pytest.raises(InputError, match="format version 1"):
        storage.read_table(stored, "guesses")


def test_a_truncated_file_is_named(stored):
    stored.write_bytes(stored.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"table\.parquet is truncated"):
        storage.read_table(stored, "guesses")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(stored):
    before = stored.read_bytes()
    with pytest.raises(OSError, match="disk full"), storage.replacing(stored) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert [file.read_bytes() for file in stored.parent.iterdir()] == [before]
