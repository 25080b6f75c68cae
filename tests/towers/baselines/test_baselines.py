import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier

from intuphys import towers
from intuphys.towers.baselines import centroid_rule, guesses, neighbours
from intuphys.towers.scoring.evaluation import evaluate
from intuphys.towers.scoring.masks import mask_iou, mask_log_likelihood
from intuphys.towers.world.scene import SceneTable

PAINTS = [(170, 20, 25), (30, 100, 45), (35, 60, 130), (220, 205, 60)]


def squares(*lefts):
    """Squares of 40 px stacked from the bottom up."""
    image = np.full((224, 224, 3), (200, 190, 180), np.uint8)
    for level, left in enumerate(lefts):
        image[170 - 40 * level : 210 - 40 * level, left : left + 40] = PAINTS[level]
    return image


def test_offset_is_that_of_the_whole_load_at_the_worst_joint():
    # The top three average 120, which is 20 px off the base. No single step is over 10 px.
    offset = centroid_rule.largest_offset(squares(100, 110, 120, 130))
    assert offset == pytest.approx(20 / 40 * centroid_rule.AREA_OF_UNIT_CUBE**0.5)
    assert centroid_rule.largest_offset(squares(100, 100)) == 0


def test_far_patches_of_colour_are_ignored():
    cluttered = squares(100, 110)
    cluttered[5:35, 5:35] = PAINTS[2]
    assert centroid_rule.largest_offset(cluttered) == centroid_rule.largest_offset(squares(100, 110))


def test_fitted_rule_finds_the_threshold_and_is_undecided_without_a_tower():
    rng = np.random.default_rng(0)
    offsets = rng.random(500)
    predictor = centroid_rule.fit(offsets, offsets + rng.normal(0, 0.05, 500) > 0.45)
    near, far, alone = predictor(np.array([squares(100, 112), squares(100, 80), squares(100)])).p_fall
    assert near < 0.1 and far > 0.9 and alone == 0.5


def test_chance_is_uniform_and_independent_of_the_batch():
    images = np.random.default_rng(0).integers(0, 256, (1000, 2, 2, 3), dtype=np.uint8)
    said = guesses.chance(seed=1)(images)
    assert np.quantile(said, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.05)
    assert guesses.chance(seed=1)(images[7:8]) == [said[7]]


def test_class_constant_scores_minus_the_entropy_and_no_iou():
    masks = np.zeros((4, 56, 56), np.uint8)
    masks[3, :14] = 2
    final = guesses.class_shares([masks])(np.zeros((1, 224, 224, 3))).log_masks[:, -1]
    assert mask_log_likelihood(final, masks[3:]) == pytest.approx([0.25 * np.log(0.25) + 0.75 * np.log(0.75)])
    assert mask_iou(final, masks[3:]) == [0]


def test_initial_mask_is_right_just_for_standing_towers(scene_file):
    table = evaluate(towers.load_model("mask_t0"), "", scene_file).merge(SceneTable.read(scene_file).summary)
    assert (table.mask_iou[~table.fell] > 0.9).all()
    assert table.mask_iou[table.fell].mean() < 0.6
    assert (table.mask_log_likelihood[table.fell] == -np.inf).all()


def test_neighbours_vote_as_in_scikit_learn_and_never_tie():
    rng = np.random.default_rng(0)
    queries, features, fell = rng.normal(size=(40, 6)), rng.normal(size=(80, 6)), rng.random(80) < 0.5
    expected = KNeighborsClassifier(10).fit(features, fell).predict_proba(queries)[:, 1]
    found = neighbours.vote(*map(torch.from_numpy, (queries, features, fell))).numpy()
    np.testing.assert_allclose(found, expected, atol=0.0011)
    assert (expected == 0.5).any() and (found != 0.5).all()
