"""The marginals of an observer together with their logarithms, which stay finite when those are 0."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from intuphys.pucks.theory import FIRST_OPTION, marginals_table


def evidence_table(model: str, log_scores: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A table of marginals with a `log_probability` column, from 41 unnormalised scores a scene."""
    normalised = {
        scene: np.concatenate([log_softmax(part) for part in np.split(scores, FIRST_OPTION[1:])])
        for scene, scores in log_scores.items()
    }
    table = marginals_table(model, {scene: np.exp(logs) for scene, logs in normalised.items()})
    return table.assign(log_probability=np.concatenate(list(normalised.values())))
