import json
from io import StringIO

import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.errors import InputError
from intuphys.sources.download import download
from intuphys.sources.tower_photos import parse_labels
from intuphys.towers.export import export_towers
from intuphys.towers.world.generation import write_split
from intuphys.towers.world.scene import SceneTable


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return parse_labels(download("tower_records", tmp_path_factory.mktemp("records")))


@pytest.fixture
def score(tmp_path, monkeypatch, mirror):
    monkeypatch.setenv("INTUPHYS_MIRROR", str(mirror))
    monkeypatch.chdir(tmp_path)

    def run(text, *options):
        (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
        return CliRunner().invoke(app, ["towers", "score", "mine.csv", *options], catch_exceptions=False)

    return run


def rows_of(result):
    return pd.read_csv(StringIO(result.stdout)).set_index(["source", "model", "dataset"]).sort_index()


def test_always_saying_fall_is_set_beside_the_paper_people_and_our_run(score, labels, tmp_path):
    tables = tmp_path / "results/standard/tables"
    tables.mkdir(parents=True)
    (tables / "fall_accuracy.csv").write_text(
        "model,dataset,n,accuracy,label,group,held_out\nphysnet,real,493,0.7,PhysNet,mask,False\n"
    )
    lines = (f"photos/img_frame1_{name}.png,3,0.9" for name in labels["id"])
    rows = rows_of(score("\n".join(["image,n_blocks,p_fall", *lines]), "--format", "csv"))
    assert rows.loc[("yours", "mine"), "n"].to_dict() == {"real": 493, "real_dev": 153, "real_test": 340}
    real = rows.xs("real", level="dataset")["accuracy"]
    assert real["yours", "mine"] == pytest.approx(243 / 493, abs=1e-6)
    assert real["people", "people"] == pytest.approx(0.685, abs=5e-4)
    assert (real["paper", "googlenet"], real["intuphys", "physnet"]) == (0.688, 0.7)


def test_left_out_and_empty_rows_are_misses_and_the_test_photos_stay_unscored(score, labels):
    dev = labels[labels["split"] == "dev"].assign(p_fall=lambda rows: 1.0 * rows["fell"])[["id", "p_fall"]]
    dev.iloc[0, 1] = None
    result = score(dev[:-2].to_csv(index=False), "--format", "json")
    (mine,) = (row for row in json.loads(result.stdout) if row["source"] == "yours")
    assert (mine["dataset"], mine["n"], mine["refused"]) == ("real_dev", 153, 3)
    assert mine["accuracy"] == pytest.approx(150 / 153, abs=1e-6)
    assert "lacks 2 of 153" in result.stderr


def test_synthetic_towers_are_found_in_a_run(score, tmp_path):
    write_split("test", 6, 0, tmp_path / "results/quick/scenes/test.parquet")
    towers = SceneTable.read(tmp_path / "results/quick/scenes/test.parquet").summary
    text = towers.assign(image=towers["id"] + ".png", p_fall=1.0 * towers["fell"]).to_csv(index=False)
    rows = rows_of(score(text, "--format", "csv"))
    assert rows.loc[("yours", "mine", "synthetic"), ["n", "accuracy"]].tolist() == [6, 1]
    assert rows.loc[("paper", "physnet", "synthetic"), "accuracy"] == 0.892


def test_bare_synthetic_ids_need_no_run_and_match_exported_pictures(score, tmp_path):
    write_split("test", 6, 0, tmp_path / "test.parquet")
    export_towers(tmp_path / "test.parquet", tmp_path / "shown")
    towers = SceneTable.read(tmp_path / "test.parquet").summary.assign(p_fall=lambda rows: 1.0 * rows["fell"])
    numbers = towers.assign(id=towers["id"].str[-6:])
    for table, options in [(towers, []), (numbers, []), (towers, ["--labels", "shown/labels.csv"])]:
        rows = rows_of(score(table.to_csv(index=False), "--format", "csv", *options))
        assert rows.loc["yours", ["n", "accuracy"]].values.tolist() == [[6, 1]]


def test_own_pictures_and_several_models_whose_names_stay_text(score, tmp_path):
    (tmp_path / "kitchen/b").mkdir(parents=True)
    for name in ("1.png", "b/1.png"):
        Image.new("RGB", (8, 8)).save(tmp_path / "kitchen" / name)
    (tmp_path / "kitchen/labels.csv").write_text("image,fell\n1.png,1\nb/1.png,0\n")
    text = "model;image;p_fall\n=A1;kitchen/1.png;0,9\n=A1;C:\\kitchen\\b\\1.png;0,2\n[red];1.png;0,1\n"
    rows = rows_of(score(text, "--labels", "kitchen/labels.csv", "--format", "csv"))
    assert rows["accuracy"].to_dict() == {("yours", "'=A1", "kitchen"): 1, ("yours", "[red]", "kitchen"): 0}
    assert "[red]" in score(text, "--labels", "kitchen/labels.csv").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p_fall\n0.5", "needs a column named image or id"),
        ("id,p_fall\n1,90", "line 2: p_fall is 90, outside 0 to 1"),
        ("id,p_fall\n1,0.5\nimg_frame1_1.png,0.5", "line 3: img_frame1_1.png is listed twice"),
        ("id,p_fall\n1,0.5\n84,0.5", "line 3: 84 is neither"),
        ("image,p_fall\n17.png,0.5", "17.png is neither.*--labels"),
    ],
)
def test_bad_files_are_refused_by_line(score, text, message):
    with pytest.raises(InputError, match=message):
        score(text)
