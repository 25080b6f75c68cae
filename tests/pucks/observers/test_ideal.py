import numpy as np
from scipy.special import logsumexp

from intuphys.pucks.dynamics import simulate
from intuphys.pucks.observers.ideal import log_likelihoods, log_marginals, write_marginals
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import write_scenes
from intuphys.pucks.theory import N_ANSWERS, all_theories, laws_of, truth_table
from intuphys.storage import read_table


def test_shared_rollouts_score_each_theory_as_its_own_rollout_would():
    rng = np.random.default_rng(0)
    scene = sample_scene(rng, laws_of(all_theories()[777]), n_steps=30)
    scores = log_likelihoods(scene, noise=2.0)
    for index in [777, *rng.integers(131_220, size=40)]:
        errors = simulate(scene, laws_of(all_theories()[index]), 30).states - scene.states
        np.testing.assert_allclose(scores[index], -(errors**2).sum() / 8)


def test_log_marginals_sum_over_the_right_theories_without_underflow():
    scores = np.random.default_rng(0).normal(-1e6, 1e4, 131_220)
    expected = [logsumexp(scores[all_theories()[:, q] == a]) for q in range(13) for a in range(N_ANSWERS[q])]
    np.testing.assert_allclose(log_marginals(scores), expected, rtol=1e-12)


def test_pooling_a_worlds_scenes_settles_what_one_scene_cannot(tmp_path):
    rng, theory = np.random.default_rng(1), all_theories()[54_321]
    scenes = [sample_scene(rng, laws_of(theory), f"w_{index}", n_steps=60) for index in range(8)]
    write_scenes(scenes, tmp_path / "scenes.parquet")
    write_marginals(tmp_path / "scenes.parquet", tmp_path / "out.parquet", noise=0.6, steps=60, threads=2)
    truth = truth_table({"w_0": theory, "w": theory})
    right = read_table(tmp_path / "out.parquet", "puck_marginals").merge(truth).query("answer == truth")
    assert right.query("scene == 'w'")["probability"].min() > 0.999
    np.testing.assert_allclose(right.query("scene == 'w_0'")["probability"].min(), 1 / 3, rtol=1e-6)
