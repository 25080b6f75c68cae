import shutil
from pathlib import Path

import pandas as pd
import pytest

from intuphys import people
from intuphys.errors import InputError
from intuphys.people.trials import find_stimuli

RELEASED = Path(__file__).parents[1] / "study/released"
CLEAN = [["ann", "a.png", 1.0], ["ann", "b.png", 0.0], ["bo", "a.png", 0.0]]


def saved(tmp_path, text):
    (tmp_path / "trials.csv").write_bytes(text.encode())
    return tmp_path / "trials.csv"


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("participant,stimulus,response\nann,a.png,1\nann,b.png,0\nbo,a.png,0\n", None),
        (
            "\ufeffLab\r\nSubject ID;Image;Answer\r\nann;a.png;Yes\r\nann;b.png;no\r\n;;\r\nbo;a.png;NO\r\n",
            None,
        ),
        ("id,sub,stim,choice\n1,ann,a.png,falls\n2,ann,b.png,stable\n3,bo,b.png,\n4,bo,a.png,FALSE\n", None),
        ("participant\tstimulus\trating\nann\ta.png\t7\nann\tb.png\t1.0\nbo\ta.png\t1\n", (1, 7)),
        ("participant,stimulus,response\nann,a.png,0\nann,b.png,100\nbo,a.png,100\nbo,b.png,NA\n", (100, 0)),
        ("participant,stimulus,response\nann,a.png,F\nann,b.png,j\nbo,a.png,j\nbo,b.png,null\n", ("j", "f")),
        (
            "subject,tower,response,phase\nann,z,1,Practice\nann,a.png,1,\nann,b.png,0,\nbo,a.png,0,test\n",
            None,
        ),
    ],
)
def test_tables_as_labs_save_them_give_the_same_trials(tmp_path, text, scale):
    trials = people.read_trials(saved(tmp_path, text), scale)
    assert trials.to_numpy().tolist() == CLEAN
    assert people.read_trials(trials).equals(trials)


@pytest.mark.parametrize(
    ("rows", "scale", "message"),
    [
        ("ann,a,1\nann,b,2", None, "line 3: response is '2'. Give the scale"),
        ("ann,a,f", None, "line 2: response is 'f'. Give the scale"),
        ("ann,a,8", (1, 7), "line 2: response is 8, outside 1 to 7"),
        ("ann,a,k", ("j", "f"), "use one of j, f"),
        ("ann,a,1", (1, 1), "A scale is"),
        ("ann,,1", None, "line 2: stimulus is empty"),
        ("ann,a,", None, "no answered test trial"),
    ],
)
def test_a_response_that_could_mean_several_things_is_refused(tmp_path, rows, scale, message):
    with pytest.raises(InputError, match=message):
        people.read_trials(saved(tmp_path, f"participant,stimulus,response\n{rows}\n"), scale)


@pytest.mark.parametrize(
    ("study", "export", "columns"),
    [("towers", "tower_trials", ["response"]), ("pucks", "puck_trials", ["property", "item", "answer"])],
)
def test_a_released_response_file_and_its_export_agree(tmp_path, study, export, columns):
    stored = people.read_trials(shutil.copy(RELEASED / f"{study}.sqlite", tmp_path))
    exported = people.read_trials(RELEASED / f"{export}.csv")
    assert exported[["stimulus", *columns]].equals(stored[["stimulus", *columns]])


def test_puck_answers_are_checked_and_spelled_one_way():
    rows = [("Pairwise", "blue-red", "Repel"), ("global", "", "Can't tell"), ("mass", "red", "heavy")]
    table = pd.DataFrame(rows, columns=["property", "item", "answer"]).assign(subject=1, scene="s")
    assert people.read_trials(table)[["item", "answer"]].to_numpy().tolist() == [
        ["red-blue", "repel"],
        ["all", "cant_tell"],
        ["red", "heavy"],
    ]
    with pytest.raises(InputError, match="'smooth'; for mass use one of light"):
        people.read_trials(table.replace("heavy", "smooth"))


def places(names, ids):
    return find_stimuli(pd.DataFrame({"stimulus": names}), pd.DataFrame({"id": ids})).tolist()


def test_names_find_their_stimuli_as_experiments_write_them():
    names = ["https://lab.example/img/Tower1.PNG", "img\\b\\x.png", "7.0", "a/x", "tower2", "c/x.png"]
    assert places(names, ["tower1", "a/x.png", "b/x.png", "007.jpg"]) == [0, 2, 3, 1, -1, -1]
    with pytest.raises(InputError, match=r"x\.png could be any of a/x\.png, b/x\.png"):
        places(["x.png"], ["a/x.png", "b/x.png"])
    with pytest.raises(InputError, match="cannot all be x"):
        places(["easy/x.png", "hard/x.png"], ["x"])


def test_digests_overrule_names():
    shown = pd.DataFrame({"stimulus": ["a", "b", "a"], "digest": ["2", "9", None]})
    assert find_stimuli(shown, pd.DataFrame({"id": ["a", "b"], "digest": ["1", "2"]})).tolist() == [1, -1, 0]
