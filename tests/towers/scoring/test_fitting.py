import numpy as np
import pandas as pd
import pytest

from intuphys.towers.scoring.tables import accuracy_by_fitting

FELL = [False] * 5 + [True] * 5
TIMID = np.linspace(0.05, 0.45, 10)  # in the right order, and never above one half


def scored(dev, test, **columns):
    rows = {"model": "m", "dataset": ["real_dev"] * 10 + ["real_test"] * 10, "fell": FELL * 2}
    table = accuracy_by_fitting(pd.DataFrame(rows | {"p_fall": [*dev, *test]} | columns))
    return table.set_index("dataset").loc["real_test", ["unfitted", "fitted", "thresholded"]].tolist()


def test_fitting_mends_a_bias_and_never_sees_the_test_labels():
    assert scored(TIMID, TIMID) == [0.5, 1, 1]
    assert scored(TIMID, TIMID[::-1]) == [0.5, 0, 0]


def test_a_refusal_stays_a_miss():
    assert scored(TIMID, [np.nan, *TIMID[1:]]) == pytest.approx([0.4, 0.9, 0.9])


def test_a_model_that_fitted_its_own_numbers_keeps_them():
    always = [1.0] * 10
    assert scored(always, always, p_fall_unfitted=[*TIMID, *TIMID]) == [0.5, 0.5, 1]
