"""The shipped de-renderer on towers and pictures that its network was not trained for, drawn by PyBullet."""

from itertools import pairwise, product

import numpy as np
import pytest
from PIL import Image, ImageDraw

from intuphys.towers.derender.checks import Refusal
from intuphys.towers.photo_answers import Derenderer
from intuphys.towers.world.simulation import pybullet

COLORS = ((0.9, 0.1, 0.1), (0.1, 0.7, 0.2), (0.15, 0.25, 0.9), (0.9, 0.8, 0.1))
WOOD = (0.85, 0.68, 0.45)
SIZE = 256


@pytest.fixture(scope="module")
def judge():
    return Derenderer()


def cuboid(x, z, width=1.0, height=1.0, y=0.0, depth=None):
    half_extents = [width / 2, (depth or width) / 2, height / 2]
    return {"shapeType": pybullet.GEOM_BOX, "halfExtents": half_extents}, (x, y, z)


def sphere(x, z):
    return {"shapeType": pybullet.GEOM_SPHERE, "radius": 0.5}, (x, 0, z)


def cylinder(x, z):
    """PyBullet draws its own cylinders with rounded ends, so this is a mesh."""
    turns = np.linspace(0, 2 * np.pi, 49)
    rim = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    vertices, normals, up = [], [], np.array([0, 0, 1.0])
    for a, b in pairwise(rim):
        vertices += [a - up, b - up, b + up, a - up, b + up, a + up, up, a + up, b + up]
        normals += [a, b, b, a, b, a, up, up, up]
    mesh = {"vertices": (np.array(vertices) / 2).tolist(), "normals": np.array(normals).tolist()}
    mesh |= {"indices": list(range(len(vertices))), "uvs": [[0, 0]] * len(vertices)}
    return {"shapeType": pybullet.GEOM_MESH, **mesh}, (x, 0, z)


def camera(heading):
    view = pybullet.computeViewMatrixFromYawPitchRoll((0, 0, 1.4), 8, heading, -18, 0, 2)
    return view, pybullet.computeProjectionMatrixFOV(38, 1, 0.1, 100)


def picture_of(blocks, colors=COLORS, heading=25):
    here = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    floor = cuboid(0, -0.1, 30, 0.2)
    for (shape, place), color in zip([floor, *blocks], [(0.6, 0.58, 0.55), *colors], strict=False):
        look = pybullet.createVisualShape(**shape, rgbaColor=[*color, 1], **here)
        pybullet.createMultiBody(0, -1, look, place, **here)
    rgba = pybullet.getCameraImage(SIZE, SIZE, *camera(heading), lightDirection=(-2, -5, 8), **here)[2]
    pybullet.disconnect(**here)
    return np.reshape(rgba, (SIZE, SIZE, 4))[..., :3].astype(np.uint8)


def cubes(*xs):
    return [cuboid(x, level + 0.5) for level, x in enumerate(xs)]


@pytest.mark.parametrize(
    ("blocks", "falls"),
    [
        ([cuboid(0, 0.7, 1.4, 1.4), cuboid(0.2, 1.9), cuboid(0.3, 2.75, 0.7, 0.7)], False),
        ([cuboid(0, 0.7, 1.4, 1.4), cuboid(0.2, 1.9), cuboid(0.9, 2.75, 0.7, 0.7)], True),
        ([cuboid(0, 0.35, 1.6, 0.7), cuboid(0.55, 1.3, 0.9, 1.2)], False),  # equal cubes would fall
        ([*cubes(0), cuboid(0.3, 1.4, 0.8, 0.8), cuboid(0.65, 2.5, 1.4, 1.4)], True),  # and these would stand
        ([*cubes(0), sphere(0, 1.5), cuboid(0, 2.5)], True),
        ([*cubes(0, 0.1), sphere(0.1, 2.5)], False),
        ([cylinder(0, 0.5), cuboid(0.1, 1.5), cylinder(0, 2.5)], False),
        ([cylinder(0, 0.5), cylinder(0.1, 1.5), cylinder(0.8, 2.5)], True),
    ],
)
def test_blocks_of_any_size_and_shape_are_counted_and_judged(judge, blocks, falls):
    answer = judge(picture_of(blocks))
    assert (answer.status, answer.n_blocks) == ("ok", len(blocks))
    assert (answer.p_fall > 0.5) == falls


@pytest.mark.parametrize(("middle", "falls"), [(cylinder(0, 1.5), False), (sphere(0, 1.5), True)])
def test_round_blocks_need_no_paint(judge, middle, falls):
    answer = judge(picture_of([cuboid(0, 0.5), middle, cuboid(0.1, 2.5)], [WOOD] * 3))
    assert (answer.n_blocks, answer.p_fall > 0.5) == (3, falls)


@pytest.mark.parametrize(("xs", "falls"), [((0, 0.2, 0), False), ((0, 0.2, 0.9), True)])
def test_dice_are_judged(judge, xs, falls):
    picture = Image.fromarray(picture_of(cubes(*xs), colors=[(0.8, 0.1, 0.1)] * 3))
    view, projection = (np.reshape(matrix, (4, 4)) for matrix in camera(25))
    turns = np.linspace(0, 2 * np.pi, 16)
    for (level, x), across, up, is_front in product(enumerate(xs), (-0.24, 0.24), (0.26, 0.74), (1, 0)):
        along, z, face = across + 0.1 * np.cos(turns), level + up + 0.1 * np.sin(turns), 0.5 + 0 * turns
        seen = np.column_stack([*((x + along, -face) if is_front else (x + face, along)), z, 2 * face])
        seen = seen @ view @ projection
        pip = SIZE / 2 * (1 + seen[:, :2] / seen[:, 3:] * (1, -1))
        ImageDraw.Draw(picture).polygon(pip.ravel().tolist(), "white")
    answer = judge(np.array(picture))
    assert (answer.n_blocks, answer.p_fall > 0.5) == (3, falls)


@pytest.mark.parametrize(
    ("spoil", "refusal"),
    [
        (lambda picture: picture[85:], Refusal.TOP_CUT),
        (lambda picture: picture[:170], Refusal.BOTTOM_CUT),
        (lambda picture: picture[:, 116:], Refusal.SIDE_CUT),
        (lambda picture: picture[::-1, ::-1], Refusal.NO_FLOOR),
        (lambda picture: np.array(Image.fromarray(picture).rotate(20, Image.BICUBIC)), Refusal.TURNED),
    ],
)
def test_a_spoiled_picture_is_refused_with_its_cause(judge, spoil, refusal):
    whole = picture_of(cubes(0, 0.2, -0.1))
    assert judge(whole).p_fall < 0.1
    answer = judge(np.ascontiguousarray(spoil(whole)))
    assert (answer.status, answer.p_fall) == (refusal, None)


def test_a_tower_on_its_side_is_refused(judge):
    assert judge(np.rot90(picture_of(cubes(0, 0.2, -0.1))).copy()).p_fall is None


@pytest.mark.parametrize("colors", [COLORS, [WOOD] * 4])
def test_a_bridge_is_not_taken_for_an_overhang(judge, colors):
    bridge = [cuboid(-0.6, 0.5), cuboid(0.6, 0.5), cuboid(0, 1.5), cuboid(0.1, 2.5)]
    assert judge(picture_of(bridge, colors)).status == Refusal.MORE_BLOCKS


@pytest.mark.parametrize("color", [COLORS[3], (0.15, 0.15, 0.15), (0.95, 0.95, 0.95)])
def test_a_ball_beneath_a_stack_is_not_overlooked(judge, color):
    answer = judge(picture_of([sphere(0, 0.5), cuboid(0, 1.5), cuboid(0.1, 2.5)], [color, *COLORS]))
    assert answer.p_fall is None or answer.p_fall > 0.5


def test_a_jenga_tower_that_falls_is_not_called_safe(judge):
    bars = [
        cuboid(0, 0.15 + 0.3 * level, 1.5, 0.29, y=side, depth=0.48)
        if level % 2
        else cuboid(side, 0.15 + 0.3 * level, 0.48, 0.29, depth=1.5)
        for level, side in product(range(10), (-0.5, 0, 0.5))
        if level != 3 or side < 0
    ]
    shades = np.random.default_rng(0).uniform(0.9, 1.1, (len(bars), 1))
    assert judge(picture_of(bars, (WOOD * shades).tolist())).p_fall is None


def test_nearly_aligned_wooden_cubes_are_not_taken_for_jenga(judge):
    shades = [np.multiply(WOOD, shade).tolist() for shade in (1, 0.9, 1.05)]
    assert judge(picture_of(cubes(0, 0.18, 0.15), shades)).p_fall < 0.5


def test_a_refusal_draws_what_was_seen(judge, tmp_path):
    picture = picture_of(cubes(0, 0.2, -0.1))[85:]
    judge(picture, tmp_path / "cut")
    assert [path.name for path in tmp_path.iterdir()] == ["cut.overlay.png"]
    drawn = np.array(Image.open(tmp_path / "cut.overlay.png"))
    assert (drawn[len(drawn) // 3 :] > 245).all(axis=2).sum() > 500
