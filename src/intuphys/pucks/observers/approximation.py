"""The paper's simulation-based approximation (SBA), which compares a scene's summary statistics with
their distribution over many imagined paths.

A path gives an array (13, 4): up to four statistics for each question. One that is undefined, such
as the turn at collisions of a colour that never collides, is NaN.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from intuphys.compiled import kernel
from intuphys.progress import progress
from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import Layout, coefficients_of, layout_of, record, to_lanes, touches
from intuphys.pucks.lanes import LANES, load, sqrt, store, where
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import (
    ANSWERS,
    FRICTION,
    GLOBAL,
    N_ANSWERS,
    PAIR_INDEX,
    PAIRWISE,
    PROPERTIES,
    QUESTIONS,
    evidence_table,
    laws_of,
    sample_theories,
)
from intuphys.storage import write_table

MAX_STATISTICS = 4
REST_SPEED = 200.0
_FRICTION, _PAIRWISE, _N_QUESTIONS = FRICTION.start, PAIRWISE.start, len(QUESTIONS)


def statistic_ranges(arena: Arena) -> dict[str, dict[str, tuple[float, float]]]:
    """Each property's statistics, and the range to which each is clipped."""
    (x, y), far = arena.size, 0.875 * float(np.hypot(*arena.size))
    return {
        "mass": {
            "mean speed": (0, 15000),
            "speed ratio at collisions": (0, 1),
            "turn at collisions": (-1, 1),
        },
        "friction": {"speed lost a step": (-200, 300), "time at rest": (0, 1)},
        "pairwise": {"mean distance": (0, far), "change of distance": (-far, far)},
        "global": {"mean x": (0, x), "mean y": (0, y), "change of x": (-x, x), "change of y": (-y, y)},
    }


@kernel(_nrt=False)
def _add(totals, question, statistic, amount, count):  # type: ignore[no-untyped-def]
    store(totals, (0, question, statistic, 0), load(totals, (0, question, statistic, 0)) + amount)
    store(totals, (1, question, statistic, 0), load(totals, (1, question, statistic, 0)) + count)


@kernel(_nrt=False)
def _add_pairs(paths: np.ndarray, layout: Layout, free: np.ndarray, totals: np.ndarray) -> None:
    """Also clears `free` (steps, pucks, lanes) wherever a puck touches another."""
    colors, contact = layout.colors, layout.contact_distance
    for i in range(len(colors)):
        for j in range(i + 1, len(colors)):
            summed = first = distance = load(free, (0, i, 0)) * 0
            for time in range(len(paths)):
                dx = load(paths, (time, j, 0, 0)) - load(paths, (time, i, 0, 0))
                dy = load(paths, (time, j, 1, 0)) - load(paths, (time, i, 1, 0))
                distance = sqrt(dx * dx + dy * dy)
                first = distance if time == 0 else first
                summed = summed + distance
                for puck in (i, j):
                    still_free = where(distance < contact, 0, load(free, (time, puck, 0)))
                    store(free, (time, puck, 0), still_free)
            question = _PAIRWISE + PAIR_INDEX[colors[i], colors[j]]
            _add(totals, question, 0, summed, len(paths))
            _add(totals, question, 1, distance - first, 1)


@kernel(_nrt=False)
def _add_puck(paths: np.ndarray, layout: Layout, puck: int, free: np.ndarray, totals: np.ndarray) -> None:
    colors, patches, patch_colors = layout.colors, layout.patches, layout.patch_colors
    # The velocity as it was when the puck last touched no other.
    before_x, before_y = load(paths, (0, puck, 2, 0)), load(paths, (0, puck, 3, 0))
    before = sqrt(before_x * before_x + before_y * before_y)
    for time in range(1, len(paths)):
        x, y = load(paths, (time, puck, 0, 0)), load(paths, (time, puck, 1, 0))
        vx, vy = load(paths, (time, puck, 2, 0)), load(paths, (time, puck, 3, 0))
        speed = sqrt(vx * vx + vy * vy)
        is_free, was_free = load(free, (time, puck, 0)), load(free, (time - 1, puck, 0))
        released = is_free * (1 - was_free)
        _add(totals, colors[puck], 0, speed, 1)
        _add(totals, colors[puck], 1, released * speed / (speed + before + 1), released)
        turn = (vx * before_x + vy * before_y) / (speed * before + 1)
        _add(totals, colors[puck], 2, released * turn, released)
        _add(totals, GLOBAL, 0, x, 1)
        _add(totals, GLOBAL, 1, y, 1)
        for patch in range(len(patches)):
            on = where(touches(x, y, layout.radius, patches, patch), x * 0 + 1, 0)
            sliding = on * is_free * was_free
            _add(totals, _FRICTION + patch_colors[patch], 0, sliding * (before - speed), sliding)
            _add(totals, _FRICTION + patch_colors[patch], 1, where(speed < REST_SPEED, on, 0), on)
        before_x, before_y = where(is_free > 0, vx, before_x), where(is_free > 0, vy, before_y)
        before = where(is_free > 0, speed, before)
    for axis in range(2):
        change = load(paths, (len(paths) - 1, puck, axis, 0)) - load(paths, (0, puck, axis, 0))
        _add(totals, GLOBAL, 2 + axis, change, 1)


@kernel
def _summarise(paths: np.ndarray, layout: Layout) -> np.ndarray:
    free = np.ones((len(paths), paths.shape[1], LANES), paths.dtype)
    totals = np.zeros((2, _N_QUESTIONS, MAX_STATISTICS, LANES), paths.dtype)
    _add_pairs(paths, layout, free, totals)
    for puck in range(paths.shape[1]):
        _add_puck(paths, layout, puck, free, totals)
    return totals


def _means(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.moveaxis(totals[0] / totals[1], -1, 0)


def observed_statistics(scene: Scene) -> np.ndarray:
    return _means(_summarise(to_lanes(scene.states[None], np.float32), layout_of(scene)))[0]


def simulated_statistics(scene: Scene, laws: np.ndarray) -> np.ndarray:
    """The statistics (count, 13, 4) of the scene's start played under each law vector."""
    layout = layout_of(scene)
    coefficients = coefficients_of(laws, np.float32)
    paths = to_lanes(scene.states[None], np.float32)
    blocks = []
    for lane in range(0, len(laws), LANES):
        record(paths, coefficients[:, lane : lane + LANES].copy(), layout)
        blocks.append(_summarise(paths, layout))
    return _means(np.concatenate(blocks, axis=-1))[: len(laws)]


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
