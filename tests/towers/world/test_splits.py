import hashlib

import numpy as np
import pandas as pd
import pytest

from intuphys.towers.world import generation
from intuphys.towers.world.boxes import corners, posed_boxes
from intuphys.towers.world.label_check import write_agreement, write_second_opinions
from intuphys.towers.world.scene import SceneTable
from intuphys.towers.world.simulation import Simulator, at_mask_times

# Changing this changes the test set under every published figure.
PINNED_TEST_SCENES = "96f62133b30508fd"


@pytest.fixture(scope="module")
def test_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "test.parquet"
    generation.write_split("test", 300, 0, path)
    return path


@pytest.fixture(scope="module")
def towers(test_file):
    return SceneTable.read(test_file)


def test_the_test_scenes_are_pinned(towers):
    # Not the later poses: falls are chaotic, so they may differ between processors.
    rows = [(s.id, s.fell, s.look_seed, s.colors.tolist(), s.poses[0].round(3).tolist()) for s in towers]
    rows += [np.round(list(vars(scene.camera).values()), 3).tolist() for scene in towers]
    assert hashlib.sha256(repr(rows).encode()).hexdigest()[:16] == PINNED_TEST_SCENES


def test_heights_and_outcomes_are_balanced(towers):
    assert towers.summary.groupby(["n_blocks", "fell"]).size().tolist() == [50] * 6


def test_many_towers_lie_near_tipping_on_both_sides(towers):
    margins = towers.summary["margin"]
    assert (margins.abs() < 0.05).mean() >= 0.2
    assert np.histogram(margins, [-0.02, -0.01, 0, 0.01, 0.02])[0].all()


def test_cameras_keep_to_the_stated_ranges_and_see_every_lean(towers):
    leans = []
    for scene in towers:
        view, tower = scene.camera.view(224), posed_boxes(scene.half_sizes, scene.poses[0])
        points = corners(tower)
        widths = view.focal / ((tower.centres - view.eye) @ view.axes[2])
        sight = view.eye - (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2
        assert np.all((widths >= 30) & (widths <= 50))
        assert 5 <= np.degrees(np.arcsin(sight[2] / np.linalg.norm(sight))) <= 30
        assert np.abs(view.project(points) - 112).max() < 112
        leans.append(np.arctan2(*tower.centres[-1, 1::-1]) - scene.camera.heading)
    assert np.histogram(np.mod(leans, 2 * np.pi), 8)[0].min() > 20


def test_a_stored_scene_replays_exactly(towers):
    scene = towers[5]
    with Simulator() as simulator:
        replayed = at_mask_times(list(simulator.frames(scene.half_sizes, scene.poses[0])))
    assert scene.fell
    np.testing.assert_array_equal(replayed.astype(np.float32), scene.poses)


def test_scenes_do_not_depend_on_processes_or_shards(towers, monkeypatch):
    monkeypatch.setattr(generation, "TOWERS_PER_TASK", 5)
    for scene, expected in zip(generation.TowerSet("test", 0).scenes(12, processes=2), towers, strict=False):
        np.testing.assert_array_equal(scene.poses.astype(np.float32), expected.poses)
        assert (scene.id, scene.camera) == (expected.id, expected.camera)


def test_splits_share_no_tower(towers):
    others = [scene for name in ("train", "validation") for scene in generation.TowerSet(name, 0).scenes(12)]
    starts = [scene.poses[0].astype(np.float32).tobytes() for scene in (*towers, *others)]
    assert len(set(starts)) == len(starts)


def test_labels_agree_with_statics_and_a_plain_run_beyond_the_band(test_file, tmp_path):
    write_second_opinions(test_file, 60, tmp_path / "checks.parquet")
    write_agreement(tmp_path / "checks.parquet", tmp_path / "agreement.csv")
    beyond = pd.read_csv(tmp_path / "agreement.csv").iloc[0]
    assert beyond["n"] > 45
    assert beyond["agree_statics"] == beyond["agree_plain"] == 1
