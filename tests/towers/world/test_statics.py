import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.generation import draw_stack
from intuphys.towers.world.shapes import CUBOID, LYING_CYLINDER
from intuphys.towers.world.simulation import Simulator
from intuphys.towers.world.statics import Structures, joint_margins


def margins_of(xs, yaws=None):
    centres = np.array([(x, 0, level + 0.5) for level, x in enumerate(xs)])
    return joint_margins(centres, np.array(yaws or [0.0] * len(xs)), np.full((len(xs), 3), 0.5))


def forces_can_balance(centres, yaws):
    """Ask a linear program for one upward contact force per joint that balances every block."""
    joints = len(centres) - 1
    loads = np.arange(joints, 0, -1.0)
    balance, weights, inside, limits = [], [], [], []
    for joint in range(joints):
        point = np.eye(2, 2 * joints, 2 * joint)
        from_above = (loads[joint] - 1) * np.eye(2, 2 * joints, 2 * joint + 2)
        balance.extend(loads[joint] * point - from_above)
        weights.extend(centres[joint + 1, :2])
        for block in (joint, joint + 1):
            for angle in yaws[block] + np.arange(4) * np.pi / 2:
                normal = np.array([np.cos(angle), np.sin(angle)])
                inside.append(normal @ point)
                limits.append(0.5 + normal @ centres[block, :2])
    return linprog(np.zeros(2 * joints), inside, limits, balance, weights, bounds=(None, None)).success


def test_the_harmonic_stack_is_on_the_edge_at_every_joint():
    assert margins_of(np.cumsum([0, 1 / 6, 1 / 4, 1 / 2])) == pytest.approx([0, 0, 0])


def test_a_corner_supports_further_than_a_side():
    assert margins_of([0, 0.6]) == pytest.approx([-0.1])
    assert margins_of([0, 0.6], [np.pi / 4, 0]) == pytest.approx([0.5 - 0.6 / np.sqrt(2)])


@given(st.integers(2, 8), st.integers(0, 10**6))
def test_margins_agree_with_a_balance_of_forces(n_blocks, seed):
    centres, yaws = draw_stack(n_blocks, np.random.default_rng(seed))
    stands = joint_margins(centres, yaws, np.full((n_blocks, 3), 0.5)).min() > 0
    assert stands == forces_can_balance(centres, yaws)


@pytest.mark.parametrize("push", [0, 0.1])
def test_the_programme_gives_the_closed_form_on_columns_of_any_shapes(push):
    rng = np.random.default_rng(0)
    shapes, half_sizes = rng.choice(4, (30, 3), p=[0.45, 0.35, 0.1, 0.1]), rng.uniform(0.3, 0.8, (30, 3, 1))
    heights = 2 * half_sizes.cumsum(axis=1) - half_sizes
    centres = np.dstack([rng.uniform(-0.25, 0.25, (30, 3, 2)).cumsum(axis=1), heights])
    parts = centres, rng.uniform(-3, 3, (30, 3)), half_sizes, shapes, rng.uniform(0.3, 3, (30, 3))
    # Listed from the top down, the blocks are not taken for a column.
    column, reversed_ = (Structures.of(*(part[:, ::step] for part in parts), pushes=push) for step in (1, -1))
    np.testing.assert_allclose(reversed_.margins(), column.margins(), atol=0.004)
    assert 5 < column.hold().sum() < 25


@pytest.mark.parametrize(("shape", "edge"), [(CUBOID, 1.5), (LYING_CYLINDER, 1)])
def test_a_plank_tips_over_the_outer_edge_of_its_supports(shape, edge):
    places = np.linspace(edge - 0.3, edge + 0.2, 6)
    centres = np.array([[(-1, 0, 0.5), (1, 0, 0.5), (x, 0, 1.1)] for x in places])
    half_sizes = np.array([(0.5, 0.5, 0.5), (0.5, 0.5, 0.5), (4, 0.5, 0.1)])
    towers = Structures.of(
        centres, np.array([np.pi / 2, np.pi / 2, 0]), half_sizes, np.array([shape, shape, CUBOID])
    )
    np.testing.assert_allclose(towers.margins(), edge - places, atol=1e-4)
    assert towers.weakest_joints(towers.margins())[-1].tolist() == [1, 2]


def test_two_overhanging_blocks_are_held_by_one_that_spans_them():
    centres = np.array([(0, 0, 0.5), (-0.6, 0, 1.5), (0.6, 0, 1.5), (0, 0, 2.5)])
    assert Structures.of(centres, 0, 0.5).hold().all()
    assert not Structures.of(centres[:3], 0, 0.5).hold().any()


def test_a_push_topples_a_column_at_one_over_its_height():
    centres = np.array([[(0, 0, level + 0.5) for level in range(4)]] * 2)
    assert Structures.of(centres, 0, 0.5, pushes=np.array([(0.24, 0), (0, 0.26)])).hold().tolist() == [
        True,
        False,
    ]


def test_friction_holds_a_diamond_that_smooth_cubes_could_not():
    # An arm's weight lies 0.2 beyond the base, and half of the top's at best 0.3 inside it: 0.2 > 0.15.
    centres = np.array([(0, 0, 0.5), (-0.7, 0, 1.5), (0.7, 0, 1.5), (0, 0, 2.5)])
    start, half_sizes = upright_poses(centres, np.zeros(4)), np.full((4, 3), 0.5)
    with Simulator() as simulator:
        assert not has_fallen(half_sizes, start, list(simulator.frames(half_sizes, start))[-1])
    assert Structures.of(centres, 0, 0.5).hold().all()
