"""All participants here are simulated."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import norm

from intuphys import people, towers
from intuphys.errors import InputError
from intuphys.people.towers.observers import falling_share, visible_cues
from intuphys.people.towers.percepts import perceive, read_percepts, write_percepts
from intuphys.towers.world.statics import Structures


def column(*xs):
    centres = np.column_stack([xs, np.zeros(len(xs)), np.arange(len(xs)) + 0.5])
    return Structures.of(centres, 0.0, np.full(3, 0.5))


@pytest.fixture(scope="module")
def scenes():
    return towers.generate(60, seed=3)


def simulated_votes(shares, rng, participants=40):
    trials = shares[["id", "p_fall"]].merge(pd.DataFrame({"participant": range(participants)}), "cross")
    return trials.assign(response=rng.binomial(1, trials["p_fall"]))


def test_noise_topples_two_cubes_as_often_as_the_formula_says():
    # The upper cube stays while it is within half a width along both axes.
    spread = 0.2 * np.sqrt(2)
    along, across = (norm.cdf(0.5, offset, spread) - norm.cdf(-0.5, offset, spread) for offset in (0.3, 0))
    assert falling_share(column(0, 0.3), 1024, noise=0.2, push=0).item() == pytest.approx(
        1 - along * across, abs=0.01
    )


def test_a_push_topples_two_cubes_as_often_as_the_formula_says():
    # A push of 0.3 moves the upper cube's weight by 0.15, and it is 0.1 from the edge.
    expected = np.arccos(0.1 / 0.15) / np.pi
    assert falling_share(column(0, 0.4), 1024, noise=0, push=0.3).item() == pytest.approx(expected, abs=0.005)


def test_a_plank_is_offset_from_the_middle_of_its_posts():
    centres = [[-1, 0, 0.5], [1, 0, 0.5], [0.3, 0.8, 1.25]]
    bridge = Structures.of(centres, 0.0, np.array([[0.5, 0.5, 0.5], [0.5, 0.5, 0.5], [2, 0.5, 0.25]]))
    assert visible_cues(bridge, 0, depth_seen=0.5)[0, 0] == pytest.approx(0.5)
    assert visible_cues(column(0, 1.2), 0, depth_seen=1)[0] == pytest.approx([1.2, 0.6])


def test_a_scene_and_its_picture_give_the_same_blocks(scenes):
    pictures = [towers.render(scene) for scene in scenes[:5]]
    for known, seen in zip(perceive(scenes[:5]), perceive(pictures), strict=True):
        steps = [np.diff(each.blocks.centres[0], axis=0) for each in (known, seen)]
        assert steps[1] == pytest.approx(steps[0], abs=0.15)
        assert np.sin(2 * (known.blocks.yaws - seen.blocks.yaws)) == pytest.approx(0, abs=0.2)


def test_a_picture_without_a_tower_gets_one_half_and_says_so(scenes, tmp_path):
    pictures = {"wall": np.full((224, 224, 3), 200, np.uint8), "tower": towers.render(scenes[0])}
    said = people.load_observer("ipe").predict(pictures)
    assert said["blocks_seen"].tolist() == [0, scenes[0].n_blocks]
    assert said["p_fall"][0] == 0.5

    for name, picture in pictures.items():
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    write_percepts(tmp_path, tmp_path / "percepts.parquet")
    stored = people.load_observer("ipe").judge(read_percepts(tmp_path / "percepts.parquet"))
    assert stored["p_fall"].tolist() == said["p_fall"].tolist()[::-1]


def test_glance_judges_a_tower_against_the_rest_and_alone_against_memory(scenes):
    glance = people.load_observer("glance")
    together = glance.predict(scenes)["p_fall"]
    order = together.argsort().to_numpy()
    alone = [glance.predict(scenes[[row]])["p_fall"][0] for row in order[[0, 30, -1]]]
    assert alone[0] < 0.25 < 0.75 < alone[2]
    among_steady, among_shaky = (
        glance.predict(scenes[[order[30], *rest]])["p_fall"][0] for rest in (order[:20], order[-20:])
    )
    assert among_shaky < alone[1] < among_steady


def test_bad_requests_are_named(scenes):
    with pytest.raises(InputError, match="Choose from ipe"):
        people.load_observer("oracle")
    with pytest.raises(InputError, match="no parameter sigma"):
        people.load_observer("ipe", sigma=0.1)
    with pytest.raises(InputError, match="misses must lie from 0 to"):
        people.load_observer("ipe", misses=2)
    trials = simulated_votes(people.load_observer("ipe").predict(scenes), np.random.default_rng(0), 1)
    with pytest.raises(InputError, match=f"not among these: {scenes[59].id}"):
        people.fit_observer("ipe", trials, scenes[:59])
