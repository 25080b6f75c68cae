import arviz as az
import numpy as np
import pytest

from intuphys.errors import RunError
from intuphys.stats.sampler import check_convergence

MIXED = np.random.default_rng(0).normal(size=(4, 500))


def trace_of(draws, divergent=0):
    return az.from_dict({"x": draws}, sample_stats={"diverging": np.tile(np.arange(500) < divergent, (4, 1))})


def test_independent_draws_pass():
    diagnostics = check_convergence(trace_of(MIXED), "A model")
    assert diagnostics["r_hat"] < 1.01 and diagnostics["ess"] > 1000


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("draws", "divergent"),
    [(MIXED + np.arange(4)[:, None], 0), (MIXED.cumsum(axis=1), 0), (MIXED * np.nan, 0), (MIXED, 10)],
    ids=["apart", "slow", "nan", "divergent"],
)
def test_bad_chains_are_refused(draws, divergent):
    with pytest.raises(RunError, match="A model did not converge"):
        check_convergence(trace_of(draws, divergent), "A model")
