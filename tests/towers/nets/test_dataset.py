from dataclasses import replace

import numpy as np
import pytest
import torch

from intuphys.errors import InputError
from intuphys.towers.nets.dataset import TowerDataset, VariedTowers, joint_targets
from intuphys.towers.world.boxes import upright_poses


def test_heights_are_filtered(scene_file):
    towers = TowerDataset(scene_file, size=32, heights=[2, 4])
    assert len(towers) == len(towers.ids) == 24
    assert {item["n_blocks"].item() for item in VariedTowers(towers, seed=0)} == {2, 4}
    with pytest.raises(InputError, match="no towers of 5 blocks"):
        TowerDataset(scene_file, heights=[2, 5])


def test_varied_item_depends_on_seed_and_index_alone(scene_file):
    towers = TowerDataset(scene_file)
    first = VariedTowers(towers, seed=0)[40]
    other = VariedTowers(towers, seed=0)
    assert not torch.equal(other[4]["image"], first["image"])
    torch.testing.assert_close(other[40], first, equal_nan=True)
    assert not torch.equal(VariedTowers(towers, seed=1)[40]["image"], first["image"])


def test_a_loaders_batch_holds_the_same_items(scene_file):
    varied = VariedTowers(TowerDataset(scene_file), seed=0)
    (batch,) = torch.utils.data.DataLoader(varied, 3, sampler=[35, 36, 2], collate_fn=list)
    torch.testing.assert_close(batch, [varied[35], varied[36], varied[2]], rtol=0, atol=0, equal_nan=True)


def test_each_pass_shows_every_tower_once_in_a_new_order(scene_file):
    towers = TowerDataset(scene_file, size=32, mask_size=None)
    margins = [item["margin"].item() for item in VariedTowers(towers, seed=0, passes=2)]
    assert sorted(margins[:36]) == sorted(margins[36:]) == sorted(item["margin"].item() for item in towers)
    assert margins[:36] != margins[36:]


def test_masks_follow_the_varied_colours_and_camera(scene_file):
    for item in VariedTowers(TowerDataset(scene_file, size=56), seed=0):
        for mask_class, channel in ((1, 0), (2, 1), (3, 2)):
            if (block := item["masks"][0] == mask_class).any():
                assert item["image"][:, block].float().mean(dim=1).argmax() == channel


def test_joint_targets_of_a_tower_worked_out_on_paper(scene_file):
    scene = TowerDataset(scene_file, heights=[3]).scene(0)
    poses = upright_poses(np.array([[0, 0, 0.5], [0.2, 0, 1.5], [0.8, 0.1, 2.5]]), np.zeros(3))
    # Looking along -x, the camera has +y on its right.
    scene = replace(scene, poses=poses[None], camera=replace(scene.camera, heading=np.pi / 2))
    expected = [[0.1, -0.6, -0.1], [0.05, -0.5, 0.0], [np.nan] * 3]
    np.testing.assert_allclose(joint_targets(scene), expected, atol=1e-6)


def test_joint_targets_weigh_the_blocks_and_leave_out_what_is_no_column(scene_file):
    scene = TowerDataset(scene_file, heights=[3]).scene(0)
    scene = replace(scene, camera=replace(scene.camera, heading=0), densities=np.array([1, 1, 3]))
    column = upright_poses(np.array([[0, 0, 0.5], [0, 0, 1.5], [0.4, 0, 2.5]]), np.zeros(3))
    np.testing.assert_allclose(joint_targets(replace(scene, poses=column[None]))[1], [0.3, 0, 0.2], atol=1e-6)
    bridge = upright_poses(np.array([[-0.6, 0, 0.5], [0.6, 0, 0.5], [0, 0, 1.5]]), np.zeros(3))
    assert np.isnan(joint_targets(replace(scene, poses=bridge[None]))).all()


def test_worst_joint_is_the_stored_margin(scene_file):
    for item in TowerDataset(scene_file, size=16, mask_size=None):
        assert np.nanmin(item["joints"][:, 2].numpy()) == pytest.approx(item["margin"].item(), abs=1e-5)
