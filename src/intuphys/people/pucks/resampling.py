"""Intervals that resample whole worlds, since the questions of a world are not independent."""

import numpy as np


def question_weights(worlds: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """How often each question counts (1 + resamples, questions). The first row is the data as they are."""
    n_worlds = len(worlds)
    drawn = np.random.default_rng(seed).multinomial(n_worlds, np.full(n_worlds, 1 / n_worlds), resamples)
    return np.vstack([np.ones(n_worlds), drawn]) @ worlds


def with_interval(name: str, values: np.ndarray) -> dict[str, float]:
    """The estimate and its 95% interval, from a statistic under each row of `question_weights`."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def correlations(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Pearson's r over all entries of two arrays (questions, ...), under each row of weights."""
    weights = np.ones(len(first)) if weights is None else weights
    x, y = first.reshape(len(first), -1), second.reshape(len(first), -1)
    moments = np.stack([x, y, x * x, y * y, x * y], axis=-1).mean(axis=1)
    x, y, xx, yy, xy = (weights @ moments).T / weights.sum(axis=-1)
    spread = (xx - x * x) * (yy - y * y)
    return (xy - x * y) / np.sqrt(np.where(spread > 1e-14, spread, np.nan))
