"""95% intervals. Each resampling starts from the seed, so that no row depends on the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Interval = tuple[float, float]

Z = 1.959964
UNKNOWN = (np.nan, np.nan)


def wilson(share: float, n: int) -> Interval:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def normal(values: NDArray[np.float64]) -> Interval:
    """The interval of the mean of many independent values."""
    if len(values) < 2 or not np.isfinite(values).all():
        return UNKNOWN
    half = Z * values.std(ddof=1) / np.sqrt(len(values))
    return values.mean() - half, values.mean() + half


def central(draws: NDArray[np.float64]) -> Interval:
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return UNKNOWN
    low, high = np.quantile(draws, [0.025, 0.975])
    return low, high


@dataclass(frozen=True)
class Bootstrap:
    resamples: int = 2000
    seed: int = 0

    def picks(self, n: int) -> NDArray[np.int64]:
        """Indices (resamples, n), drawn with replacement."""
        return np.random.default_rng(self.seed).integers(n, size=(self.resamples, n))

    def weights(self, n: int) -> NDArray[np.float64]:
        """How often each of n things counts (1 + resamples, n). The first row is the data as they are."""
        drawn = np.random.default_rng(self.seed).multinomial(n, np.full(n, 1 / n), self.resamples)
        return np.vstack([np.ones(n), drawn])

    def of_mean(self, values: ArrayLike, clusters: pd.Series) -> Interval:
        """The interval of a mean when whole clusters are resampled; unknown without two of them."""
        codes, names = pd.factorize(clusters, sort=True)
        if len(names) < 2:
            return UNKNOWN
        totals, counts = np.bincount(codes, np.asarray(values)), np.bincount(codes)
        picks = self.picks(len(names))
        return central(totals[picks].sum(axis=1) / counts[picks].sum(axis=1))


def question_weights(worlds: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """How often each question counts when whole worlds are resampled, given who belongs to each."""
    return Bootstrap(resamples, seed).weights(len(worlds)) @ worlds


def with_interval(name: str, values: np.ndarray) -> dict[str, float]:
    """The estimate and its 95% interval, from a statistic under each row of `question_weights`."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def correlation(first: ArrayLike, second: ArrayLike, weights: ArrayLike = 1.0) -> NDArray[np.float64]:
    """Pearson's r along the last axis, each pair counting by its weight; NaN where a side is constant."""
    x, y, counts = (np.asarray(each, float) for each in (first, second, weights))
    counts = np.broadcast_to(counts, (*counts.shape[:-1], x.shape[-1]))
    total = counts.sum(axis=-1)

    def moments(side: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        level = side.mean(axis=-1, keepdims=True)
        centred = side - level
        mean, square = np.vecdot(counts, centred) / total, np.vecdot(counts, centred**2) / total
        variance, rounding = square - mean**2, 1e-12 * square + 1e-24 * level[..., 0] ** 2
        return centred, mean, np.sqrt(np.where(variance > rounding, variance, np.nan))

    (x, x_mean, x_spread), (y, y_mean, y_spread) = moments(x), moments(y)
    return (np.vecdot(counts, x * y) / total - x_mean * y_mean) / (x_spread * y_spread)
