"""The paper's simulation-based approximation (SBA): it compares a scene's summary statistics with
their distribution over many imagined paths."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from intuphys.progress import progress
from intuphys.pucks.arena import Arena
from intuphys.pucks.laws import laws_of
from intuphys.pucks.observers.evidence import evidence_table
from intuphys.pucks.observers.statistics import (
    MAX_STATISTICS,
    observed_statistics,
    simulated_statistics,
    statistic_ranges,
)
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import ANSWERS, N_ANSWERS, PROPERTIES, QUESTIONS, sample_theories
from intuphys.storage import write_table

BINS = 256
PATHS_AT_ONCE = 2048
# Counts and densities are indexed by property, statistic, true answer and bin.
SHAPE = (len(PROPERTIES), MAX_STATISTICS, N_ANSWERS.max(), BINS)
_PROPERTY = np.array([PROPERTIES.index(question.property) for question in QUESTIONS])


def _bins(statistics: np.ndarray, arena: Arena) -> np.ndarray:
    padded = [[*ranges.values(), *[(0, 1)] * MAX_STATISTICS] for ranges in statistic_ranges(arena).values()]
    low, high = np.moveaxis(np.array([ranges[:MAX_STATISTICS] for ranges in padded])[_PROPERTY], -1, 0)
    return np.clip(np.nan_to_num((statistics - low) / (high - low)) * BINS, 0, BINS - 1).astype(int)


def _count_scene(scene: Scene, n_paths: int, rng: np.random.Generator) -> np.ndarray:
    counts = np.zeros(SHAPE, dtype=np.int64)
    for done in range(0, n_paths, PATHS_AT_ONCE):
        theories = sample_theories(rng, min(PATHS_AT_ONCE, n_paths - done))
        statistics = simulated_statistics(scene, laws_of(theories))
        index = (
            _PROPERTY[:, None],
            np.arange(MAX_STATISTICS),
            theories[..., None],
            _bins(statistics, scene.arena),
        )
        cells = np.ravel_multi_index(index, SHAPE)[np.isfinite(statistics)]
        counts += np.bincount(cells, minlength=counts.size).reshape(SHAPE)
    return counts


def count_statistics(scenes: list[Scene], n_paths: int, seed: int, threads: int = 1) -> np.ndarray:
    """Histograms over `n_paths` paths, which play the scenes' starts under random theories."""
    shares = np.diff(np.linspace(0, n_paths, len(scenes) + 1).round().astype(int))
    with ThreadPoolExecutor(threads) as pool:
        counts = pool.map(_count_scene, scenes, shares, np.random.default_rng(seed).spawn(len(scenes)))
        return sum(progress(counts, "Imagined paths, scenes", len(scenes)), np.zeros(SHAPE))


def smooth(counts: np.ndarray, bandwidth: float) -> np.ndarray:
    """The probability of each bin, with a Gaussian kernel `bandwidth` standard deviations wide."""
    # One imagined path spread over all bins, so that no observation is impossible.
    densities = counts + 1 / BINS
    for cell in np.ndindex(SHAPE[:2]):
        deviation = np.sqrt(np.cov(np.arange(BINS), aweights=densities[cell].sum(axis=0), ddof=0))
        densities[cell] = gaussian_filter1d(densities[cell], bandwidth * deviation)
    return densities / densities.sum(axis=-1, keepdims=True)


def log_likelihoods(scene: Scene, densities: np.ndarray) -> np.ndarray:
    """For each of the 41 answers, treating a question's statistics as independent."""
    statistics = observed_statistics(scene)
    likelihoods = densities[_PROPERTY[:, None], np.arange(MAX_STATISTICS), :, _bins(statistics, scene.arena)]
    summed = np.log(likelihoods).sum(axis=1, where=np.isfinite(statistics)[..., None])
    return summed[np.arange(SHAPE[2]) < N_ANSWERS[:, None]]


def _density_table(densities: np.ndarray, arena: Arena) -> pd.DataFrame:
    curves = []
    for index, (name, statistics) in enumerate(statistic_ranges(arena).items()):
        for by_answer, (statistic, (low, high)) in zip(densities[index], statistics.items(), strict=False):
            width = (high - low) / BINS
            for answer, probabilities in zip(ANSWERS[name], by_answer, strict=False):
                labels = {"property": name, "statistic": statistic, "answer": answer}
                curve = {"value": low + width * (np.arange(BINS) + 0.5), "density": probabilities / width}
                curves.append(pd.DataFrame(labels | curve))
    return pd.concat(curves)


def write_marginals(
    stimuli: Path, out: Path, curves: Path, paths: int, bandwidth: float, seed: int, threads: int = 1
) -> None:
    scenes = read_scenes(stimuli)
    densities = smooth(count_statistics(scenes, paths, seed, threads), bandwidth)
    scores = {scene.id: log_likelihoods(scene, densities) for scene in scenes}
    write_table(evidence_table("sba", scores), out, "puck_marginals")
    write_table(_density_table(densities, scenes[0].arena), curves, "puck_statistic_densities")
