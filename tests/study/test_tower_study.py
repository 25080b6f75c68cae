import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from intuphys import towers
from intuphys.errors import InputError
from intuphys.study.responses import read_tower_responses
from intuphys.study.tower_study import TowerStudy, load_towers
from intuphys.towers.world.scene import SceneTable, write_scenes

FALLS = {"says_fall": True}


def study_of(stimuli, n_practice=None, n_test=None, points=None):
    return TowerStudy(load_towers(str(stimuli), n_practice, n_test, None), n_practice, n_test, points)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return load_towers("real-dev", None, None, tmp_path_factory.mktemp("photos"))


@pytest.fixture
def pictures(tmp_path):
    """A small picture, and in a subfolder a large one that a phone stored on its side."""
    (tmp_path / "pictures/day 2").mkdir(parents=True)
    Image.new("RGB", (60, 80), (10, 20, 30)).save(tmp_path / "pictures/bär.png")
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "this one falls"
    Image.new("RGB", (2048, 1024), "red").save(tmp_path / "pictures/day 2/IMG_1.JPG", exif=exif)
    return tmp_path / "pictures"


def test_the_papers_plan_has_fifty_towers_with_feedback_then_a_hundred_others(run, photos):
    first, second = run(TowerStudy(photos, None, None), ["a", "b"])
    kinds = ["instructions", *["tower", "feedback"] * 50, "test_begins", *["tower"] * 100, "comments"]
    assert [step["kind"] for step in first.plan] == kinds
    assert len({step["id"] for step in first.plan if step["kind"] == "tower"}) == 150
    assert first.plan != second.plan


def test_labels_of_photos_are_not_stored_but_joined_on_export(run, export, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(TowerStudy(photos, 0, 10), ["a"], [{}, *[FALLS] * 10])
    assert read_tower_responses(tmp_path / "r.sqlite")["fell"].isna().all()
    rows = export()
    assert len(rows) == 10 and all(row["correct"] == str(photos.outcomes[row["id"]]) for row in rows)


def test_too_few_towers_and_unknown_stimuli_are_refused(photos):
    with pytest.raises(InputError, match="need 200 different towers, but there are 153"):
        TowerStudy(photos, 100, 100)
    with pytest.raises(InputError, match="--stimuli must be"):
        study_of("reel")


def test_a_small_design_is_shown_whole_and_ratings_run_from_stays_to_falls(run, export, scene_file):
    study = study_of(scene_file, points=5)
    run(study, ["a"], [{}, *({"rating": rating} for rating in [1, 3, 4, 5] * 3)])
    rows = export()
    assert sorted(row["id"] for row in rows) == sorted(SceneTable.read(scene_file).summary["id"])
    said = [(row["rating"], row["response"], row["says_fall"]) for row in rows[:4]]
    assert said == [("1", "0.0", "False"), ("3", "0.5", ""), ("4", "0.75", "True"), ("5", "1.0", "True")]
    assert (rows[1]["correct"], rows[3]["correct"]) == ("", rows[3]["fell"])
    for answer in ({"rating": 6}, {"rating": 0}, FALLS):
        with pytest.raises(ValueError, match="rating"):
            run(study, ["b"], [{}, answer])
    with pytest.raises(InputError, match="--scale 5, not left out"):
        run(study_of(scene_file), ["c"])


def test_towers_that_only_look_different_cannot_go_on_in_the_same_file(run, scene_file, tmp_path):
    run(study_of(scene_file), ["a"])
    before = (tmp_path / "r.sqlite").read_bytes()
    write_scenes(
        (replace(scene, look_seed=1) for scene in SceneTable.read(scene_file)), tmp_path / "b.parquet"
    )
    with pytest.raises(InputError, match="another stimulus"):
        run(study_of(tmp_path / "b.parquet"), ["b"])
    assert (tmp_path / "r.sqlite").read_bytes() == before
    run(study_of(shutil.copy(scene_file, tmp_path / "moved.parquet")), ["b"])


def test_a_design_of_mixed_shapes_is_shown_as_the_models_see_it(run, export, tmp_path):
    blocks = [{"shape": "cylinder", "color": "teal"}, {"width": 2, "height": 0.3, "dx": [0, 1]}]
    scenes = towers.generate(2, design={"blocks": blocks}, out=tmp_path / "planks.parquet")
    study = study_of(tmp_path / "planks.parquet")
    for scene in scenes:
        shown = Image.open(BytesIO(study.media(f"start/{scene.id}").content))
        assert np.array_equal(shown, towers.render(scene))
    run(study, ["a"], [{}, FALLS, FALLS])
    assert {row["id"]: row["correct"] for row in export()} == {scene.id: str(scene.fell) for scene in scenes}


def test_pictures_are_shown_upright_and_without_metadata(pictures):
    study = study_of(pictures)
    small, large = (study.media(f"start/{name}").content for name in ("bär.png", "day 2/IMG_1.JPG"))
    assert (np.array(Image.open(BytesIO(small))) == (10, 20, 30)).all()
    # Stored digests are of the shrunk picture, so another size would orphan the trials of earlier studies.
    assert Image.open(BytesIO(large)).size == (720, 1440) and b"falls" not in large


def test_pictures_without_labels_have_no_practice_and_no_truth(run, export, pictures):
    with pytest.raises(InputError, match=r"need a labels\.csv"):
        study_of(pictures, n_practice=1)
    run(study_of(pictures), ["a"], [{}, FALLS, FALLS])
    rows = {(row["dataset"], row["id"], row["fell"], row["correct"]) for row in export()}
    assert rows == {("pictures", "bär.png", "", ""), ("pictures", "day 2/IMG_1.JPG", "", "")}


def test_labelled_pictures_are_marked_and_a_replaced_one_is_noticed(run, export, pictures):
    (pictures / "labels.csv").write_text("image;fell\r\nbär.png;no\r\nday 2\\IMG_1.JPG;yes\r\n", "utf-8-sig")
    run(study_of(pictures, n_practice=1), ["a"], [{}, FALLS, {}, {}, FALLS])
    assert {row["id"]: row["correct"] for row in export()} == {"bär.png": "False", "day 2/IMG_1.JPG": "True"}
    Image.new("RGB", (60, 80), "green").save(pictures / "bär.png")
    with pytest.raises(InputError, match=r"another stimulus.*bär\.png"):
        run(study_of(pictures, n_practice=1), ["b"])


def test_trials_carry_the_digests_that_a_models_predictions_do(run, export, pictures):
    run(study_of(pictures), ["a"], [{}, FALLS, FALLS])
    predictions = towers.load_model("centroid_rule").predict(pictures)
    assert {row["id"]: row["digest"] for row in export()} == predictions.set_index("id")["digest"].to_dict()


def test_a_damaged_picture_stops_the_start(pictures):
    (pictures / "cut.png").write_bytes((pictures / "bär.png").read_bytes()[:60])
    with pytest.raises(InputError, match=r"cut\.png"):
        study_of(pictures)
