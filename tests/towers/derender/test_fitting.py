"""The geometry alone, given perfect edge maps and rough sightings in place of a network."""

import numpy as np
import pytest

from intuphys.towers.derender.fitting import fit_stack
from intuphys.towers.derender.forecast import Calibration, fall_probability, weakest_joint
from intuphys.towers.derender.layout import (
    OFFSET,
    TILT,
    Make,
    blocks_of,
    boxes_of,
    frame_of,
    margins_of,
    prior,
)
from intuphys.towers.derender.marks import (
    FLAGS,
    IS_BLOCK,
    IS_LOADED,
    IS_STACKED,
    MIRROR_SIGNS,
    N_CHANNELS,
    SHAPE,
    WEIGHT,
    YAW,
    Sighting,
    decode_cells,
    encode_cells,
    sightings,
)
from intuphys.towers.derender.perception import best_stack
from intuphys.towers.derender.posterior import posterior_of
from intuphys.towers.derender.strokes import draw_edge_maps
from intuphys.towers.world.boxes import posed_boxes, upright_poses
from intuphys.towers.world.camera import Camera
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.shapes import CUBOID, CYLINDER, LYING_CYLINDER, SPHERE
from intuphys.towers.world.statics import joint_margins
from intuphys.towers.world.visibility import visible_boxes

UNCALIBRATED = Calibration(0, 0.01, 0)
FRONT = Camera(0, -12, 5, 0, 0.27, 0, 2).view(224)


def stack(*centres, yaw=0.3):
    return posed_boxes(
        np.full((len(centres), 3), 0.5), upright_poses(np.array(centres), np.full(len(centres), yaw))
    )


def posterior_from(view, boxes, seed=0):
    errors = np.array([0.8, 0.8, 0.03, 0.08, 0.05, 0.04, 0.04, 0.03, 0.2])
    seen = np.random.default_rng(seed).normal(sightings(view, boxes), errors)
    pairs = zip(seen, np.eye(4)[boxes.shapes], strict=True)
    blocks = [Sighting(row, errors, chances, np.ones(FLAGS.stop)) for row, chances in pairs]
    maps = draw_edge_maps(view, boxes).astype(np.float32) / 255
    return posterior_of(fit_stack(blocks, maps, frame_of(112, 112, 224, 224)))


def cells_of(boxes, stacked, loaded):
    """Return the cells that a perfect network would mark."""
    flags = np.zeros((len(boxes.centres), FLAGS.stop))
    flags[:, IS_STACKED], flags[:, IS_LOADED] = stacked, loaded
    targets = encode_cells(FRONT, boxes, flags, visible_boxes(FRONT, boxes))[..., :WEIGHT]
    return np.pad(targets, ((0, 0), (0, 0), (0, N_CHANNELS - WEIGHT)), constant_values=-2)


def test_margins_are_recovered_and_their_uncertainty_covers_the_truth():
    errors, spreads = [], []
    for scene in TowerSet("fit", 0, heights=(2, 3, 4, 6)).scenes(24):
        posterior = posterior_from(scene.camera.view(224), posed_boxes(scene.half_sizes, scene.poses[0]))
        margins = posterior.margins.min(axis=1)
        errors.append(np.average(margins, weights=posterior.weights) - scene.margin)
        spreads.append(margins.std())
    assert np.median(np.abs(errors)) < 0.01
    assert np.mean(np.abs(errors) < 2.5 * np.array(spreads)) > 0.9


@pytest.mark.parametrize(("depth", "falls"), [(-0.62, True), (-0.4, False), (0.4, False), (0.62, True)])
def test_a_lean_along_the_line_of_sight_is_seen(depth, falls):
    posterior = posterior_from(FRONT, stack((0, 0, 0.5), (0, depth, 1.5)))
    assert fall_probability(posterior, UNCALIBRATED) == pytest.approx(float(falls), abs=0.1)


@pytest.mark.parametrize(("xs", "joint"), [((0, 0.45, 0.5), 0), ((0, -0.1, 0.4), 1)])
def test_the_weakest_joint_is_the_most_loaded(xs, joint):
    posterior = posterior_from(FRONT, stack(*((x, 0, level + 0.5) for level, x in enumerate(xs))))
    assert weakest_joint(posterior) == joint


@pytest.mark.parametrize("top", [CUBOID, CYLINDER, LYING_CYLINDER, SPHERE])
@pytest.mark.parametrize("depth", [0.1, 0.75])
def test_the_margin_of_unequal_and_round_blocks_is_recovered(top, depth):
    shapes, yaws = np.array([CUBOID, CYLINDER, top]), np.array([0.4, 0, 0.9])
    half_sizes = np.array([(0.9, 0.6, 0.3), (0.55, 0.55, 0.6), (0.4, 0.4, 0.4)])
    centres = np.array([(0, 0, 0.3), (0.2, 0, 1.2), (0.3, depth, 2.2)])
    posterior = posterior_from(FRONT, posed_boxes(half_sizes, upright_poses(centres, yaws), shapes))
    truth = joint_margins(centres, yaws, half_sizes, shapes).min()
    assert posterior.weights @ posterior.margins.min(axis=1) == pytest.approx(truth, abs=0.08)


def test_cells_decode_to_the_stack_without_the_loose_cube():
    boxes = stack((0, 0, 0.5), (0.3, 0, 1.5), (0.1, 0.2, 2.5), (0.2, -2.4, 0.5))
    cells = cells_of(boxes, stacked=(0, 1, 1, 0), loaded=(1, 1, 0, 0))
    cells[..., : SHAPE.stop] = 16 * cells[..., : SHAPE.stop] - 8
    expected, blocks = sightings(FRONT, boxes)[:3], list(decode_cells(cells))
    assert len(blocks) == 4
    found = np.array([block.seen for block in best_stack(blocks)])
    np.testing.assert_allclose(np.sin(4 * found[:, YAW]), np.sin(4 * expected[:, YAW]), atol=1e-4)
    np.testing.assert_allclose(np.delete(found, YAW, 1), np.delete(expected, YAW, 1), atol=1e-3)


def test_mirror_signs_turn_a_towers_cells_into_its_mirror_images():
    cells = cells_of(stack((0.1, 0, 0.5), (0.4, 0.1, 1.5), yaw=0.3), (0, 1), (1, 0))
    mirrored = cells_of(stack((-0.1, 0, 0.5), (-0.4, 0.1, 1.5), yaw=-0.3), (0, 1), (1, 0))
    assert cells[..., IS_BLOCK].sum() > 4
    np.testing.assert_allclose(cells[:, ::-1] * MIRROR_SIGNS, mirrored, atol=1e-5)


def test_margins_of_a_tilted_layout_match_its_posed_boxes():
    layout = prior((0,) * 4, Make(0.01), 0.01).mean.copy()
    blocks_of(layout)[1:, OFFSET] = (0.2, 0.1), (-0.1, 0.2), (0.3, 0)
    blocks_of(layout)[1:, TILT] = (0.03, -0.02), (0.02, 0), (0, 0.03)
    boxes = boxes_of(layout, np.zeros(4, int))
    assert margins_of(layout) == pytest.approx(
        joint_margins(boxes.centres, np.zeros(4), boxes.half_sizes), abs=0.003
    )
