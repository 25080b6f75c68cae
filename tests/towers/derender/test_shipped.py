"""The shipped weights, on pictures that they were not trained on."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from intuphys import towers
from intuphys.sources.tower_photos import fetch_photos
from intuphys.towers.derender.calibration import SHIPPED
from intuphys.towers.nets.weights import read_weights
from intuphys.towers.photo_answers import Derenderer
from intuphys.towers.scoring.masks import mask_iou
from intuphys.towers.stimuli import read_stimuli
from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.render import Stage, render_image, render_masks


@pytest.fixture(scope="module")
def judge():
    return Derenderer()


@pytest.fixture(scope="module")
def scenes():
    return list(TowerSet("unseen", 0, heights=(2, 3, 4, 5, 6), distance=(0.1, 1)).scenes(20))


def share_right(answers, scenes):
    return np.mean(
        [
            answer.n_blocks == scene.n_blocks and (answer.p_fall > 0.5) == scene.fell
            for answer, scene in zip(answers, scenes, strict=True)
        ]
    )


def with_cubes(scene, count):
    defaults = {name: getattr(scene, name)[0] for name in ("shapes", "densities", "tints")}
    return replace(
        scene, colors=np.resize(scene.colors, count), half_sizes=np.full((count, 3), 0.5), **defaults
    )


def recompressed(picture):
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=80)
    return Image.open(saved)


def widened(picture):
    return np.pad(picture, ((40, 40), (250, 250), (0, 0)), mode="edge")


def test_the_weights_are_small_and_come_from_a_full_run():
    assert SHIPPED.stat().st_size < 8e6
    assert read_weights(SHIPPED)[1]["run"]["preset"] in ("standard", "paper")


def test_towers_of_two_to_six_are_counted_and_judged(judge, scenes):
    assert share_right([judge(render_image(scene)) for scene in scenes], scenes) >= 0.9


def test_pybullets_own_pictures_are_understood(judge, scenes):
    world, answers = PlainWorld(), []
    for scene in scenes:
        world.load(scene)
        rgba = np.reshape(world.look(320, shadows=False)[0], (320, 320, 4))
        answers.append(judge(rgba[..., :3].astype(np.uint8)))
    assert share_right(answers, scenes) >= 0.85


@pytest.mark.parametrize(
    ("copy", "tolerance"),
    [
        (lambda picture: picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT), 0.002),
        (lambda picture: picture.resize((1100, 1100), Image.Resampling.BICUBIC), 0.015),
        (recompressed, 0.03),
        (widened, 0.02),
    ],
)
def test_a_copy_gets_nearly_the_same_margin(judge, scenes, copy, tolerance):
    pictures = [Image.fromarray(render_image(scene)) for scene in scenes[:8]]
    changes = [judge(np.array(copy(each))).margin - judge(np.array(each)).margin for each in pictures]
    assert np.mean(np.abs(changes)) < tolerance


def test_a_loose_block_is_not_counted(judge, scenes):
    for scene in scenes[:3]:
        beside = upright_poses(1.9 * scene.camera.view(1).axes[:1] * (1, 1, 0) + (0, 0, 0.5), np.ones(1))
        crowded = with_cubes(scene, scene.n_blocks + 1)
        assert (
            judge(render_image(crowded, poses=np.vstack([scene.poses[0], beside]))).n_blocks == scene.n_blocks
        )


def test_pictures_without_a_tower_are_refused(judge, scenes):
    rng = np.random.default_rng(0)
    pictures = [
        *(Stage.of(scene, 224).backdrop for scene in scenes[:6]),
        rng.integers(0, 256, (200, 300, 3), np.uint8),
        np.kron(np.indices((7, 7)).sum(axis=0)[..., None] % 2, np.full((32, 32, 3), 200)).astype(np.uint8),
        np.zeros((1, 1, 3), np.uint8),
        np.zeros((3, 1500, 3), np.uint8),
        render_image(with_cubes(scenes[0], 1), poses=scenes[0].poses[0, :1]),
    ]
    assert [judge(picture).p_fall for picture in pictures] == [None] * len(pictures)


def test_the_dev_photos_are_judged_as_well_as_the_docs_say(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("INTUPHYS_MIRROR", str(mirror))
    photos, labels = fetch_photos("dev", tmp_path)
    (row,) = towers.score(towers.load_model("derender").predict(photos), labels).itertuples()
    # Another processor may round a tower or two to the other side.
    assert row.n == 153 and row.accuracy >= 0.869 - 2.5 / 153


def test_masks_show_the_tower_now_and_its_fall_later(scenes):
    chosen = [scene for scene in scenes if scene.n_blocks <= 3]
    log_masks = Derenderer(rollouts=4).answer(list(read_stimuli(chosen))).log_masks()
    truth, fell = np.stack([render_masks(scene) for scene in chosen]), [scene.fell for scene in chosen]
    np.testing.assert_allclose(np.exp(log_masks).sum(axis=2), 1)
    assert mask_iou(log_masks[:, 0], truth[:, 0]).mean() > 0.93
    unmoved = mask_iou(log_masks[fell, 0], truth[fell, -1])
    assert mask_iou(log_masks[fell, -1], truth[fell, -1]).mean() > unmoved.mean() + 0.1
