import numpy as np
import pytest

from intuphys.errors import RunError
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.evaluation.coverage import write_estimates
from intuphys.pucks.evaluation.tabletop import Tabletop
from intuphys.pucks.inference.continuous import estimate, fit_world
from intuphys.pucks.inference.observer import observe
from intuphys.pucks.tracks import Tracks, tracks_of
from intuphys.storage import read_table

LAWS = np.array([0.6, 2.0, 1.4, 11, 2.5, 7, -2e9, 3e9, 1e9, 0, -4e9, 0, 4e4, -6e4, 0.8, 5e5])
IN_VIEW = [0, 1, 2, 3, 4, 6, 7, 8, 10, 12, 13, 14]


def observed(start, laws):
    return observe(tracks_of(simulate(start, laws), 1.0, np.random.default_rng(0)))


def test_it_recovers_values_that_are_not_the_papers(start):
    table = estimate(fit_world([observed(start, LAWS)]), draws=150, seed=0)
    assert np.flatnonzero(table["measured"]).tolist() == IN_VIEW
    table = table.iloc[IN_VIEW]
    errors, is_friction = (table["estimate"] - LAWS[IN_VIEW]).abs(), table["property"] == "friction"
    assert (errors < np.where(is_friction, 1.5, 0.05 * np.abs(LAWS[IN_VIEW]))).all()
    assert ((table["low"] <= LAWS[IN_VIEW]) & (LAWS[IN_VIEW] <= table["high"])).sum() >= 9
    assert table["r_hat"].max() < 1.05


def test_scenes_of_two_worlds_are_not_pooled(start):
    other = LAWS.copy()
    other[12] = -1e5
    with pytest.raises(RunError, match="not from one world"):
        fit_world([observed(start, LAWS), observed(start, other)])


@pytest.mark.parametrize("noise", [0, 1])
def test_instant_collisions_from_another_engine_are_refused(start, noise):
    world = Tabletop(np.array([3, 3, 0.33, 1]), np.full(4, 40.0), start.states[0] / [1, 1, 12, 12], fps=80)
    positions = np.random.default_rng(0).normal(world.simulate()[:, 0], noise)
    with pytest.raises(RunError, match="do not collide as the paper's do"):
        fit_world([observe(Tracks(positions, start.colors))])


@pytest.mark.slow
def test_intervals_cover_about_nine_in_ten(tmp_path):
    write_estimates(tmp_path / "estimates.parquet", worlds=40, draws=100, seed=1)
    rows = read_table(tmp_path / "estimates.parquet", "puck_estimates")
    assert 0.83 < rows["truth"].between(rows["low"], rows["high"]).mean() < 0.97
