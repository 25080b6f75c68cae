from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intuphys.errors import InputError
from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import coefficients_of, layout_of, rollouts, scratch_for, simulate, step
from intuphys.pucks.scenarios import Scenario, sample_starts
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import laws_of, sample_theories

# Red is light and brown is strong; there are no forces.
PLAIN = np.array([0, 1, 2, 2, 1, 0, 1, 1, 1, 1, 1, 1, 0])


def scene_of(starts, colors=(0,), patches=()):
    corners = np.array(patches, float).reshape(-1, 4)
    return Scene("", np.array(colors), corners, np.zeros(len(corners), int), np.array([starts], float))


def test_a_global_force_gives_a_parabola():
    laws = laws_of(np.append(PLAIN[:-1], 4), global_strength=7e4)
    x = simulate(scene_of([[100, 240, 50, 0]]), laws, 30).states[:, 0, 0]
    time = np.arange(31) / 1000
    np.testing.assert_allclose(x, 100 + 50 * time + 7e4 / 0.33 * time**2 / 2)


def test_friction_slows_a_puck_exponentially():
    states = simulate(scene_of([[100, 240, 2000, 0]], patches=[0, 0, 640, 480]), laws_of(PLAIN), 100).states
    np.testing.assert_allclose(states[:, 0, 2], 2000 * np.exp(-20 * np.arange(101) / 1000), rtol=1e-7)


def test_attracting_pucks_keep_a_circular_orbit():
    laws = laws_of(np.where(np.arange(13) == 9, 2, PLAIN))
    speed = np.sqrt(5e9 / 200**2 * 100)
    states = simulate(scene_of([[220, 240, 0, speed], [420, 240, 0, -speed]], (1, 1)), laws).states
    np.testing.assert_allclose(np.linalg.norm(states[:, 0, :2] - states[:, 1, :2], axis=1), 200, rtol=1e-5)


@pytest.mark.parametrize("elasticity", [0.5, 0.9])
def test_a_wall_reverses_one_component_and_scales_it(elasticity):
    end = simulate(scene_of([[579, 240, 2000, 300]]), laws_of(PLAIN, elasticity), 1).states[-1, 0]
    np.testing.assert_allclose(end, [579, 240, -2000 * elasticity, 300])


def test_pucks_on_the_same_spot_stay_finite():
    assert np.isfinite(simulate(scene_of([[300, 200, 0, 0]] * 2, (0, 1)), laws_of(PLAIN), 5).states).all()


@given(st.integers(0, 1000), st.integers(1, 8), st.integers(0, 3), st.integers(1, 40))
def test_a_lane_does_not_depend_on_its_neighbours(seed, n_pucks, n_patches, count):
    rng = np.random.default_rng(seed)
    scene = Scenario.open(n_pucks, n_patches).start(rng)
    starts = np.array([sample_starts(rng, n_pucks) for _ in range(count)])
    laws = laws_of(sample_theories(rng, count))
    alone = rollouts(scene, starts[-1], laws[-1], 50)[0]
    np.testing.assert_array_equal(rollouts(scene, starts, laws, 50)[-1], alone)
    np.testing.assert_array_equal(rollouts(scene, starts, laws[-1], 50)[-1], alone)
    np.testing.assert_array_equal(rollouts(scene, starts[-1], laws, 50)[-1], alone)


def test_step_refuses_arrays_that_it_would_overrun():
    state, layout = np.zeros((1, 4, 20)), layout_of(scene_of([[0, 0, 0, 0]]))
    with pytest.raises(ValueError, match="lanes"):
        step(state, coefficients_of(laws_of(PLAIN[None])), layout, scratch_for(state))


@pytest.mark.parametrize(("kind", "largest"), [("uniform", False), ("gaussian_gamma", True)])
def test_starts_lie_inside_the_walls_and_only_gamma_speeds_are_unbounded(kind, largest):
    starts = sample_starts(np.random.default_rng(0), 2000, kind)
    assert (starts[:, :2] >= 60).all() and (starts[:, :2] <= [580, 420]).all()
    assert (abs(starts[:, 2:]).max() > 4500) == largest
    assert np.linalg.norm(starts[:, 2:], axis=1).mean() == pytest.approx(3440, rel=0.03)


def test_another_arena_has_its_own_walls_contacts_and_step():
    arena = Arena(width=1000, height=300, radius=10, time_step=0.0005, wall=5)
    scene = replace(scene_of([[600, 100, 2000, 0], [700, 125, 0, 0]], (1, 1)), arena=arena)
    states = simulate(scene, laws_of(PLAIN)).states
    np.testing.assert_allclose(states[:385, 0, 0], 600 + np.arange(385))
    assert states[:, 0, 0].max() == pytest.approx(985)
    assert states[-1, :, 2].tolist() == [-1800, 0]
    with pytest.raises(InputError, match="room for a puck"):
        Arena(height=100)
