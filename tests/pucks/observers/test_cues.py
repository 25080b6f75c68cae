from dataclasses import replace

import numpy as np
import pytest

from intuphys.pucks.dynamics import simulate
from intuphys.pucks.observers.cues import Viewing, all_cues
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import GLOBAL, laws_of, sample_theories


def test_cues_depend_on_neither_velocities_nor_the_id_nor_unshown_frames():
    rng = np.random.default_rng(0)
    scene = sample_scene(rng, laws_of(sample_theories(rng, 1)[0]))
    seen = np.full_like(scene.states, np.nan)
    seen[1:-1, :, :2] = scene.states[1:-1, :, :2]
    cues = all_cues(Viewing.of(replace(scene, id="other", states=seen)))
    np.testing.assert_equal(cues, all_cues(Viewing.of(scene)))
    assert all(np.isfinite(cue).all() for each in cues.values() for cue in each.values())


def test_the_lighter_puck_recoils_more_and_a_rough_patch_slows_it():
    start = np.array([[[200, 240, 4000, 0], [330, 240, 0, 0]]], float)
    scene = Scene("", np.array([0, 2]), np.array([[20, 100, 150, 400.0]]), np.array([0]), start)
    rough, smooth = (
        all_cues(Viewing.of(simulate(scene, laws_of(np.array([0, 1, 2, *frictions, 1, 1, 1, 1, 1, 1, 0])))))
        for frictions in ([2, 1, 0], [0, 1, 2])
    )
    towards_heavy = rough["mass"]["recoils more than what it hits"][:, 2]
    assert towards_heavy[0] > 0 > towards_heavy[2]
    assert rough["friction"]["pucks slow on it"][0, 2] > 0.1
    assert smooth["friction"]["pucks slow on it"][0, 2] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("direction", range(5))
def test_the_sharpest_look_ahead_finds_the_global_force(direction):
    rng = np.random.default_rng(direction)
    theory = sample_theories(rng, 1)[0]
    theory[GLOBAL] = direction
    cues = all_cues(Viewing.of(sample_scene(rng, laws_of(theory))))
    assert cues["global"]["look-ahead, noise 0.1"].argmax() == direction
