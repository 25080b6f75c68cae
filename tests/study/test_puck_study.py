import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from intuphys import pucks
from intuphys.errors import InputError
from intuphys.people.pucks.scores import write_comparison
from intuphys.pucks.generation import read_worlds
from intuphys.pucks.scene import world_of
from intuphys.sources.puck_answers import LATIN_SQUARE
from intuphys.study.puck_study import CHOICES, COMPREHENSION, PuckStudy, fetch_stimuli
from intuphys.study.responses import DOWNLOADS, read_puck_responses

UNDERSTOOD = {"choices": {name: question.right for name, question in COMPREHENSION.items()}}
RATINGS = {name: dict.fromkeys(items, "cant_tell") for name, items in CHOICES.items()}
RATINGS["mass"]["blue"], RATINGS["global"]["all"] = "heavy", "up"
RATED = {"views": 2, "ratings": RATINGS}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    scenes, _ = fetch_stimuli(tmp_path_factory.mktemp("scenes"))
    return lambda n_videos=None: PuckStudy(scenes, None, n_videos)


def videos_of(plan):
    return [step["scene"] for step in plan if step["kind"] == "video"]


def test_participants_fill_the_papers_latin_square_in_random_orders(run, paper):
    seen = [tuple(videos_of(person.plan)) for person in run(paper(), [str(number) for number in range(24)])]
    rows = [row for _, row in LATIN_SQUARE]
    assert Counter(map(frozenset, seen)) == {frozenset(row): 2 for row in rows}
    assert sum(videos in rows for videos in seen) < 3


@pytest.mark.parametrize("n_videos", [1, 3, 7, 60])
def test_other_numbers_of_videos_still_show_every_scene_equally_often(paper, n_videos):
    study = paper(n_videos)
    seen = [videos_of(study.plan(group, np.random.default_rng(0))) for group in range(study.n_groups)]
    assert all(len(set(videos)) == n_videos for videos in seen)
    counts = Counter(scene for videos in seen for scene in videos)
    assert len(counts) == 60 and len(set(counts.values())) == 1


@pytest.mark.parametrize("n_videos", [1, 2, 3, 4])
def test_own_scenes_stay_balanced_as_people_arrive_and_worlds_repeat_last(run, puck_worlds, n_videos):
    counts = Counter(dict.fromkeys(read_worlds([puck_worlds])[0], 0))
    for person in run(PuckStudy(*read_worlds([puck_worlds]), n_videos), list("abcdefgh")):
        counts.update(videos := videos_of(person.plan))
        assert len(counts) == 6 and max(counts.values()) - min(counts.values()) <= 1
        assert len(set(map(world_of, videos))) == min(n_videos, 3)


def test_an_excluded_participants_group_goes_to_the_next(run, paper):
    (excluded,) = run(paper(), ["a"], [{}, {"choices": UNDERSTOOD["choices"] | {"patches": "mass"}}])
    second, third = run(paper(), ["b", "c"], [{}, UNDERSTOOD])
    assert (excluded.status, excluded.group, second.group, third.group) == ("excluded", 0, 0, 1)


def test_a_missing_rating_and_too_many_videos_are_refused(run, paper):
    with pytest.raises(ValueError, match="mass of red needs one of light, medium, heavy, cant_tell"):
        run(paper(), ["a"], [{}, UNDERSTOOD, {"views": 1, "ratings": {}}])
    with pytest.raises(InputError, match="only 60 scenes"):
        paper(61)


def test_the_papers_laws_are_not_stored_but_joined_on_export(run, paper, export, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(paper(1), ["a"], [{}, UNDERSTOOD, RATED])
    assert read_puck_responses(tmp_path / "r.sqlite")["truth"].isna().all()
    rows = {(row["property"], row["item"]): row for row in export()}
    # The paper says of world 1 that blue pucks are heavy and that there is no global force.
    assert len(rows) == 13 and rows["mass", "blue"]["scene"] == "world1_1"
    assert rows["mass", "blue"]["correct"] == "True"
    assert (rows["global", "all"]["truth"], rows["global", "all"]["correct"]) == ("none", "False")


def test_own_scenes_are_marked_by_their_own_laws_even_under_the_papers_ids(
    run, export, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pucks.generate({"global": "up"}, pucks=1, patches=0, steps=5).save(tmp_path / "world1", video=False)
    run(PuckStudy(*read_worlds([tmp_path / "world1"]), None), ["a"], [{}, UNDERSTOOD, RATED])
    shutil.rmtree(tmp_path / "world1")
    rows = {(row["scene"], row["property"], row["item"]): row for row in export()}
    assert rows["world1_1", "global", "all"]["correct"] == "True"
    assert rows["world1_1", "friction", "green"]["truth"] == "cant_tell"
    assert not DOWNLOADS.exists()

    pucks.generate({"global": "down"}, pucks=1, patches=0, steps=5).save(tmp_path / "world1", video=False)
    with pytest.raises(InputError, match=r"another stimulus.*world1_1"):
        run(PuckStudy(*read_worlds([tmp_path / "world1"]), None), ["b"])


def test_a_study_of_own_scenes_is_compared_with_the_observers(run, puck_worlds, tmp_path):
    run(PuckStudy(*read_worlds([puck_worlds]), 3), ["a", "b"], [{}, UNDERSTOOD, RATED, RATED, RATED])
    pucks.predict(puck_worlds, "bounded").to_csv(tmp_path / "predictions.csv")
    files = [tmp_path / name for name in ("r.sqlite", "predictions.csv", "fit.csv", "pairs.csv", "fit.png")]
    write_comparison(*files, resamples=100, seed=0)
    fit = pd.read_csv(files[2]).set_index("property")
    assert (set(fit.index), fit["stimuli"]["global"]) == ({"mass", "global"}, 6)
    assert files[4].exists()
