from dataclasses import replace

import numpy as np
import pytest

from intuphys.errors import InputError, RunError
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.hierarchy import draw_worlds, infer, puck_model
from intuphys.pucks.observers.hierarchical import PRIOR, doubtful_scenes, total_variation
from intuphys.pucks.observers.ideal import log_likelihoods
from intuphys.pucks.theory import FIRST_OPTION, laws_of, marginals, posterior_marginals
from intuphys.sources.puck_stimuli import read_stimuli


@pytest.fixture(scope="module")
def world(mirror):
    """A world whose scenes have local modes that trap a plain Gibbs sampler."""
    scenes, theories = read_stimuli(list(mirror.glob("andreab98/**/world7_*.ss")))
    return scenes, theories["world7_1"]


@pytest.mark.parametrize("starts", ["uniform", "gaussian_gamma"])
def test_drawn_worlds_follow_the_prior_and_their_own_laws(starts):
    worlds = draw_worlds(puck_model(2, 5, 3.0, starts), 300, seed=0)
    theories = np.array([theory for theory, _ in worlds])
    assert total_variation(marginals(np.ones(300), theories), PRIOR).max() < 0.1
    scenes = [(scene, laws_of(theory)) for theory, drawn in worlds for scene in drawn]
    residuals = np.array([(scene.states - simulate(scene, laws, 5).states)[1:] for scene, laws in scenes])
    assert residuals.std() == pytest.approx(3.0, rel=0.02)
    velocities = np.array([scene.states[0, :, 2:] for scene, _ in scenes])
    assert (abs(velocities).max() > 4500) == (starts == "gaussian_gamma")


def test_sampling_agrees_with_enumeration_where_there_is_doubt():
    scene, exact = next(doubtful_scenes(20, 10, 1500.0, "uniform", seed=0))
    assert total_variation(exact, PRIOR)[scene.present].mean() >= 0.2
    assert total_variation(infer([scene], 1500.0, seed=0), exact).max() < 0.03


@pytest.mark.slow
def test_pooled_sampling_crosses_between_separate_modes():
    ((_, scenes),) = draw_worlds(puck_model(3, 10, 2500.0), 1, seed=1)
    exact = posterior_marginals(sum(log_likelihoods(scene, 2500.0) for scene in scenes))
    assert total_variation(exact, PRIOR).mean() >= 0.2
    assert total_variation(infer(scenes, 2500.0, seed=0), exact).max() < 0.03


def test_a_recorded_scene_gives_its_laws_whatever_was_sampled_before(world):
    scenes, theory = world
    first, _, again = (
        infer([scenes[index]], 0.6, seed=0, precision=0.1, scouts=4, clip_steps=5) for index in (0, 1, 0)
    )
    assert (first[FIRST_OPTION + theory][scenes[0].present] == 1).all()
    np.testing.assert_array_equal(first, again)


def test_a_scene_that_no_theory_explains_is_refused(world):
    scenes, theory = world
    alien = simulate(scenes[0], laws_of(theory, global_strength=3e5))
    with pytest.raises(RunError, match="No theory"):
        infer([alien], 0.6, seed=0, precision=0.1, scout_sweeps=2, clip_steps=5)


def test_pooled_scenes_must_have_one_shape(world):
    scenes, _ = world
    with pytest.raises(InputError, match="same numbers"):
        infer([scenes[0], replace(scenes[1], states=scenes[1].states[:9])], 0.6, seed=0, precision=0.1)
