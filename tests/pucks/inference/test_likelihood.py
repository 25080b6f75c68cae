import numpy as np
import pytest
from scipy.stats import multivariate_normal

from intuphys.pucks.inference.likelihood import STRICT, UNITS, Evidence, Leeway
from intuphys.pucks.inference.stretches import Stretch, stretches_of
from intuphys.pucks.theory import FORCE_X, laws_of
from intuphys.pucks.tracks import BARE_FLOOR, tracks_of


def test_free_flight_has_the_likelihood_of_a_linear_gaussian_model(theory):
    times = 0.001 * np.arange(1, 21)
    start, variance = np.array([400.0, 200, 1000, 2000]), np.array([1.0, 1, 1e5, 1e5])
    expected = start[:2] + np.outer(times, start[2:]) + np.outer(times**2 / 2, [-1e5 / 0.33, 0])
    seen = expected + np.random.default_rng(0).normal(0, 1, expected.shape)
    covariance = 1 + 1e5 * np.outer(times, times) + np.eye(20)
    exact = multivariate_normal(cov=covariance).logpdf((seen - expected).T).sum()
    evidence = Evidence([Stretch(start, variance, seen[:, None])], np.array([0]), BARE_FLOOR, 1.0, 1.0, 0.0)
    # The filter keeps half a percent of its belief for surprises.
    assert evidence.score(laws_of(theory), Leeway(0.0, 0.0)).log_likelihood == pytest.approx(exact, abs=0.15)


def test_slopes_predict_the_errors_under_nearby_laws(scene, theory):
    tracks = tracks_of(scene)
    evidence = Evidence(stretches_of(tracks, 1.0), tracks.colors, tracks.floors[0], 1.0, 1.0, 0.0)
    laws, changed = laws_of(theory), laws_of(theory)
    changed[FORCE_X] += 0.02 * UNITS[FORCE_X]
    here, there = evidence.score(laws, STRICT), evidence.score(changed, STRICT)
    change = there.errors - here.errors
    assert np.median(np.abs(change - 0.02 * here.slopes[:, FORCE_X])) < 0.25 * np.median(np.abs(change))
