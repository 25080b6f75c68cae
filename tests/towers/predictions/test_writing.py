import numpy as np
import pytest

from intuphys.errors import RunError
from intuphys.storage import read_table
from intuphys.towers.predictions.gallery import read_gallery
from intuphys.towers.predictions.predictor import Prediction, to_model_input
from intuphys.towers.predictions.writing import write_mask_gallery, write_predictions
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


def test_rows_line_up_with_their_images(oracle, scene_file, photo_file, tmp_path):
    write_predictions("oracle", oracle, ["synthetic", "mine"], [scene_file, photo_file], tmp_path / "p")
    table = read_table(tmp_path / "p", "tower_predictions")
    towers, photos = table[table.dataset == "synthetic"], table[table.dataset == "mine"]
    truth = SceneTable.read(scene_file).summary
    assert towers[["id", "p_fall", "n_blocks"]].values.tolist() == (
        truth[["id", "fell", "n_blocks"]].values.tolist()
    )
    assert (towers.mask_iou == 1).all()
    np.testing.assert_allclose(towers.mask_log_likelihood, np.log(0.8))
    assert photos.id.tolist() == ["224.png", "400.png", "90.png"]
    assert photos[["mask_iou", "mask_log_likelihood"]].isna().all(axis=None)


def test_logits_are_not_taken_for_probabilities(photo_file, tmp_path):
    with pytest.raises(RunError, match="from 0 to 1"):
        write_predictions(
            "m", lambda x: Prediction(np.full(len(x), 3.0)), ["mine"], [photo_file], tmp_path / "p"
        )
    assert not (tmp_path / "p").exists()


def test_gallery_keeps_whole_masks_of_every_height(oracle, scene_file, photo_file, tmp_path):
    write_mask_gallery(oracle, scene_file, photo_file, tmp_path / "g")
    scenes = {scene.id: scene for scene in SceneTable.read(scene_file)}
    towers = [exhibit for exhibit in read_gallery(tmp_path / "g") if exhibit.dataset == "synthetic"]
    assert sorted((scenes[each.id].n_blocks, scenes[each.id].fell) for each in towers) == [
        (height, fell) for height in (2, 3, 4) for fell in (False, True, True, True, True)
    ]
    for exhibit in towers:
        np.testing.assert_array_equal(exhibit.masks.argmax(axis=1), render_masks(scenes[exhibit.id]))
        np.testing.assert_allclose(exhibit.masks.max(axis=1), 0.8, atol=1 / 255)


def test_gallery_of_a_classifier_is_empty(scene_file, photo_file, tmp_path):
    write_mask_gallery(lambda x: Prediction(np.zeros(len(x))), scene_file, photo_file, tmp_path / "g")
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
