import csv
from collections import Counter
from io import StringIO

import numpy as np
import pytest

from intuphys.errors import InputError
from intuphys.people.response_file import ResponseStore
from intuphys.sources.puck_answers import LATIN_SQUARE
from intuphys.study.comprehension import QUESTIONS as COMPREHENSION
from intuphys.study.export import export_trials
from intuphys.study.procedure import Procedure
from intuphys.study.puck_design import QUESTIONS, PuckDesign
from intuphys.study.responses import read_tower_responses
from intuphys.study.tower_design import TowerDesign, load_towers

UNDERSTOOD = {"choices": {name: question.right for name, question in COMPREHENSION.items()}}


@pytest.fixture
def run(tmp_path):
    """Enrol people in a design, give each the same answers, and return them as stored."""

    def run(design, names, answers=()):
        with ResponseStore.collecting(tmp_path / "r.sqlite", design.name, design.settings) as store:
            procedure = Procedure(design, store, seed=0)
            for name in names:
                procedure.enrol(name, consented=False)
                for step, answer in enumerate(answers):
                    procedure.save(store.find(name), step, answer, rt_ms=1)
            return [store.find(name) for name in names]

    return run


def exported(tmp_path):
    text = StringIO()
    export_trials(tmp_path / "r.sqlite", text, tmp_path / "downloads")
    return list(csv.DictReader(StringIO(text.getvalue())))


def videos_of(participant):
    return [step["scene"] for step in participant.plan if step["kind"] == "video"]


def test_participants_fill_the_papers_latin_square_in_random_orders(run):
    people = run(PuckDesign({}, 5), [str(number) for number in range(24)])
    rows = [row for _, row in LATIN_SQUARE]
    assert Counter(frozenset(videos_of(person)) for person in people) == {frozenset(row): 2 for row in rows}
    assert sum(tuple(videos_of(person)) in rows for person in people) < 3


@pytest.mark.parametrize("n_videos", [1, 3, 7, 60])
def test_other_numbers_of_videos_still_show_every_scene_equally_often(n_videos):
    design = PuckDesign({}, n_videos)
    plans = [design.plan(group, np.random.default_rng(0))[2:] for group in range(design.n_groups)]
    assert all(len({step["scene"] for step in plan}) == n_videos for plan in plans)
    counts = Counter(step["scene"] for plan in plans for step in plan)
    assert len(counts) == 60 and len(set(counts.values())) == 1


def test_an_excluded_participants_group_goes_to_the_next(run):
    design = PuckDesign({}, 5)
    (excluded,) = run(design, ["a"], [{}, {"choices": UNDERSTOOD["choices"] | {"patches": "mass"}}])
    second, third = run(design, ["b", "c"], [{}, UNDERSTOOD])
    assert (excluded.status, excluded.group, second.group, third.group) == ("excluded", 0, 0, 1)


def test_a_missing_rating_is_refused(run):
    with pytest.raises(ValueError, match="mass of red needs one of light, medium, heavy, cant_tell"):
        run(PuckDesign({}, 5), ["a"], [{}, UNDERSTOOD, {"views": 1, "ratings": {}}])


def test_exported_puck_answers_are_scored_against_the_scene(run, tmp_path):
    ratings = {name: dict.fromkeys(items, "cant_tell") for name, items in QUESTIONS.items()}
    ratings["mass"]["blue"], ratings["global"]["all"] = "heavy", "up"
    run(PuckDesign({}, 1), ["a"], [{}, UNDERSTOOD, {"views": 2, "ratings": ratings}])
    rows = {(row["property"], row["item"]): row for row in exported(tmp_path)}
    # The paper says of world 1 that blue pucks are heavy and that there is no global force.
    assert len(rows) == 13 and rows["mass", "blue"]["scene"] == "world1_1"
    assert rows["mass", "blue"]["correct"] == "True"
    assert (rows["global", "all"]["truth"], rows["global", "all"]["correct"]) == ("none", "False")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return load_towers("real-dev", 150, tmp_path_factory.mktemp("photos"))


def test_the_papers_plan_has_fifty_towers_with_feedback_then_a_hundred_others(run, photos):
    first, second = run(TowerDesign(photos, 50, 100), ["a", "b"])
    kinds = ["instructions", *["tower", "feedback"] * 50, "test_begins", *["tower"] * 100, "comments"]
    assert [step["kind"] for step in first.plan] == kinds
    assert len({step["id"] for step in first.plan if step["kind"] == "tower"}) == 150
    assert first.plan != second.plan


def test_labels_of_photos_are_not_stored_but_joined_on_export(run, photos, tmp_path):
    run(TowerDesign(photos, 0, 10), ["a"], [{}, *[{"says_fall": True}] * 10])
    assert read_tower_responses(tmp_path / "r.sqlite")["fell"].isna().all()
    rows = exported(tmp_path)
    assert len(rows) == 10 and all(row["correct"] == str(photos.fell(row["id"])) for row in rows)


def test_too_few_towers_and_unknown_stimuli_are_refused(photos, tmp_path):
    with pytest.raises(InputError, match="need 200 different towers, but there are 153"):
        TowerDesign(photos, 100, 100)
    with pytest.raises(InputError, match="--stimuli must be"):
        load_towers("reel", 150, tmp_path)
