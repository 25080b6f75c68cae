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

    def of_mean(self, values: ArrayLike, clusters: pd.Series) -> Interval:
        """The interval of a mean when whole clusters are resampled; unknown without two of them."""
        codes, names = pd.factorize(clusters, sort=True)
        if len(names) < 2:
            return UNKNOWN
        totals, counts = np.bincount(codes, np.asarray(values)), np.bincount(codes)
        picks = self.picks(len(names))
        return central(totals[picks].sum(axis=1) / counts[picks].sum(axis=1))


def question_weights(worlds: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """How often each question counts (1 + resamples, questions). The first row is the data as they are."""
    n_worlds = len(worlds)
    drawn = np.random.default_rng(seed).multinomial(n_worlds, np.full(n_worlds, 1 / n_worlds), resamples)
    return np.vstack([np.ones(n_worlds), drawn]) @ worlds


def with_interval(name: str, values: np.ndarray) -> dict[str, float]:
    """The estimate and its 95% interval, from a statistic under each row of `question_weights`."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def correlation(first: ArrayLike, second: ArrayLike, weights: ArrayLike = 1.0) -> NDArray[np.float64]:
    """Pearson's r along the last axis, each pair counting by its weight; NaN where a side is constant."""
    x, y, counts = np.broadcast_arrays(*(np.asarray(each, float) for each in (first, second, weights)))
    shares = counts / counts.sum(axis=-1, keepdims=True)

    def standardised(side: np.ndarray) -> np.ndarray:
        mean = np.vecdot(shares, side)[..., None]
        spread = np.sqrt(np.vecdot(shares, (side - mean) ** 2))[..., None]
        return (side - mean) / np.where(spread > 1e-12 * abs(mean), spread, np.nan)

    return np.vecdot(shares * standardised(x), standardised(y))
