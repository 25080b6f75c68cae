import numpy as np
import pytest

from intuphys.people.pucks.studies import split_questions
from intuphys.pucks.theory import OPTIONS, options_table


@pytest.fixture
def mass_questions():
    """Makes the mass questions of worlds with four scenes each from shares (scenes, colours, answers)."""

    def make(shares, n=25):
        padded = np.zeros((len(shares), len(OPTIONS)))
        padded[:, :9] = shares.reshape(-1, 9)
        table = options_table({f"w{index // 4}_{index}": row for index, row in enumerate(padded)}, "share")
        return next(split_questions(table.assign(study="scripted", n=n, n_answered=n)))

    return make
