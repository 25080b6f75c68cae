import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from intuphys import towers
from intuphys.errors import InputError
from intuphys.outputs import claiming


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "towers.parquet"
    towers.generate(6, out=path)
    return path


def test_a_table_filtered_and_reordered_in_pandas_opens(stored, tmp_path):
    frame = pd.read_parquet(stored).iloc[[5, 0, 3]].assign(note="mine")
    frame = frame.astype({"fell": int, "margin": float, "id": "category"})
    frame.to_parquet(tmp_path / "some.parquet")
    expected = towers.render(stored, 32, time=4)[[5, 0, 3]]
    for source in (frame, tmp_path / "some.parquet"):
        assert towers.SceneTable.of(source).summary["id"].tolist() == frame["id"].tolist()
        np.testing.assert_array_equal(towers.render(source, 32, time=4), expected)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda frame: frame.assign(fell=frame["fell"] ^ (frame.index == 2)), "000002 has a label `fell`"),
        (lambda frame: frame.assign(margin=-frame["margin"]), "`margin` that contradicts"),
        (lambda frame: frame.assign(n_blocks=3), "do not fit its n_blocks"),
        (lambda frame: frame.assign(margin=np.nan), "margin"),
        (lambda frame: frame.assign(fell="maybe"), "wrong type"),
        (lambda frame: frame.drop(columns="poses"), "lacks poses"),
        (lambda frame: pd.concat([frame, frame]), "is there twice"),
        (lambda frame: frame.head(0), "no towers"),
    ],
)
def test_an_edit_that_contradicts_the_scenes_is_refused(stored, tmp_path, edit, cause):
    edit(pd.read_parquet(stored)).to_parquet(tmp_path / "edited.parquet")
    with pytest.raises(InputError, match=cause):
        towers.SceneTable.read(tmp_path / "edited.parquet")


def test_a_table_of_the_first_release_opens_as_the_same_towers(stored, tmp_path):
    columns = ["id", "n_blocks", "fell", "margin", "colors", "half_sizes", "poses", "camera", "look_seed"]
    stamp = {"intuphys.kind": "tower scenes", "intuphys.format_version": "1"}
    pq.write_table(
        pq.read_table(stored, columns=columns).replace_schema_metadata(stamp), tmp_path / "old.parquet"
    )
    old, new = towers.SceneTable.read(tmp_path / "old.parquet"), towers.SceneTable.read(stored)
    pd.testing.assert_frame_equal(old.to_pandas(), new.to_pandas())


def test_a_name_that_another_command_is_writing_is_refused(tmp_path):
    with claiming(tmp_path / "a.parquet"), pytest.raises(InputError, match="Another command"):
        towers.generate(1, out=tmp_path / "a.parquet", overwrite=True)
