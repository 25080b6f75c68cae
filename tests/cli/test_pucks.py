import io
import json
import shutil

import av
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.errors import InputError


def run(*arguments):
    return CliRunner().invoke(app, ["pucks", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    run("generate", "--out", folder, "--count", 2, "--steps", 100, "--seed", 3)
    return folder


def tracks(world, number):
    return world / f"scene{number}.tracks.csv", "--surfaces", world / f"scene{number}.surfaces.csv"


def test_videos_and_tracks_of_a_generated_world_give_its_truth(world):
    truth = yaml.safe_load((world / "truth.yaml").read_text())
    truth["global"] = {"all": truth["global"]}
    records = json.loads(run("infer", world / "scene1.mp4", *tracks(world, 2), "--format", "json").stdout)
    answered = [row for row in records if row["conclusion"] != "can't tell"]
    assert len(records) == 82
    assert len(answered) > 40
    assert all(row["conclusion"] == truth[row["property"]][row["item"]] for row in answered)


def test_pooled_csv_has_one_row_for_every_answer(world):
    table = pd.read_csv(
        io.StringIO(run("infer", *tracks(world, 1), *tracks(world, 2), "--pool", "--format", "csv").stdout)
    )
    assert list(table) == ["file", "property", "item", "answer", "probability"]
    assert table["file"].tolist() == ["pooled"] * 41
    assert table.groupby(["property", "item"])["probability"].sum().tolist() == pytest.approx(
        [1] * 13, abs=1e-5
    )


def test_the_name_of_a_file_changes_nothing_and_stays_text(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(world / "scene1.mp4", "=world2_1.csv")
    renamed, original = (
        pd.read_csv(io.StringIO(run("infer", file, "--format", "csv").stdout))
        for file in ("=world2_1.csv", world / "scene1.mp4")
    )
    assert set(renamed["file"]) == {"'=world2_1.csv"}
    assert renamed["probability"].equals(original["probability"])


def test_a_bad_file_costs_no_other_its_answer(world, tmp_path):
    result = run("infer", tmp_path / "absent.csv", world / "scene1.tracks.csv")
    assert result.exit_code == 1
    assert "absent.csv" in result.stderr
    assert "can't tell" in result.stdout


def test_out_saves_what_was_seen_and_never_overwrites_an_input(world, tmp_path):
    run("infer", world / "scene1.mp4", "--out", tmp_path)
    saved = tmp_path / "scene1"
    assert {path.name for path in saved.iterdir()} == {
        "tracks.csv",
        "surfaces.csv",
        "posterior.png",
        "overlay.mp4",
    }
    with av.open(saved / "overlay.mp4") as container:
        assert container.streams.video[0].frames == 100
    before = (saved / "tracks.csv").stat().st_ino
    shutil.copy(saved / "tracks.csv", tmp_path / "scene1.csv")
    run("infer", tmp_path / "scene1.csv", "--surfaces", saved / "surfaces.csv", "--out", tmp_path)
    assert (saved / "tracks.csv").stat().st_ino == before
    assert (tmp_path / "scene1-2" / "overlay.mp4").exists()


def test_generate_repeats_itself_and_overwrites_nothing(world, tmp_path):
    run("generate", world / "truth.yaml", "--out", tmp_path, "--steps", 100, "--seed", 3, "--no-video")
    assert (tmp_path / "scene1.tracks.csv").read_bytes() == (world / "scene1.tracks.csv").read_bytes()
    with pytest.raises(InputError, match="exists already"):
        run("generate", "--out", tmp_path)
