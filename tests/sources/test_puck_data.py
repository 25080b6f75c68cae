import os
import pickle
import re

import numpy as np
import pytest

from intuphys.errors import InputError
from intuphys.pucks.dynamics import rollouts, simulate
from intuphys.pucks.scene import read_scenes, write_scenes
from intuphys.pucks.theory import QUESTIONS, laws_of, truth_table
from intuphys.sources.puck_answers import LATIN_SQUARE, SCENES, read_answers, read_array
from intuphys.sources.puck_stimuli import read_stimuli, read_stimulus, world_theory


@pytest.fixture(scope="module")
def stimuli(mirror):
    return read_stimuli(list(mirror.glob("andreab98/**/*.ss")))


@pytest.fixture(scope="module")
def answers(mirror):
    return read_answers(list(mirror.glob("xukai92/**/*.p")))


def test_there_are_60_scenes_of_four_pucks_and_400_steps(stimuli):
    scenes, _ = stimuli
    assert tuple(scene.id for scene in scenes) == SCENES
    assert {(scene.states.shape, scene.patches.shape) for scene in scenes} == {((401, 4, 4), (2, 4))}


def test_all_24000_recorded_steps_follow_from_the_one_before(stimuli):
    scenes, theories = stimuli
    for scene in scenes:
        stepped = rollouts(scene, scene.states[:-1], laws_of(theories[scene.id]), 1)[:, 1]
        np.testing.assert_allclose(stepped, scene.states[1:], rtol=0, atol=1e-6, err_msg=scene.id)


def test_whole_rollouts_stay_within_a_pixel_except_where_chaos_takes_over(stimuli):
    scenes, theories = stimuli
    drift = [abs(simulate(s, laws_of(theories[s.id])).states - s.states)[..., :2].max() for s in scenes]
    assert sum(distance < 1 for distance in drift) >= 54


def test_theories_agree_with_the_authors_own_description(stimuli, mirror):
    truth = truth_table(stimuli[1]).set_index(["scene", "item"])["truth"]
    compass = {"none": "none", "north": "up", "south": "down", "west": "left", "east": "right"}
    worlds = re.split(r"world \d+", next(mirror.glob("tomeru/**/underlyingRules")).read_text().lower())[1:]
    assert len(worlds) == 10
    for number, text in enumerate(worlds, start=1):
        stated = dict(re.findall(r"(\w+) (?:mass|patch): (\w+)", text))
        stated["all"] = compass[re.search(r"global forces: (\w+)", text)[1]]
        forces = {
            frozenset(re.findall("red|blue|yellow", clause)): re.search("attract|repel|none", clause)[0]
            for clause in re.search("pairwise forces: (.*)", text)[1].split(",")
        }
        for name, item in QUESTIONS:
            expected = forces.get(frozenset(item.split("-")), "none") if name == "pairwise" else stated[item]
            assert truth[f"world{number}_1", item] == expected, (number, item)


def test_scenes_survive_storage(stimuli, tmp_path):
    write_scenes(stimuli[0][:3], tmp_path / "scenes.parquet")
    for stored, scene in zip(read_scenes(tmp_path / "scenes.parquet"), stimuli[0][:3], strict=True):
        np.testing.assert_equal(vars(stored), vars(scene))


def test_answers_match_the_known_totals(stimuli, answers):
    right = answers.merge(truth_table(stimuli[1])).query("answer == truth")
    by_property = right.groupby("property", sort=False)["share"]
    assert by_property.size().to_dict() == {"mass": 155, "friction": 103, "pairwise": 209, "global": 60}
    assert by_property.mean().tolist() == pytest.approx([0.427, 0.436, 0.615, 0.684], abs=5e-4)
    assert right["share"].mean() == pytest.approx(0.533, abs=5e-4)
    assert right.query("property == 'mass'")["corrected_share"].mean() == pytest.approx(0.473, abs=5e-4)


def test_every_answered_question_is_about_something_present(stimuli, answers):
    present = {(s.id, *q) for s in stimuli[0] for q, there in zip(QUESTIONS, s.present, strict=True) if there}
    answered = set(answers[["scene", "property", "item"]].itertuples(index=False, name=None))
    assert answered <= present
    assert [name for _, name, _ in present - answered] == ["friction"] * 3


def test_shares_are_whole_numbers_of_the_290_participants(answers):
    assert sum(size for size, _ in LATIN_SQUARE) == 290
    assert sorted(scene for _, scenes in LATIN_SQUARE for scene in scenes) == sorted(SCENES)
    counts = answers["share"] * answers["n_answered"]
    np.testing.assert_allclose(counts, counts.round(), atol=1e-3)
    assert (answers["n_answered"] <= answers["n"]).all()


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "peopleMass.p").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(InputError, match="mkdir"):
        read_array(tmp_path / "peopleMass.p", (60, 3, 3))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("text", ["", "(define q0 '((1 2)", ")", "(define saved-world 3)"])
def test_a_broken_stimulus_is_named(tmp_path, text):
    (tmp_path / "world1_1.ss").write_text(text)
    with pytest.raises(InputError, match="world1_1"):
        read_stimulus(tmp_path / "world1_1.ss")


def test_scenes_that_contradict_each_other_are_refused(stimuli):
    with pytest.raises(InputError, match="one theory"):
        world_theory(np.array([stimuli[1]["world1_1"], stimuli[1]["world2_1"]]), "world1")
