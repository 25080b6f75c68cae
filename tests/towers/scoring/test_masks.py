import numpy as np
import pytest

from intuphys.towers.scoring.masks import mask_iou, mask_log_likelihood


def believing(labels, confidence=0.6):
    """Log probabilities that give `confidence` to `labels` and share the rest evenly."""
    chosen = np.array(labels)[:, None] == np.arange(5)[:, None, None]
    with np.errstate(divide="ignore"):
        return np.log(np.where(chosen, confidence, (1 - confidence) / 4))


def masks(labels):
    return np.array(labels, dtype=np.uint8)


def test_iou_averages_over_the_classes_in_the_truth_only():
    truth = masks([[[1, 1, 0], [2, 0, 0]]])
    # Red: 1 of 3 pixels. Green: 1 of 1. Blue is predicted but absent, and the background never counts.
    assert mask_iou(believing([[[1, 3, 1], [2, 0, 0]]]), truth) == pytest.approx([(1 / 3 + 1) / 2])


def test_iou_is_per_example_and_undefined_without_blocks():
    truth = masks([[[4, 4]], [[4, 0]], [[0, 0]]])
    np.testing.assert_array_equal(mask_iou(believing([[[4, 4]], [[0, 4]], [[0, 1]]]), truth), [1, 0, np.nan])


def test_forty_percent_on_the_right_block_scores_no_iou_but_some_likelihood():
    belief = np.log([0.57, 0.4, 0.01, 0.01, 0.01]).reshape(1, 5, 1, 1)
    assert mask_iou(belief, masks([[[1]]])) == [0]
    assert mask_log_likelihood(belief, masks([[[1]]])) == pytest.approx([np.log(0.4)])


def test_log_likelihood_is_divided_by_all_pixels():
    found = mask_log_likelihood(believing([[[1, 0], [0, 0]]]), masks([[[1, 2], [0, 0]]]))
    assert found == pytest.approx([(3 * np.log(0.6) + np.log(0.1)) / 4])


def test_certainty_scores_zero_or_minus_infinity():
    found = mask_log_likelihood(believing([[[1, 0]], [[1, 0]]], 1.0), masks([[[1, 0]], [[0, 1]]]))
    assert found.tolist() == [0, -np.inf]
