import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from intuphys import towers
from intuphys.cli.main import app
from intuphys.errors import InputError
from intuphys.towers.digests import tower_digest
from intuphys.towers.world import building
from intuphys.towers.world.actions import place, push, wait
from intuphys.towers.world.boxes import corners
from intuphys.towers.world.environment import TowerEnv
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.render import Stage, look_of
from intuphys.towers.world.simulation import GRAVITY

POSTS = [{"name": "left", "x": -1}, {"name": "right", "x": 1, "shape": "cylinder", "rests_on": "floor"}]
PLANK = {"name": "plank", "rests_on": ["left", "right"], "width": 5, "height": 0.2}
ROUND_THINGS = [
    {"shape": "sphere", "dx": -1},
    {"shape": "lying_cylinder", "height": 0.6, "rests_on": "plank", "dx": 0.8, "yaw": 60},
]


def one(*blocks, **design):
    return towers.generate(design={"blocks": list(blocks), "camera": {"azimuth": 0}, **design})


@pytest.fixture(scope="module")
def mixed():
    return one(*POSTS, PLANK, *ROUND_THINGS, camera={"azimuth": 25, "elevation": 25})


@pytest.mark.parametrize(
    ("blocks", "margin", "n_fallen", "joint", "direction"),
    [
        ([{}], 0.5, 0, None, None),
        ([{}, {"dx": -0.6}], -0.1, 1, (1, 2), 180),
        ([{}, {"shape": "sphere", "dy": 0.4}], 0.1, 0, None, None),
        ([{}, {"shape": "sphere", "dy": 0.7}], -0.2, 1, (1, 2), 90),
        ([{"shape": "cylinder"}, {"dx": 0.4, "dy": -0.4}], 0.5 - 0.4 * 2**0.5, 1, (1, 2), 315),
        ([{"shape": "sphere"}, {}], 0, 1, (1, 2), None),
        ([{}, {"dx": 0.7}, {"dx": -0.45, "density": 4}], 0.05, 0, None, None),
        # The plank weighs 1 and the load 3, so their centre lies at 2.2 * 3 / 4, past the post's edge at 1.5.
        ([*POSTS, PLANK, {"dx": 2.2, "density": 3}], -0.15, 2, (2, 3), 0),
        # This plank tips until its end meets the floor, while its centre hardly sinks.
        ([{"height": 0.3}, {"width": 6, "height": 0.3, "dx": 0.55}], -0.05, 1, (1, 2), None),
    ],
)
def test_labels_follow_from_the_lever_rule(blocks, margin, n_fallen, joint, direction):
    (label,) = one(*blocks).labels.itertuples()
    assert (label.fell, label.n_fallen) == (n_fallen > 0, n_fallen)
    assert label.margin == pytest.approx(margin, abs=1e-3)
    assert (
        pd.isna(label.failing_block)
        if joint is None
        else (label.failing_support, label.failing_block) == joint
    )
    if direction is not None:
        assert np.cos(np.radians(label.fall_direction - direction)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("offset", "falls"), [(0.47, False), (0.53, True)])
def test_thirty_cubes_stand_or_fall_within_the_four_seconds(offset, falls):
    assert one({}, {"dx": offset}, {"repeat": 28})[0].fell == falls


@pytest.mark.parametrize(
    ("differs_in", "ranges"), [("place", {"dx": [-0.7, 0.7]}), ("density", {"dx": 0.4, "density": [0.2, 9]})]
)
def test_a_pair_differs_in_one_block_and_in_its_outcome(differs_in, ranges):
    blocks = [{}, {"dx": [0.2, 0.4]}, {"name": "it", "width": 2, **ranges}, {"size": 0.5}]
    scenes = one(*blocks, count=4, distance=[0.04, 0.3], pairs={"block": "it", "differs_in": differs_in})
    assert scenes.labels.groupby("pair")["fell"].agg(list).tolist() == [[False, True]] * 2
    assert scenes.summary["margin"].abs().between(0.04, 0.3).all()
    stands, falls = scenes[:2]
    moved, weighed = (stands.poses[0] != falls.poses[0]).any(axis=1), stands.densities != falls.densities
    assert (moved.tolist(), weighed.tolist())[:: 1 if differs_in == "place" else -1] == (
        [False, False, True, False],
        [False] * 4,
    )
    assert np.array_equal(towers.render(stands), towers.render(falls)) == (differs_in == "density")
    assert tower_digest(stands) != tower_digest(falls)


def test_ranges_are_drawn_within_the_constraints_and_by_the_seed():
    design = {
        "blocks": [{"repeat": [2, 3], "size": [0.8, 1.2], "dx": [-0.7, 0.7]}],
        "fall_share": 0.25,
        "distance": [0.1, 0.2],
    }
    scenes = towers.generate(8, design=design)
    assert scenes.summary["fell"].sum() == 2 and set(scenes.summary["n_blocks"]) == {2, 3}
    assert scenes.summary["margin"].abs().between(0.1, 0.2).all()
    assert all(np.abs(scene.half_sizes - 0.5).max() <= 0.1 for scene in scenes)
    assert towers.generate(2, design=design).summary.equals(scenes.summary[:2])


def test_round_masks_match_pybullets_segmentation(mixed):
    scene, world = mixed[0], PlainWorld()
    world.load(scene)
    bodies = np.reshape(world.look(448, shadows=False)[2], (448, 448))
    # PyBullet samples a pixel at its lower left corner, and draws round shapes as coarse polygons.
    ours, _ = Stage(scene.camera.view(448).window(-0.5, 0.5, 448, 448), look_of(scene)).geometry(
        scene.boxes()
    )
    for block, body in enumerate(world.bodies):
        assert ((ours == block) != (bodies == body)).sum() < 0.1 * (bodies == body).sum()


def test_depth_lies_on_the_sphere(mixed):
    scene, view = mixed[0], mixed[0].camera.view(224)
    on_sphere = towers.render(scene, channel="mask") == 4
    pixels = np.argwhere(on_sphere)[:, ::-1] + 0.5
    rays = np.column_stack([(pixels - 112) / view.focal, np.ones(len(pixels))]) @ view.axes
    points = view.eye + rays * towers.render(scene, channel="depth")[on_sphere, None]
    assert len(points) > 300
    np.testing.assert_allclose(np.linalg.norm(points - scene.poses[0, 3, :3], axis=1), 0.5, atol=1e-4)


def test_colour_and_camera_are_as_chosen():
    camera = {
        "azimuth": 90,
        "elevation": 0,
        "distance": 10.5,
        "field_of_view": 2 * np.degrees(np.arctan(0.1)),
    }
    (scene,) = one({"color": "#c86400"}, camera=camera, look="plain")
    assert (scene.camera.x, scene.camera.y, scene.camera.z) == pytest.approx((10.5, 0, 0.5), abs=1e-5)
    assert towers.render(scene, 100, channel="mask").sum() == 50 * 50
    red, green, blue = towers.render(scene, 100)[50, 50]
    assert (red / green, blue) == pytest.approx((2, 0), abs=0.03)


def test_the_default_camera_shows_the_whole_tower(mixed):
    assert np.abs(mixed[0].camera.view(100).project(corners(mixed[0].boxes())) - 50).max() == pytest.approx(
        35, abs=0.01
    )


def test_the_environment_plays_a_design(mixed):
    with TowerEnv(scenes=mixed, most_blocks=12) as env:
        seen, _ = env.reset()
        assert np.array_equal(seen["rgb"], towers.render(mixed[0])) and seen["poses"].shape == (12, 7)
        seen, *_ = [env.step(wait()) for _ in range(4)][-1]
        assert seen["contacts"][3, 4] == pytest.approx(np.pi / 6 * GRAVITY, rel=0.02)  # the sphere's weight
        seen, *_ = env.step(place(-1.8, 0))
        assert (seen["segmentation"] == 6).any()
        assert seen["poses"][5, 2] == pytest.approx(1.7 + 0.5 + 0.4, abs=0.1)  # on the sphere's shoulder


def test_a_push_moves_a_dense_block_less():
    with TowerEnv(["velocities"], scenes=one({"density": 4}), fps=120) as env:
        env.reset()
        assert env.step(push(1, (0, 0, 8)))[0]["velocities"][0, 2] == pytest.approx(
            2 - GRAVITY / 120, abs=0.01
        )


def test_a_designed_table_survives_pandas_and_its_labels_are_checked(mixed):
    frame = mixed.to_pandas()
    assert tower_digest(towers.SceneTable.of(frame)[0]) == tower_digest(mixed[0])
    for edit in (
        {"fell": True},
        {"margin": frame["margin"] + 0.01},
        {"densities": [[1, 1, 0.1, 1, 9]], "shapes": [[0, 3, 0, 0, 0]]},
    ):
        with pytest.raises(InputError, match="contradicts its blocks"):
            towers.SceneTable.of(frame.assign(**edit))


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        (
            [{"name": "a"}, {"name": "b", "rests_on": "floor", "x": 0.7}],
            r"block 1 \(a\) and block 2 \(b\) overlap by 0.3",
        ),
        ([{}, {"z": 0.5}], "block 1 and block 2 overlap"),
        ([{}, {"shape": "sphere", "z": 1.3}], "block 1 and block 2 overlap by 0.2"),
        ([{}, {"z": 1.6, "name": "top"}], r"block 2 \(top\) floats"),
        ([{}, {"dx": 1.2}], "block 2 floats: block 1, which it rests on, is not beneath it"),
        ([{}, {"dx": 1.2, "shape": "sphere"}], "block 2 floats"),
        ([POSTS[0], POSTS[1] | {"height": 0.8}, PLANK], r"\(plank\) floats: block 2 \(right\).* is lower"),
        ([{"z": 0}], "below the floor"),
        (
            [{"x": -0.8}, {"x": 0.8, "z": 0.5}, {"shape": "sphere", "x": 0, "z": 1.4}],
            "block 3 is wedged between block 1 and block 2",
        ),
        ([{"colour": "red"}], "block 1 has no key `colour`. Use color"),
        ([{"fell": True}], "labels are computed"),
        ([{}, {"size": [1, 2, 3]}], "block 2, size must be a number, or a range"),
        ([{"density": float("nan")}], "density must lie between"),
        ([{"shape": "cone"}], "shape must be cuboid"),
        ([{"color": None}], "a code in quotes"),
        ([{"rests_on": "later"}, {"name": "later"}], "no block named 'later' before block 1"),
        ([{"repeat": 20}, {"repeat": 11}], "31 blocks"),
    ],
)
def test_a_faulty_block_is_named(blocks, cause):
    with pytest.raises(InputError, match=cause):
        one(*blocks)


def test_a_wish_that_no_tower_meets_is_refused(monkeypatch):
    monkeypatch.setattr(building, "MOST_DRAWS", 50)
    with pytest.raises(InputError, match="no falling tower"):
        one({}, {"dx": [0, 0.3]}, fall_share=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_command_reads_a_list_of_designs(tmp_path, encoding):
    text = json.dumps(
        [{"blocks": [{"name": "Würfel"}, {"dx": 0.6}]}, {"blocks": [{}], "count": 2}],
        indent=1,
        ensure_ascii=False,
    )
    (tmp_path / "design.json").write_text(text, encoding, newline="\r\n")
    arguments = f"towers generate --design {tmp_path}/design.json --out {tmp_path}/a.parquet --jobs 1"
    CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert towers.SceneTable.read(tmp_path / "a.parquet").summary["fell"].tolist() == [True, False, False]
