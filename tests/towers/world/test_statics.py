import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from intuphys.towers.world.generation import draw_stack
from intuphys.towers.world.statics import joint_margins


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
