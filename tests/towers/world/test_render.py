from dataclasses import replace

import numpy as np
import pytest

from intuphys.towers.world.boxes import posed_boxes, upright_poses
from intuphys.towers.world.camera import Camera
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.look import draw_look
from intuphys.towers.world.render import Stage, render_geometry, render_image, render_masks
from intuphys.towers.world.variation import vary


@pytest.fixture(scope="module")
def scenes():
    return list(TowerSet("render", 0).scenes(6))


def plain_stage(camera, size, direction=(0.0, 0.0, 1.0), shadow=0.0):
    """A flat white cube in a flat grey room."""
    look = draw_look(0, [1], camera.heading)
    light = look.light._replace(
        direction=direction, ambient=1.0, direct=0.0, sky=0.0, shadow=shadow, softness=1e-3
    )
    room = look.backdrop._replace(
        wall=(0.0, 1.0, 50.0), palettes=np.full((2, 4, 3), 100.0), falloff=(0.0, 0.0, 0.0)
    )
    paint = look.paint._replace(
        colors=np.full((1, 3), 250.0),
        grain=np.zeros((1, 4)),
        wear=np.array([[1.0, 0]]),
        face_gains=np.ones((1, 3)),
    )
    return Stage(camera.view(size), look._replace(light=light, backdrop=room, paint=paint))


CUBE = posed_boxes(np.full((1, 3), 0.5), upright_poses(np.array([[0, 0, 0.5]]), np.zeros(1)))


@pytest.mark.parametrize("moment", [0, -1])
def test_masks_match_pybullets_segmentation(scenes, moment):
    world = PlainWorld()
    for scene in scenes:
        world.load(replace(scene, poses=scene.poses[[moment]]))
        bodies = np.reshape(world.look(224, shadows=False)[2], (224, 224))
        expected = sum(
            color * (bodies == body) for color, body in zip(scene.colors, world.bodies, strict=True)
        )
        # PyBullet samples a pixel at its lower left corner, not its centre.
        view = scene.camera.view(224).window(-0.5, 0.5, 224, 224)
        stage = Stage(view, draw_look(0, scene.colors, 0))
        ours = np.append(scene.colors, 0)[
            stage.geometry(posed_boxes(scene.half_sizes, scene.poses[moment]))[0]
        ]
        assert (ours != expected).sum() < 0.003 * (expected > 0).sum()
        assert (render_masks(scene, 224)[moment] != expected).mean() < 0.012


def test_antialiasing_gives_a_face_its_exact_area():
    camera = Camera(0.013, -10.5, 0.5, 0, 0, 0.2, 2.07)
    coverage = (plain_stage(camera, 100).image(CUBE)[..., 0].astype(float) - 100) / 150
    assert coverage.sum() == pytest.approx(20.7**2, rel=0.005)
    assert ((coverage > 0.1) & (coverage < 0.9)).sum() > 50


def test_a_shadow_falls_where_the_lamp_says():
    slant = np.sqrt(0.5)
    stage = plain_stage(Camera(0, -8, 8, 0, np.pi / 4, 0, 2), 200, direction=(-slant, 0.0, slant), shadow=0.5)
    image = stage.image(CUBE)
    floor = np.array([(1.4, 0, 0), (1.6, 0, 0), (1, -0.6, 0), (-0.8, 0, 0)])
    columns, rows = stage.view.project(floor).astype(int).T
    assert image[rows, columns, 0].tolist() == [50, 100, 100, 100]


def test_depth_puts_the_floor_at_height_zero(scenes):
    scene = scenes[0]
    view, (_, depths) = scene.camera.view(64), render_geometry(scene, scene.poses[0], 64)
    ray = np.array([(0.5 - 32) / view.focal, (63.5 - 32) / view.focal, 1]) @ view.axes
    assert (view.eye + depths[63, 0] * ray)[2] == pytest.approx(0, abs=1e-4)


def test_any_size_shows_the_same_picture(scenes):
    small, large = render_image(scenes[2], 112), render_image(scenes[2], 448)
    assert np.abs(large.reshape(112, 4, 112, 4, 3).mean(axis=(1, 3)) - small).mean() < 4


def test_varying_a_scene_changes_the_picture_and_not_the_physics(scenes):
    varied = vary(scenes[4], np.random.default_rng(0))
    assert np.abs(render_image(varied).astype(int) - render_image(scenes[4])).mean() > 10
    assert (varied.fell, varied.poses.tolist()) == (scenes[4].fell, scenes[4].poses.tolist())
