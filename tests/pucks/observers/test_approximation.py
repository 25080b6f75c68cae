import tracemalloc

import numpy as np
import pytest
from scipy.stats import norm

from intuphys.pucks.dynamics import simulate
from intuphys.pucks.observers.approximation import (
    BINS,
    SHAPE,
    count_statistics,
    log_likelihoods,
    observed_statistics,
    simulated_statistics,
    smooth,
)
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import GLOBAL, laws_of, sample_theories


def random_scenes(count, n_steps, seed=0):
    rng = np.random.default_rng(seed)
    theories = sample_theories(rng, count)
    return [sample_scene(rng, laws_of(theory), n_steps=n_steps) for theory in theories], theories


def test_statistics_of_a_path_worked_out_by_hand():
    red = [[100, 100, 3000, 0], [220, 100, 0, 0], [100, 100, 0, 1000], [100, 100, 0, 900]]
    states = np.array([[row, [300, 100, 0, 0]] for row in red], float)
    found = observed_statistics(
        Scene("", np.array([0, 1]), np.array([[0, 0, 70, 70.0]]), np.array([1]), states)
    )
    np.testing.assert_allclose(found[0, :3], [1900 / 3, 1000 / 4000, 0], atol=1e-3)
    np.testing.assert_allclose(found[4, :2], [100, 0])
    np.testing.assert_allclose(found[7, :2], [170, 0])
    np.testing.assert_allclose(found[GLOBAL], [220, 100, 0, 0])
    assert np.isnan(found[[2, 3, 5, 6, 8]]).all()


def test_imagined_paths_are_summarised_like_observed_ones():
    (scene,), _ = random_scenes(1, 20)
    laws = laws_of(sample_theories(np.random.default_rng(1), 19))
    expected = [observed_statistics(simulate(scene, each, 20)) for each in laws]
    np.testing.assert_allclose(simulated_statistics(scene, laws), expected, rtol=1e-2, atol=0.05)


def test_every_path_is_counted_once_whatever_the_threads():
    scenes, _ = random_scenes(3, 10)
    counts = count_statistics(scenes, 1000, seed=0)
    assert counts[-1, 0].sum() == 1000
    np.testing.assert_array_equal(counts, count_statistics(scenes, 1000, seed=0, threads=3))


def test_memory_does_not_grow_with_the_paths():
    scenes, _ = random_scenes(1, 2)
    count_statistics(scenes, 16, seed=0)
    peaks = []
    for n_paths in (5000, 50_000):
        tracemalloc.start()
        count_statistics(scenes, n_paths, seed=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_smoothing_a_gaussian_widens_it_by_the_kernel():
    counts = np.broadcast_to(1e9 * norm.pdf(np.arange(BINS), 128, 10), SHAPE)
    expected = norm.pdf(np.arange(BINS), 128, np.hypot(10, 5))
    np.testing.assert_allclose(smooth(counts, 0.5)[0, 0, 0], expected, atol=1e-5)


def test_the_global_force_of_new_scenes_is_recognised():
    densities = smooth(count_statistics(random_scenes(20, 400)[0], 4000, seed=0), 0.15)
    scenes, theories = random_scenes(60, 400, seed=1)
    guesses = [log_likelihoods(scene, densities)[-5:].argmax() for scene in scenes]
    assert np.mean(guesses == theories[:, GLOBAL]) == pytest.approx(1, abs=0.25)
