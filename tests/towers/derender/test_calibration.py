import numpy as np
import pytest

from intuphys.towers.derender.calibration import fit_outcomes
from intuphys.towers.derender.posterior import NO_JOINT, Posterior


def certain(margin):
    one = np.ones(1)
    return Posterior(
        one, np.zeros((1, 2), int), one, np.array([[margin]]), one > 0, np.array([NO_JOINT]), one, one
    )


def test_a_known_need_for_angle_is_recovered():
    rng = np.random.default_rng(0)
    margins = rng.uniform(-0.1, 0.15, 1000)
    fell = margins / 0.5 < rng.normal(0.06, 0.08, len(margins))
    assert fit_outcomes(list(map(certain, margins)), fell) == pytest.approx((0.06, 0.08), abs=0.015)
