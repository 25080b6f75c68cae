import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from intuphys import towers
from intuphys.errors import InputError, ModelError
from intuphys.storage import read_table
from intuphys.towers.predictions.gallery import read_gallery
from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.predictions.submission import take_predictions
from intuphys.towers.scoring.evaluation import Recipe, write_mask_gallery, write_predictions
from intuphys.towers.stimuli import to_model_input
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import SceneTable


@pytest.fixture(scope="module")
def oracle(scene_file):
    """Knows each rendered tower by its pixels, and puts 0.8 on the true class of every mask pixel."""
    scenes = list(SceneTable.read(scene_file))
    by_pixels = {render_image(scene).tobytes(): scene for scene in scenes}

    def predict(images):
        assert images.shape[1:] == (224, 224, 3) and images.dtype == np.uint8
        seen = [by_pixels.get(image.tobytes(), scenes[0]) for image in images]
        true = np.array([render_masks(scene) for scene in seen])[:, :, None] == np.arange(5)[:, None, None]
        return Prediction(
            np.array([float(scene.fell) for scene in seen]),
            np.log(np.where(true, 0.8, 0.05)),
            {"n_blocks": [scene.n_blocks for scene in seen]},
        )

    return predict


def making(predictor):
    return Recipe("copy:copy", {"x": predictor}, [])


def brightness(images):
    return images.mean(axis=(1, 2, 3)) / 255


def test_rows_line_up_with_their_images(oracle, scene_file, photo_file, tmp_path):
    sets = [scene_file, photo_file]
    write_predictions("oracle", making(oracle), [], ["synthetic", "mine"], sets, tmp_path / "p")
    table = read_table(tmp_path / "p", "tower_predictions")
    scenes, photos = table[table.dataset == "synthetic"], table[table.dataset == "mine"]
    truth = SceneTable.read(scene_file).summary
    assert scenes[["id", "p_fall", "n_blocks"]].values.tolist() == (
        truth[["id", "fell", "n_blocks"]].values.tolist()
    )
    assert (scenes.mask_iou == 1).all()
    np.testing.assert_allclose(scenes.mask_log_likelihood, np.log(0.8))
    assert photos.id.tolist() == ["224.png", "400.png", "90.png"]
    assert photos[["mask_iou", "mask_log_likelihood"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("predictor", "cause"),
    [
        (lambda x: np.full(len(x), 3.0), "gave p_fall 3 for train3-000000"),
        (lambda x: np.full(len(x), -np.inf), "gave p_fall -inf"),
        (lambda x: np.zeros((len(x), 2)), r"gave shape \(32, 2\)"),
        (lambda x: None, "one p_fall for each picture"),
        (lambda x: ["likely"] * len(x), "could not convert string"),
        (lambda x: 1 / 0, "ZeroDivisionError"),
        (lambda x: Prediction(brightness(x), np.ones((len(x), 4, 5, 56, 56))), "as log probabilities"),
        (lambda x: Prediction(brightness(x), extra={"id": range(len(x))}), "adds a column id"),
        (0.5, "must be a function of pictures"),
    ],
)
def test_a_bad_model_is_named_with_the_cause(predictor, cause, scene_file, tmp_path):
    with pytest.raises(ModelError, match=f"The model mine .*{cause}"):
        write_predictions("mine", making(predictor), [], ["synthetic"], [scene_file], tmp_path / "p")
    assert not (tmp_path / "p").exists()


@pytest.mark.parametrize(
    ("model", "cause"),
    [("nolab.models:make", "No module named 'nolab'"), ("json:make", "has no attribute 'make'")],
)
def test_a_bad_factory_is_named_with_the_cause(model, cause):
    with pytest.raises(ModelError, match=f"The model mine failed in its factory {model}.*{cause}"):
        towers.load_model(model, name="mine")


def test_every_form_of_the_same_towers_gets_the_same_answers(scene_file, tmp_path):
    model, scenes = towers.load_model(brightness), SceneTable.read(scene_file)[:3]
    pictures = towers.render(scenes)
    for name, picture in zip("abc", pictures, strict=True):
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    files = sorted(tmp_path.iterdir())
    forms = [scenes, scenes.to_pandas(), list(scenes), pictures, tmp_path, files, map(Image.open, files)]
    for form in forms:
        np.testing.assert_array_equal(model.predict(form).p_fall, brightness(pictures))
    assert model.predict(tmp_path).id.tolist() == ["a.png", "b.png", "c.png"]
    assert model.predict(pictures[1]).digest[0] == model.predict({"x": files[1]}).digest[0]
    with pytest.raises(InputError, match="Expected RGB bytes"):
        model.predict(pictures / 255)


def test_a_model_run_on_part_of_a_set_meets_the_others_on_that_part(oracle, scene_file):
    truth = SceneTable.read(scene_file).summary
    fallers = truth[truth.fell].assign(model="vlm", p_fall=0.9)[:10]
    never = truth.assign(model="never", p_fall=0.1)
    table = towers.score([never, fallers, towers.load_model(oracle, "oracle")], scene_file)
    rows = table.set_index(["dataset", "model"])
    assert rows.loc["towers", "n"].to_dict() == {"never": 36, "vlm": 10, "oracle": 36}
    assert rows.loc[("towers", "vlm"), "part"] == "10 of 36"
    assert rows.loc[("towers", "oracle"), "iou"] == 1
    assert rows.loc["towers (the part of vlm)", "accuracy"].to_dict() == {"never": 0, "vlm": 1, "oracle": 1}


def test_predictions_for_other_towers_of_the_same_ids_are_refused():
    predictions = towers.load_model("random").predict(towers.generate(2, blocks=2))
    with pytest.raises(InputError, match="custom0-000000 is another tower"):
        towers.score(predictions, towers.generate(2, blocks=3))


def test_a_spreadsheet_is_matched_to_its_sets(scene_file, photo_file, tmp_path):
    def take(text):
        (tmp_path / "vlm.csv").write_text(text)
        known = ["synthetic", "a", "b"], [scene_file, photo_file, photo_file]
        take_predictions("vlm", tmp_path / "vlm.csv", *known, known[0][:2], known[1][:2], tmp_path / "p")
        return read_table(tmp_path / "p", "tower_predictions")[["model", "dataset", "id", "p_fall"]]

    rows = take(
        "image,p_fall,dataset\nx/90.png,0.2,a\n90.png,0.3,b\nout/train3-000001.png,1,\ntrain3-000000,,\n"
    )
    expected = {
        "dataset": ["synthetic", "synthetic", "a"],
        "id": ["train3-000000", "train3-000001", "90.png"],
    }
    pd.testing.assert_frame_equal(
        rows, pd.DataFrame({"model": "vlm", **expected, "p_fall": [np.nan, 1, 0.2]})
    )
    with pytest.raises(InputError, match=r"line 2: 90\.png is in a and in b"):
        take("image,p_fall\n90.png,0.2\n")
    with pytest.raises(InputError, match=r"line 2: 91\.png is in none of the test sets, so the model vlm"):
        take("image,p_fall\n91.png,0.2\n")


def test_the_front_loads_no_heavy_library_until_it_is_needed():
    code = (
        "import sys; from intuphys import towers\n"
        "scenes = towers.generate(2); towers.score(towers.load_model('random'), scenes)\n"
        "print({'torch', 'pymc', 'snakemake'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_gallery_keeps_whole_masks_of_every_height(oracle, scene_file, photo_file, tmp_path):
    write_mask_gallery("oracle", making(oracle), [], scene_file, photo_file, tmp_path / "g")
    scenes = {scene.id: scene for scene in SceneTable.read(scene_file)}
    shown = [exhibit for exhibit in read_gallery(tmp_path / "g") if exhibit.dataset == "synthetic"]
    assert sorted((scenes[each.id].n_blocks, scenes[each.id].fell) for each in shown) == [
        (height, fell) for height in (2, 3, 4) for fell in (False, True, True, True, True)
    ]
    for exhibit in shown:
        np.testing.assert_array_equal(exhibit.masks.argmax(axis=1), render_masks(scenes[exhibit.id]))
        np.testing.assert_allclose(exhibit.masks.max(axis=1), 0.8, atol=1 / 255)


def test_gallery_of_a_classifier_is_empty(scene_file, photo_file, tmp_path):
    write_mask_gallery("plain", making(brightness), [], scene_file, photo_file, tmp_path / "g")
    assert read_gallery(tmp_path / "g") == []


def test_a_tall_photo_keeps_its_proportions_and_its_ends():
    photo = np.full((896, 448, 3), 200, np.uint8)
    photo[:160, 144:304] = photo[-160:, 144:304] = 0
    dark = to_model_input(photo)[..., 0] < 100
    assert dark[:40, 92:132].all() and dark[-40:, 92:132].all()
    assert dark.sum() == 2 * 40 * 40


def test_a_224_px_photo_is_untouched():
    photo = np.random.default_rng(0).integers(0, 256, (224, 224, 3), dtype=np.uint8)
    np.testing.assert_array_equal(to_model_input(photo), photo)
