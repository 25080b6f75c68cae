import csv
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from io import BytesIO, StringIO
from threading import Event

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.study.responses import read_tower_responses
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import SceneTable


@pytest.fixture(scope="module")
def server(serve, scene_file):
    return serve("towers", "--stimuli", scene_file, "--practice", 1, "--trials", 4)


def answer_to(state, says_fall=True, comments=""):
    return {"tower": {"says_fall": says_fall}, "comments": {"comments": comments}}.get(state["kind"], {})


def picture(server, participant, step):
    status, content = server.request(f"api/media?participant={participant}&step={step}")
    return np.array(Image.open(BytesIO(content))) if status == 200 else None


def test_listens_on_localhost_by_default(server):
    assert server.url.startswith("http://127.0.0.1:")


def test_fifty_participants_at_once_lose_nothing_when_the_server_is_killed(server):
    halfway = Event()

    def take_part(number):
        name, state, sent = f"crowd{number}", None, []
        while not state or state["kind"] != "finished":
            says_fall = bool(number >> len(sent) & 1)
            try:
                if state is None:
                    server.request("api/enrol", {"participant": name, "consented": False})
                    state = server.call("state", participant=name)
                    continue
                after = server.answer(state, **answer_to(state, says_fall))
            except (OSError, HTTPException):
                time.sleep(0.5)
                continue
            assert after["step"] == state["step"] + 1
            sent += [says_fall] * (state["kind"] == "tower")
            state = after
            if state["step"] == 5:
                halfway.set()
        return name, sent

    with ThreadPoolExecutor(50) as pool:
        crowd = pool.map(take_part, range(50))
        assert halfway.wait(120)
        server.kill()
        server.start()
        sent = dict(crowd)
    stored = read_tower_responses(server.responses, practice=True).query("participant in @sent")
    assert stored.groupby("participant")["says_fall"].agg(list).to_dict() == sent
    assert len(stored) == 250


def test_a_test_trial_sends_its_first_frame_and_nothing_else_about_the_tower(server, scene_file):
    state, shown, states = server.enrol("curious"), {}, []
    while state["kind"] != "finished":
        step = state["step"]
        assert picture(server, "curious", step + 1) is None
        shown[step] = picture(server, "curious", step)
        states.append(state)
        state = server.answer(state, **answer_to(state))
    assert [state["kind"] for state in states if "fell" in state] == ["feedback"]
    public = {"participant", "step", "n_steps", "kind", "has_media", "phase", "trial", "n_trials"}
    assert all(state.keys() == public for state in states if state["kind"] == "tower")

    scenes = {scene.id: scene for scene in SceneTable.read(scene_file)}
    trials = read_tower_responses(server.responses, practice=True).query("participant == 'curious'")
    for step, trial in zip([1, 4, 5, 6, 7], trials.itertuples(), strict=True):
        assert np.array_equal(shown[step], render_image(scenes[trial.id]))
        assert trial.fell == scenes[trial.id].fell
    practice = scenes[trials["id"].iloc[0]]
    assert np.array_equal(shown[2][:, -224:], render_image(practice, poses=practice.poses[-1]))


def test_an_answer_cannot_be_changed_after_its_feedback(server):
    trial = server.answer(server.enrol("fickle"))
    feedback = server.answer(trial, says_fall=True)
    assert server.answer(trial, says_fall=False) == feedback


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"step": 5}, 400),
        ({"answer": {"says_fall": "yes"}}, 400),
        ({"answer": {"says_fall": True, "fell": True}}, 400),
        ({"rt_ms": -1}, 400),
        ({"participant": "x" * 101}, 400),
        ({"participant": "a\0b"}, 400),
        ({"participant": "nobody"}, 404),
        ({"answer": {"says_fall": "x" * 100_000}}, 413),
    ],
)
def test_bad_answers_are_refused_and_not_stored(server, request, change, status):
    name = request.node.name[-20:]
    state = server.answer(server.enrol(name))
    good = {"participant": name, "step": 1, "answer": {"says_fall": True}, "rt_ms": 1}
    assert server.request("api/answer", good | change)[0] == status
    assert server.request("api/answer", good, content_type="text/plain")[0] == 415
    assert server.call("state", participant=name) == state


@pytest.mark.parametrize(
    "path", ["responses/towers.sqlite", "static/", "static/../store.py", "static/%2e%2e%2fstore.py"]
)
def test_only_the_studys_files_are_served(server, path):
    assert server.request("static/study.js")[0] == 200
    assert server.request(path)[0] in (403, 404)


def test_typed_text_stays_text_in_csv(server):
    state = server.enrol("=1+1")
    while state["kind"] != "finished":
        state = server.answer(state, **answer_to(state, comments='@SUM(A1), "so"\nnew line'))

    def export(*options):
        result = CliRunner().invoke(app, ["study", "export", str(server.responses), *options])
        return [row for row in csv.DictReader(StringIO(result.stdout)) if row["participant"] == "'=1+1"]

    assert [row["comments"] for row in export("--table", "participants")] == ['\'@SUM(A1), "so"\nnew line']
    trials = export()
    assert [row["phase"] for row in trials] == ["practice"] + ["test"] * 4
    assert [row["correct"] for row in trials] == [row["fell"] for row in trials]


def test_ctrl_c_stops_it_cleanly(server):
    server.process.send_signal(signal.SIGINT)
    server.process.communicate(timeout=60)
    assert server.process.returncode == 0
    assert [path.name for path in server.responses.parent.iterdir()] == ["towers.sqlite"]
