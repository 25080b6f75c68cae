import csv
import io
import json

import numpy as np
import pytest
from PIL import ExifTags, Image
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.render import render_image


@pytest.fixture(scope="module")
def towers():
    """A standing and a falling tower of three blocks."""
    scenes = TowerSet("command", 0, heights=(3,), distance=(0.15, 1)).scenes(2)
    return [Image.fromarray(render_image(scene, 400)) for scene in scenes]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(*arguments):
    return CliRunner().invoke(app, ["towers", "predict", *map(str, arguments)])


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_every_format_of_a_folder_gets_the_right_answer(towers, tmp_path):
    stands, falls = towers
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    falls.transpose(Image.Transpose.ROTATE_90).save("a.JPG", exif=exif, quality=92)
    falls.convert("RGBA").save("b.webp", quality=92)
    stands.save("c.png")
    result = predict(tmp_path, "--format", "csv")
    assert result.exit_code == 0
    assert result.stdout.startswith("image,n_blocks,p_fall,")
    assert [(row["n_blocks"], round(float(row["p_fall"]))) for row in rows_of(result)] == [
        ("3", 1),
        ("3", 1),
        ("3", 0),
    ]


def test_an_unreadable_file_is_named_and_the_others_still_run(towers, tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    towers[1].save("good.png")
    result = predict("broken.png", "missing.png", "good.png", "--format", "json")
    assert result.exit_code == 1
    assert "broken.png" in result.stderr
    assert "missing.png" in result.stderr
    assert [row["n_blocks"] for row in json.loads(result.stdout)] == [None, None, 3]


def test_no_tower_gives_an_empty_probability():
    Image.new("RGB", (200, 150), "grey").save("=wall.png")
    (row,) = rows_of(predict("=wall.png", "--format", "csv"))
    assert (row["image"], row["p_fall"], row["status"]) == ("'=wall.png", "", "no tower found")
    assert "no tower found" in predict("=wall.png").stdout


def test_pictures_of_one_name_each_get_their_drawings(towers):
    towers[0].save("tower.png")
    towers[1].save("tower.jpg", quality=92)
    assert predict("tower.png", "tower.jpg", "--out", "drawn").exit_code == 0
    assert Image.open("drawn/tower.fall.gif").n_frames == 1
    assert Image.open("drawn/tower-2.fall.gif").n_frames > 8
    assert (np.array(Image.open("drawn/tower-2.overlay.png")) == (230, 159, 0)).all(axis=2).sum() > 500


def test_a_models_masks_are_drawn_and_a_model_without_any_says_so(towers, tmp_path):
    (tmp_path / "all_red.py").write_text(
        "import numpy as np\n"
        "from intuphys.towers import Prediction\n"
        "masks = np.full((1, 4, 5, 56, 56), -20.0)\n"
        "masks[:, :, 1] = 0\n"
        "make = lambda: lambda images: Prediction(np.array([0.25]), masks)\n"
    )
    towers[0].convert("L").save("grey.png")
    result = predict("grey.png", "--model", "all_red:make", "--out", "drawn", "--format", "csv")
    assert [row["p_fall"] for row in rows_of(result)] == ["0.25"]
    drawn = np.asarray(Image.open("drawn/grey.masks.png").convert("RGB"), int)
    assert np.mean(drawn[..., 0] - drawn[..., 2] > 150) > 0.4
    refusal = predict("grey.png", "--model", "random", "--out", "drawn")
    assert refusal.exit_code == 2
    assert "random predicts no masks" in refusal.stderr
