import numpy as np
import pytest

from intuphys.pucks.dynamics import simulate
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import laws_of


@pytest.fixture(scope="session")
def theory():
    """Red light, blue heavy; brown strong, green weak; red-red repel, red-blue attract; force left."""
    return np.array([0, 2, 1, 2, 1, 0, 0, 2, 1, 1, 0, 1, 3])


@pytest.fixture(scope="session")
def start():
    states = [
        (120, 120, 3500, 900),
        (500, 130, -2500, 2600),
        (150, 360, 1200, -3800),
        (480, 350, -3000, -500),
    ]
    patches = np.array([(240, 20, 380, 200), (60, 300, 260, 460)], float)
    return Scene("start", np.array([0, 0, 1, 2]), patches, np.array([0, 1]), np.array([states], float))


@pytest.fixture(scope="session")
def scene(start, theory):
    return simulate(start, laws_of(theory))
