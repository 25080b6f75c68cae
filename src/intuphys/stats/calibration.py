"""Turn a model's scores into probabilities that fit known outcomes."""

from collections.abc import Callable

import numpy as np


def logistic_line(scores: np.ndarray, outcomes: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Fit a slope and an intercept, and return the function from scores to log odds."""
    from sklearn.linear_model import LogisticRegression  # takes a second to import

    fitted = LogisticRegression(C=100).fit(scores[:, None], outcomes)
    return lambda new: fitted.decision_function(new[:, None])
