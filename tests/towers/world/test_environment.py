import pickle
import warnings
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from scipy.ndimage import binary_erosion, map_coordinates

from intuphys.errors import InputError
from intuphys.towers.world.actions import place, push, wait
from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.environment import TowerEnv
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import PER_BLOCK_DEFAULTS
from intuphys.towers.world.simulation import GRAVITY

NAME = "intuphys.towers.world.environment:Towers-v0"


@pytest.fixture(scope="module")
def scenes():
    return list(TowerSet("environment", 0, heights=(3,), distance=(0.05, 1)).scenes(6))


@pytest.fixture
def env():
    with TowerEnv() as made:
        yield made


def cubes_at(scene, *centres):
    poses = upright_poses(np.array(centres, float), np.zeros(len(centres)))
    blocks = {"colors": scene.colors[: len(centres)], "half_sizes": scene.half_sizes[: len(centres)]}
    return {"scene": replace(scene, poses=poses[None], **blocks, **PER_BLOCK_DEFAULTS)}


def test_passes_gymnasiums_checks_without_a_warning():
    with gymnasium.make(NAME, size=64) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


def test_a_stored_tower_looks_and_ends_as_stored(env, scenes):
    for scene in scenes[:2]:
        seen, info = env.reset(options={"scene": scene})
        assert np.array_equal(seen["rgb"], render_image(scene))
        steps = [env.step(wait()) for _ in range(32)]
        seen, *_, info = steps[-1]
        assert [step[3] for step in steps] == [False] * 31 + [True]
        assert info["fell"] == info["falls_if_left"] == scene.fell
        assert sum(step[1] for step in steps) == -scene.fell
        np.testing.assert_allclose(seen["poses"][:3], scene.poses[-1], atol=0.01)


def test_flow_warps_one_frame_onto_the_next(env, scenes):
    warped_errors, plain_errors, matches = [], [], []
    for scene in scenes[1::2]:
        before, _ = env.reset(options={"scene": scene})
        for _ in range(16):
            after, *_ = env.step(wait())
            assert not after["flow"][before["segmentation"] == 0].any()
            inside = sum(binary_erosion(before["segmentation"] == block, iterations=2) for block in (1, 2, 3))
            rows, columns = np.nonzero(inside * (np.linalg.norm(after["flow"], axis=-1) > 2))
            target = np.array([rows, columns]) + after["flow"][rows, columns, ::-1].T
            grey_before, grey_after = (frame["rgb"].mean(axis=-1) for frame in (before, after))
            warped = map_coordinates(grey_after, target, order=1, mode="nearest")
            warped_errors += list(abs(warped - grey_before[rows, columns]))
            plain_errors += list(abs(grey_after - grey_before)[rows, columns])
            landed = map_coordinates(after["segmentation"], target, order=0, mode="nearest")
            matches += list(landed == before["segmentation"][rows, columns])
            before = after
    assert len(matches) > 10_000
    assert np.mean(matches) > 0.9  # the rest are hidden or out of the picture
    assert np.mean(warped_errors) < 0.5 * np.mean(plain_errors)


def test_flow_of_a_dropped_cube_follows_from_depth_and_its_drop(env, scenes):
    before, _ = env.reset(options=cubes_at(scenes[0], (0, 0, 1.5)))
    after, *_ = env.step(wait())
    view = scenes[0].camera.view(224)
    pixels = np.argwhere(before["segmentation"] == 1)[:, ::-1] + 0.5
    rays = np.column_stack([(pixels - 112) / view.focal, np.ones(len(pixels))]) @ view.axes
    points = view.eye + rays * before["depth"][before["segmentation"] == 1, None]
    np.testing.assert_allclose(abs(points - (0, 0, 1.5)).max(axis=1), 0.5, atol=1e-4)
    expected = view.project(points + after["poses"][0, :3] - (0, 0, 1.5)) - pixels
    assert len(pixels) > 500 and expected[:, 1].min() > 1
    np.testing.assert_allclose(after["flow"][before["segmentation"] == 1], expected, atol=1e-3)


def test_contact_forces_carry_the_weight_above(env, scenes):
    env.reset(options=cubes_at(scenes[0], (0, 0, 0.5), (0.1, 0, 1.5), (0, 0, 2.5)))
    events = [event for _ in range(4) for event in env.step(wait())[4]["contact_events"]]
    assert [event[1:4] for event in events] == [(0, 1, True), (1, 2, True), (2, 3, True)]
    weights = np.diag([3, 2, 1, 0, 0, 0, 0, 0], 1) * GRAVITY
    np.testing.assert_allclose(env.step(wait())[0]["contacts"], weights + weights.T, rtol=0.02)


def test_a_dropped_cube_lands_when_and_as_hard_as_free_fall_says(env, scenes):
    env.reset(options=cubes_at(scenes[0], (0, 0, 2.5)))
    landing, *_ = [event for _ in range(8) for event in env.step(wait())[4]["contact_events"]]
    assert landing[1:4] == (0, 1, True)
    assert landing.time == pytest.approx(np.sqrt(2 * 2 / GRAVITY), abs=0.02)
    assert landing.impulse == pytest.approx(np.sqrt(2 * 2 * GRAVITY), rel=0.15)


def test_a_push_changes_momentum_and_spin_by_its_impulse(env, scenes):
    env.reset(options=cubes_at(scenes[0], (1, 2, 9)))
    seen, *_ = env.step(push(1, (0.5, 0, 0), point=(0, 0.25, 0)))
    spin = -0.25 * 0.5 / (1 / 6)  # a unit cube's moment of inertia is 1/6
    np.testing.assert_allclose(seen["velocities"][0], [0.5, 0, -GRAVITY / 8, 0, 0, spin], atol=0.01)


@pytest.mark.parametrize(("x", "height", "falls"), [(0.3, 2.5, False), (0.7, 2.5, True), (1.6, 0.5, False)])
def test_a_placed_cube_rests_on_what_is_below_it(env, scenes, x, height, falls):
    env.reset(options=cubes_at(scenes[0], (0, 0, 0.5), (0, 0, 1.5)))
    seen, *_, info = env.step(place(x, 0, yaw=0.1))
    assert info["n_blocks"] == 3 and (seen["segmentation"] == 3).any()
    np.testing.assert_allclose(seen["poses"][2, :3], [x, 0, height], atol=0.05)
    assert [env.step(wait()) for _ in range(16)][-1][4]["fell"] == falls


def test_impossible_actions_are_reported_and_change_nothing(env, scenes):
    env.reset(options={"scene": scenes[0]})
    assert not env.step(push(4, (8, 0, 0)))[4]["applied"]
    infos = [env.step(place(3.5, y))[4] for y in (-4, -2, 0, 2, 4, 0)]
    assert [info["applied"] for info in infos] == [True] * 5 + [False]
    assert infos[-1]["n_blocks"] == 8 and not infos[-1]["fell"]


def test_a_restored_state_goes_on_exactly_even_in_another_environment(env):
    env.reset(seed=3)
    for action in [place(0.2, 0.1), push(2, (3, 1, 0)), wait(), wait()]:
        saved_observation, *_ = env.step(action)
    state = env.save_state()
    later = [wait(), push(1, (0, 2, 0)), place(1, 1), *[wait()] * 8]
    expected = [env.step(action) for action in later], env.reset()
    with TowerEnv() as other:
        for world, saved in [(env, state), (other, pickle.loads(pickle.dumps(state))), (env, state)]:
            assert data_equivalence(world.restore_state(saved)[0], saved_observation, exact=True)
            again = [world.step(action) for action in later], world.reset()
            assert pickle.dumps(again[1][0]["poses"]) == pickle.dumps(expected[1][0]["poses"])
            for step, expected_step in zip(again[0], expected[0], strict=True):
                assert data_equivalence(step[0], expected_step[0], exact=True)
                assert step[1:] == expected_step[1:]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_many_at_once_each_match_one_alone(mode):
    settings = {"size": 32, "duration": 0.5}
    many = gymnasium.make_vec(NAME, 3, vectorization_mode=mode, **settings)
    many.reset(seed=10)
    many.action_space.seed(0)
    batches = [many.action_space.sample() for _ in range(4)]
    together, _, _, truncated, _ = [many.step(batch) for batch in batches][-1]
    assert truncated.all() and not many.step(batches[0])[4]["time"].any()
    many.close()
    with gymnasium.make(NAME, **settings) as one:
        one.reset(seed=12)
        alone, *_ = [one.step({part: values[2] for part, values in batch.items()}) for batch in batches][-1]
    assert all(np.array_equal(alone[name], together[name][2]) for name in alone)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: TowerEnv(channels=["colour"]), "channels"),
        (lambda: TowerEnv(fps=7), "fps"),
        (lambda: TowerEnv(heights=[9]), "heights"),
        (lambda: push(0, (1, 0, 0)), "numbered from 1"),
        (lambda: push(1, (np.nan, 0, 0)), "impulse"),
        (lambda: place(5, 0), "position needs 2 numbers within ±4"),
    ],
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
