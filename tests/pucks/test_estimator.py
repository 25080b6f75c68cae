import numpy as np
import pytest

from intuphys.pucks.estimator import SIZE_COUNT, TAILS, USUAL_SIZE, Regression, mixing, summary

TRUTH = np.array([2.0, -1.0, 0.3])


@pytest.fixture(scope="module")
def regression():
    """Twelve cases of two values, of which the first is wild."""
    rng = np.random.default_rng(0)
    slopes = rng.normal(0, 5, (12, 2, 3))
    values = slopes @ TRUTH + rng.normal(0, 1.5, (12, 2))
    values[0] += 300
    return Regression(values, slopes, np.full(3, 3.0))


def test_a_wild_case_decides_nothing(regression):
    draws = regression.sample(300)
    np.testing.assert_allclose(draws.mean(axis=(0, 1)), TRUTH, atol=0.2)
    r_hat, size = mixing(draws)
    assert r_hat < 1.05
    assert 300 < size <= 1200


def test_what_one_case_alone_shows_is_not_sure():
    slopes = np.array([100.0, 1, 1, 1, 1, 1]).reshape(-1, 1, 1)
    regression = Regression(slopes[..., 0] * 0.2, slopes, np.array([10.0]))
    assert regression.peak.point[0] > 10 * regression.peak.covariance[0, 0] ** 0.5
    assert regression.weakest_scores(np.eye(1))[0] < 2


@pytest.mark.slow
def test_the_intervals_are_those_of_pymc_on_the_same_model(regression):
    import pymc as pm

    from intuphys.stats.sampler import sample_posterior

    with pm.Model() as model:
        point = pm.Normal("point", 0, regression.prior_sd)
        variance = pm.InverseGamma("variance", SIZE_COUNT / 2, SIZE_COUNT * USUAL_SIZE**2 / 2)
        squares = ((regression.values - (regression.slopes * point).sum(axis=2)) ** 2).sum(axis=1)
        # The density of Student's t in two dimensions.
        pm.Potential(
            "errors", -(TAILS + 2) / 2 * pm.math.log(1 + squares / (TAILS * variance)) - pm.math.log(variance)
        )
    trace, _ = sample_posterior(model, "The regression", draws=1500, seed=0)
    theirs = summary(trace["posterior"]["point"].to_numpy().reshape(-1, 3))
    ours = summary(regression.sample(1500).reshape(-1, 3))
    assert (np.abs(ours - theirs) < 0.06 * (theirs[2] - theirs[1])).all()
