import numpy as np
import pytest

from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.generation import draw_scene
from intuphys.towers.world.shapes import CUBOID, CYLINDER, SPHERE
from intuphys.towers.world.simulation import GRAVITY, STEPS_PER_SECOND, Simulator


@pytest.fixture(scope="module")
def simulator():
    with Simulator() as simulator:
        yield simulator


def cubes(*centres):
    return np.full((len(centres), 3), 0.5), upright_poses(np.array(centres), np.zeros(len(centres)))


def test_free_fall_follows_the_formula(simulator):
    simulator.reset(*cubes((0, 0, 20)))
    simulator.step(STEPS_PER_SECOND)
    assert 20 - simulator.poses()[0, 2] == pytest.approx(GRAVITY / 2, rel=0.01)


def test_a_standing_stack_creeps_under_three_hundredths_in_a_minute(simulator):
    half_sizes, start = cubes((0, 0, 0.5), (0.2, 0.1, 1.5), (0.3, -0.2, 2.5), (0.5, 0, 3.5))
    simulator.reset(half_sizes, start)
    simulator.step(60 * STEPS_PER_SECOND)
    assert np.abs(simulator.poses() - start).max() < 0.03


@pytest.mark.parametrize(("offset", "falls"), [(0.495, False), (0.505, True)])
def test_stopping_early_misses_no_slow_fall(simulator, offset, falls):
    half_sizes, start = cubes((0, 0, 0.5), (offset, 0, 1.5))
    assert has_fallen(half_sizes, start, list(simulator.frames(half_sizes, start))[-1]) == falls


def test_a_fall_does_not_depend_on_what_was_simulated_before(simulator):
    tower = cubes((0, 0, 0.5), (0.4, 0.1, 1.5), (0.8, 0, 2.5))
    with Simulator() as fresh:
        expected = list(fresh.frames(*tower))
    list(simulator.frames(*cubes((0, 0, 0.5), (0.6, 0, 1.5)), shapes=CYLINDER))
    np.testing.assert_array_equal(list(simulator.frames(*tower)), expected)


@pytest.mark.parametrize("n_blocks", [4, 6, 8])
def test_towers_just_beyond_the_band_agree_with_statics(simulator, n_blocks):
    rng = np.random.default_rng(0)
    scenes = [draw_scene(simulator, rng, "", n_blocks, distance=(0.02, 0.04)) for _ in range(12)]
    assert [scene.fell for scene in scenes] == [scene.margin < 0 for scene in scenes]


@pytest.mark.parametrize(
    ("shape", "x", "height"),
    [(CUBOID, 0.9, 1.5), (CUBOID, 1, 0.5), (CYLINDER, 0.99, 1.5), (SPHERE, 0.3, 1.5), (SPHERE, 0.8, 1.4)],
)
def test_a_lowered_cube_stops_where_geometry_says(simulator, shape, x, height):
    half_sizes, poses = cubes((0, 0, 0.5), (x, 0, 5))
    simulator.reset(half_sizes, poses, np.array([shape, CUBOID]))
    assert simulator.lower(poses[1], [0], lowest=0.5)[2] == pytest.approx(height, abs=2e-3)
