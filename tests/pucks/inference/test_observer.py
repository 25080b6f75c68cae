from dataclasses import replace

import numpy as np
import pytest

from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.inference.answers import CANT_TELL, NO_FIT, answers_of
from intuphys.pucks.inference.observer import observe, pool
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.theory import (
    ELASTICITY,
    FIRST_OPTION,
    FORCE_X,
    FORCE_Y,
    FRICTION,
    GLOBAL,
    MASS,
    N_ANSWERS,
    PAIRWISE,
    laws_of,
    sample_theories,
)
from intuphys.pucks.tracks import BARE_FLOOR, UNSEEN_FLOOR, Floor, Tracks, tracks_of, with_other_orders

PRIOR = 1 / np.repeat(N_ANSWERS, N_ANSWERS)


def noisy(scene, noise=1.0):
    return tracks_of(scene, noise, np.random.default_rng(0))


def on_truth(belief, theory):
    return belief.marginals[FIRST_OPTION + theory][belief.observed]


@pytest.mark.parametrize("noise", [0.0, 0.5, 3.0])
def test_it_finds_the_laws_and_the_noise_level(scene, theory, noise):
    seen = observe(noisy(scene, noise))
    assert seen.belief.verdict.fit == "fits"
    assert on_truth(seen.belief, theory).min() > 0.95
    assert seen.noise == pytest.approx(noise, rel=0.15, abs=0.06)


@pytest.mark.parametrize("damage", ["random gaps", "long gap", "every third frame", "glitches"])
def test_imperfect_tracks_give_the_same_answers(scene, theory, damage):
    tracks, rng = noisy(scene), np.random.default_rng(1)
    if damage == "random gaps":
        tracks.positions[rng.random((400, 4)) < 0.3] = np.nan
    elif damage == "long gap":
        tracks.positions[150:220, 1] = np.nan
    elif damage == "every third frame":
        tracks.positions[np.arange(400) % 3 > 0] = np.nan
    else:
        tracks.positions[[50, 170, 300], [0, 2, 3]] += 60
    assert on_truth(observe(tracks).belief, theory).min() > 0.9


def test_eight_pucks(theory):
    scene = sample_scene(np.random.default_rng(2), laws_of(theory), n_pucks=8, n_steps=150)
    assert on_truth(observe(noisy(scene)).belief, theory).min() > 0.9


def test_one_free_puck_leaves_all_but_the_global_force_at_the_prior(start, theory):
    calm = np.where(np.arange(13) == GLOBAL, 0, theory)
    untouched = np.array([(400.0, 380, 500, 460)])
    alone = replace(
        start,
        colors=np.array([0]),
        patches=untouched,
        patch_colors=np.array([0]),
        states=np.array([[(100.0, 100, 3000, 0)]]),
    )
    belief = observe(noisy(simulate(alone, laws_of(calm)))).belief
    np.testing.assert_allclose(belief.marginals[:-5], PRIOR[:-5], atol=1e-6)
    answers = answers_of(belief)
    assert [answer.conclusion for answer in answers] == [CANT_TELL] * 12 + ["none"]
    assert [answers[index].note for index in (0, 1, 3)] == [
        "too little evidence",
        "no such puck",
        "no puck touches it",
    ]


def test_an_absent_patch_gets_what_the_theory_space_implies(scene):
    purple = answers_of(observe(noisy(scene)).belief)[5]
    assert (purple.conclusion, purple.note) == (CANT_TELL, "no such patch; smooth by elimination")
    assert purple.probabilities["smooth"] > 0.99


def test_its_confidence_matches_its_accuracy_on_short_clips():
    rng, right, confidence = np.random.default_rng(3), [], []
    for theory in sample_theories(rng, 60):
        belief = observe(tracks_of(sample_scene(rng, laws_of(theory), n_steps=10), 2.0, rng)).belief
        for shares, answer in zip(np.split(belief.marginals, FIRST_OPTION[1:]), theory, strict=True):
            right.append(shares.argmax() == answer)
            confidence.append(shares.max())
    assert 0.5 < np.mean(right) < 0.9
    assert np.mean(confidence) == pytest.approx(np.mean(right), abs=0.05)


@pytest.mark.parametrize(
    ("law", "value", "named"),
    [
        (MASS, 1.0, "mass"),
        (FRICTION, 60.0, "friction"),
        (FORCE_Y, 1e5, "global"),
        (ELASTICITY, 0.4, "elasticity"),
    ],
)
def test_no_theory_fits_laws_outside_the_space(start, theory, law, value, named):
    laws = laws_of(theory)
    laws[law] = value
    belief = observe(noisy(simulate(start, laws, 200))).belief
    assert named in belief.verdict.reason
    assert {answer.conclusion for answer in answers_of(belief)} == {NO_FIT}
    np.testing.assert_allclose(belief.marginals, PRIOR)


@pytest.mark.parametrize("motion", ["circles", "random walk", "scatter", "metres", "merged"])
def test_no_theory_fits_other_kinds_of_motion(scene, motion):
    rng, angles = np.random.default_rng(4), np.arange(200)[:, None] * [0.05, 0.08]
    centres = np.array([(180.0, 240), (460, 240)])
    positions = {
        "circles": centres + 80 * np.dstack([np.cos(angles), np.sin(angles)]),
        "random walk": centres + rng.normal(0, 3, (200, 2, 2)).cumsum(axis=0),
        "scatter": rng.uniform(60, 420, (200, 2, 2)),
        "merged": np.tile([(200.0, 200), (230, 200)], (200, 1, 1)),
        "metres": scene.states[:, 2:, :2] / 640,
    }[motion]
    assert observe(Tracks(positions, np.array([0, 1]))).belief.verdict.fit == "none"


@pytest.mark.parametrize(("steps", "every"), [(400, 10), (10, 1), (5, 1)])
def test_sparse_or_short_tracks_of_a_true_theory_are_not_rejected(steps, every):
    rng = np.random.default_rng(5)
    for theory in sample_theories(rng, 12 if every > 1 else 40):
        tracks = tracks_of(sample_scene(rng, laws_of(theory), n_steps=steps), 1.0, rng)
        tracks.positions[np.arange(steps) % every > 0] = np.nan
        assert observe(tracks).belief.verdict.fit != "none"


def test_constants_a_fifth_off_are_an_approximate_fit(start, theory):
    laws = laws_of(theory)
    laws[PAIRWISE.start : ELASTICITY + 1] *= 0.8
    belief = observe(noisy(simulate(start, laws))).belief
    assert belief.verdict.fit == "approximate"
    assert 0.5 < on_truth(belief, theory).min() <= on_truth(belief, theory).max() < 0.95


def test_unlisted_patches_do_not_spoil_the_other_answers(scene, theory):
    seen = observe(replace(noisy(scene), floors=(UNSEEN_FLOOR, BARE_FLOOR)))
    assert seen.floor is UNSEEN_FLOOR
    assert on_truth(seen.belief, theory).min() > 0.9


def test_the_motion_overrules_a_wrong_order_of_patches(start, theory):
    overlapping = replace(start, patches=np.array([(200.0, 20, 400, 460), (20, 150, 620, 330)]))
    swapped = Floor(overlapping.patches[::-1], overlapping.patch_colors[::-1])
    tracks = noisy(simulate(overlapping, laws_of(theory)))
    seen = observe(replace(tracks, floors=with_other_orders(swapped, order_is_known=True)))
    assert seen.floor.colors.tolist() == [0, 1]


def test_a_puck_that_is_thrown_out_is_left_out(start, theory):
    laws = laws_of(theory)
    laws[FORCE_X] = 0
    states = start.states.copy()
    states[0, 3] = (570, 350, 150_000, 0)
    seen = observe(noisy(simulate(replace(start, states=states), laws)))
    assert seen.belief.verdict.fit == "fits"
    assert [answer.conclusion for answer in answers_of(seen.belief)[:2]] == ["light", "heavy"]


def test_two_frames_say_nothing_and_do_not_spoil_a_pool(scene):
    glimpse = observe(replace(noisy(scene), positions=noisy(scene).positions[:2])).belief
    assert {answer.conclusion for answer in answers_of(glimpse)} == {CANT_TELL}
    whole = observe(noisy(scene)).belief
    np.testing.assert_allclose(pool([glimpse, whole]).marginals, whole.marginals)


def test_pooling_joins_scenes_of_one_world_and_refuses_two_worlds(start, scene, theory):
    other_pucks = replace(start, colors=np.array([1, 1, 2, 2]))
    first, second = (observe(noisy(one)).belief for one in (scene, simulate(other_pucks, laws_of(theory))))
    pooled = pool([first, second])
    assert pooled.observed[PAIRWISE].all()
    assert on_truth(pooled, theory).min() > 0.95
    elsewhere = simulate(other_pucks, laws_of(np.where(np.arange(13) == GLOBAL, 4, theory)))
    assert "contradict" in pool([first, observe(noisy(elsewhere)).belief]).verdict.reason


def test_the_laws_are_found_in_another_arena(start, theory):
    scene = simulate(replace(start, arena=Arena(800, 500, radius=30, time_step=0.0008)), laws_of(theory))
    belief = observe(noisy(scene)).belief
    assert belief.verdict.fit == "fits"
    assert belief.marginals[FIRST_OPTION + theory][belief.observed].min() > 0.9
