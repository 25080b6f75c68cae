import numpy as np
import pandas as pd

from intuphys.pucks.evaluation.scoring import grade, summarise
from intuphys.pucks.theory import FIRST_OPTION, N_ANSWERS, marginals_table, truth_table


def test_ties_are_wrong_and_sure_mistakes_are_counted():
    marginals = 1 / np.repeat(N_ANSWERS, N_ANSWERS)
    marginals[0:3], marginals[3:6], marginals[FIRST_OPTION[12] :] = (
        (0.5, 0.4, 0.1),
        (0, 1, 0),
        (1, 0, 0, 0, 0),
    )
    beliefs = marginals_table("filter", {"a": marginals}).assign(condition="exact", level=0.0, fit="fits")
    row = summarise(grade(beliefs, truth_table({"a": np.zeros(13, int)}))).iloc[0]
    expected = {
        "n": 13,
        "accuracy": 2 / 13,
        "mass": 1 / 3,
        "friction": 0,
        "global": 1,
        "sure_and_wrong": 1,
        "no_fit": 0,
    }
    pd.testing.assert_series_equal(row[list(expected)].astype(float), pd.Series(expected), check_names=False)
