from dataclasses import replace

import numpy as np
import pytest

from intuphys import pucks
from intuphys.errors import InputError
from intuphys.pucks.evaluation.tabletop import random_tabletop

STARTS = np.array([(100.0, 120, 260, 90), (420, 220, -150, 30), (300, 380, 120, -240)])


def seen(world, noise=0.1):
    return np.random.default_rng(0).normal(world.simulate()[:, 0], noise)


def rows(positions, name, **options):
    return pucks.measure(positions, fps=30, **options).query("property == @name").set_index("item")


@pytest.fixture(scope="module")
def three(world):
    return replace(world, masses=np.array([1, 2, 0.7]), radii=np.full(3, 30.0), starts=STARTS, seconds=10)


def test_one_collision_gives_the_ratio_and_the_restitution(world, check_ratio):
    check_ratio(pucks.measure(seen(world)))
    assert rows(seen(world), "restitution")["estimate"].item() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(("kind", "value"), [("sliding", 20), ("drag", 0.25)])
def test_sliding_friction_is_told_from_drag(three, kind, value):
    friction = rows(seen(replace(three, **{kind: value})), "friction")
    assert friction["answer"].tolist() == [kind] * 3
    np.testing.assert_allclose(friction["estimate"], value, rtol=0.08)


@pytest.mark.parametrize(("pull", "answer"), [(1e6, "attract"), (-1e6, "repel")])
def test_forces_in_si_units(three, pull, answer):
    positions = seen(replace(three, pull=pull, gravity=(0, 30)))
    table = pucks.measure(positions, fps=30, scale=500, mass=("1", 1.0)).set_index(["property", "item"])
    np.testing.assert_allclose(table.loc["mass", "estimate"], three.masses, rtol=0.03)
    assert table.loc["pairwise", "answer"].tolist() == [answer, "none", "none"]
    assert table.loc[("pairwise", "1-2"), "estimate"] == pytest.approx(pull / 500**3, rel=0.05)
    assert table.loc[("pairwise", "1-2"), "unit"] == "kg m^3/s^2"
    assert table.loc["global", "answer"].tolist() == ["none", "positive"]
    assert table.loc[("global", "y"), "estimate"] == pytest.approx(30 / 500, rel=0.03)


def test_a_force_that_is_the_same_for_all_is_not_taken_for_pulls():
    tracks = pucks.generate(seed=2, patches=0).tracks(0)  # upwards, and only like colours repel
    table = pucks.measure(tracks).set_index(["property", "item"])["answer"]
    assert table["global"].tolist() == ["none", "negative"]
    assert table["pairwise"].tolist() == ["none", "repel", "none", "none", "repel", "none"]


def test_without_a_collision_there_is_no_mass(world):
    apart = seen(replace(world, starts=np.array([(90.0, 100, 200, 0), (500, 380, -200, 0)]), pull=1e6))
    for positions, note in ((apart, "never collides"), (apart[:, :1], "no other object")):
        masses = rows(positions, "mass")
        assert masses["estimate"].isna().all()
        assert (masses["answer"] == "cant_tell").all()
        assert masses["note"].str.contains(note).all()


def test_a_puck_that_is_held_is_not_called_heavy(world):
    held = seen(replace(world, masses=np.array([1, 1e9])))
    assert rows(held, "mass")["estimate"].isna().all()


def test_a_push_and_slips_of_the_tracker_decide_nothing(three):
    positions = seen(three)
    positions[150:170, 0, 0] += 30 * np.sin(np.linspace(0, np.pi, 20)) ** 2
    positions[::23, 1] += 25
    np.testing.assert_allclose(rows(positions, "mass", mass=("1", 1))["estimate"], three.masses, rtol=0.03)
    assert set(rows(positions, "pairwise")["answer"]) <= {"none", "cant_tell"}


@pytest.mark.parametrize(
    "shown",
    [np.arange(240) * 5 // 2, np.arange(600) // 2 * 2, np.delete(np.arange(600), np.s_[5::13])],
    ids=["60 steps in 24 frames", "repeated", "dropped"],
)
def test_frames_that_are_not_evenly_timed(three, shown):
    positions = seen(replace(three, fps=60))[shown]
    np.testing.assert_allclose(rows(positions, "mass", mass=("1", 1))["estimate"], three.masses, rtol=0.02)


def test_carts_that_stick_together(check_ratio):
    t = np.arange(-30.3, 30)[:, None]
    x = np.where(t < 0, [7, 0] * t, 2 * t) + np.array([0, 80])
    table = pucks.measure(np.random.default_rng(0).normal(np.dstack([x, 0 * x]), 0.1))
    check_ratio(table)
    assert table.query("property == 'restitution'")["high"].item() < 0.05


def test_carts_that_spring_apart(check_ratio):
    t = np.arange(-30.3, 30)[:, None]
    x = t.clip(0) * [-5, 2] + np.array([0, 80])
    table = pucks.measure(np.random.default_rng(0).normal(np.dstack([x, 0 * x]), 0.1))
    check_ratio(table)
    assert table.query("property == 'restitution'")["answer"].item() == "cant_tell"


def test_noise_is_refused_or_tells_nothing():
    for positions in (np.random.default_rng(0).normal(0, 1, (100, 3, 2)), np.ones((50, 2, 2))):
        errors = []
        table = pucks.measure(positions, on_error=errors.append)
        assert errors or set(table["answer"]) == {"cant_tell"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mass": ("red", 1)}, "no object named 'red', only 1, 2"),
        ({"mass": ("1", -1)}, "more than 0"),
        ({"scale": 0}, "more than 0"),
        ({"corners": [0, 0, 1, 0, 1, 1, 0, 1]}, "go together"),
        ({"corners": [0, 0, 1, 1, 1, 0, 0, 1], "size": [1, 1]}, "in order"),
    ],
)
def test_bad_options(world, options, message):
    with pytest.raises(InputError, match=message):
        pucks.measure(seen(world), **options)


@pytest.mark.slow
def test_intervals_cover_about_nine_in_ten():
    covered = []
    for seed in range(80):
        world = random_tabletop(np.random.default_rng([3, seed]))
        masses = rows(seen(world, 0.3), "mass").assign(truth=world.masses).dropna()
        is_scale = masses["note"] == "sets the scale"
        truth = masses["truth"] / masses["truth"][is_scale].max()
        covered += truth.between(masses["low"], masses["high"])[~is_scale].tolist()
    assert len(covered) > 100
    assert 0.84 < np.mean(covered) < 0.97


def test_a_ball_that_leans_on_another_is_not_given_the_mass_of_both():
    """The third meets the second gently, and is still against it when the first strikes them in line."""
    time = np.arange(-60.0, 40)[:, None]
    # All weigh the same. After the blow the first rests, and the other two move off together.
    x = np.where(time < 0, [4, 0, 0] * time, [0, 2, 2] * time) + np.array([0, 30, 60])
    x[:, 2] += np.maximum(-30 - time[:, 0], 0)
    masses = pucks.measure(np.dstack([x, 0 * x])).query("property == 'mass'")
    assert masses["estimate"].isna().all()
