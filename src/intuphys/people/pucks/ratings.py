"""Answers about mass and friction as numbers."""

import numpy as np

# The paper's values. The stimuli's masses are a third of these.
LEVELS = {"mass": np.array([1.0, 3.0, 9.0]), "friction": np.array([0.0, 5.0, 20.0])}


def answer_probabilities(slope: np.ndarray, cutpoints: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An ordinal regression's (draws, values, answers), from slopes (draws,) and cutpoints (draws, 2)."""
    at_most = 1 / (1 + np.exp(np.multiply.outer(slope, values)[..., None] - cutpoints[:, None]))
    return np.diff(at_most, prepend=0, append=1)
