import numpy as np
import pytest

from intuphys.pucks.evaluation.tabletop import Tabletop


@pytest.fixture(scope="session")
def world():
    """The first puck hits the second, which is at rest and 2.5 times as heavy, after a second."""
    starts = np.array([(90.0, 200, 200, 20), (330, 235, 0, 0)])
    return Tabletop(np.array([1, 2.5]), np.array([20.0, 24]), starts, restitution=0.8, seconds=2)


@pytest.fixture(scope="session")
def check_ratio():
    def check(table, truth=2.5, tolerance=0.04):
        masses = table.query("property == 'mass'")["estimate"].to_numpy()
        assert len(masses) == 2
        assert masses[1] / masses[0] == pytest.approx(truth, rel=tolerance)

    return check
