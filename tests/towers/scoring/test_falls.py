import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, pearsonr
from sklearn.metrics import roc_auc_score

from intuphys.stats.intervals import Bootstrap, correlation, wilson
from intuphys.towers.scoring import falls

ANSWERS = st.lists(st.tuples(st.sampled_from([0, 0.1, 0.5, 0.7, 1]), st.booleans()), min_size=2, max_size=60)


def answers(p_fall, fell, **columns):
    return pd.DataFrame({"id": range(len(fell)), "video": None, "p_fall": p_fall, "fell": fell} | columns)


def test_a_refusal_is_a_miss_and_a_tie_is_a_coin_toss():
    p_fall, fell = [0.9, 0.1, 0.9, np.nan, np.nan, 0.5], [True, False, False, True, False, True]
    assert falls.credit(p_fall, fell).tolist() == [1, 1, 0, 0, 0, 0.5]
    assert falls.confidence_summary(answers(p_fall, fell))["refused"] == 2


def test_the_binomial_deviation_is_the_papers():
    summary = falls.accuracy_summary(answers(1.0, np.arange(493) < 339), Bootstrap())
    assert (round(100 * summary["accuracy"], 1), round(100 * summary["sd"], 1)) == (68.8, 2.1)


@pytest.mark.parametrize(("right", "n"), [(0, 5), (339, 493), (20, 20)])
def test_wilson_intervals_match_scipy(right, n):
    assert wilson(right / n, n) == pytest.approx(binomtest(right, n).proportion_ci(method="wilson"), abs=1e-6)


def test_resampling_videos_is_as_uncertain_as_having_one_photo_of_each():
    video = np.repeat(np.arange(100), 9)
    summary = falls.accuracy_summary(answers(1.0, video < 60, video=video), Bootstrap())
    assert (summary["video_low"], summary["video_high"]) == pytest.approx(wilson(0.6, 100), abs=0.015)
    assert (summary["low"], summary["high"]) == pytest.approx(wilson(0.6, 900))


def test_many_answers_to_one_tower_do_not_narrow_the_interval():
    tower = np.repeat(np.arange(100), 9)
    summary = falls.accuracy_summary(answers(1.0, tower < 60, id=tower), Bootstrap())
    assert (summary["low"], summary["high"]) == pytest.approx(wilson(0.6, 100), abs=0.015)


def test_calibration_error_on_a_case_worked_by_hand():
    # Ten bins of two. The lower five predict 0.1 and none fall; the upper five predict 0.8 and half fall.
    p_fall = np.repeat([0.1, 0.8], 10) + np.linspace(0, 1e-9, 20)
    summary = falls.confidence_summary(answers(p_fall, [False] * 10 + [True, False] * 5))
    assert summary["calibration_error"] == pytest.approx((0.1 + 0.3) / 2)


def test_a_calibrated_model_scores_near_its_floor():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(
        falls.confidence_summary(answers(p, rng.random(340) < p)) for p in rng.random((60, 340))
    )
    assert runs["calibration_error"].mean() == pytest.approx(runs["calibration_floor"].mean(), rel=0.1)


@given(ANSWERS)
def test_no_measure_depends_on_the_order_of_the_rows(pairs):
    first, second = (falls.confidence_summary(answers(*zip(*p, strict=True))) for p in (pairs, sorted(pairs)))
    assert first == pytest.approx(second, nan_ok=True)


@given(ANSWERS)
def test_auc_and_correlation_match_the_libraries(pairs):
    p_fall, fell = map(np.array, zip(*pairs, (0.2, True), (0.3, False), strict=True))
    assert falls.confidence_summary(answers(p_fall, fell))["auc"] == pytest.approx(
        roc_auc_score(fell, p_fall)
    )
    assert correlation(p_fall, 1.0 * fell) == pytest.approx(pearsonr(p_fall, 1.0 * fell)[0])


def test_a_constant_has_no_correlation():
    assert np.isnan(correlation(np.full(3, 0.1), np.arange(3.0)))
