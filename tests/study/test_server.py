import asyncio
import signal
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
from aiohttp import ClientError, ClientSession, TCPConnector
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


def test_two_hundred_participants_at_once_lose_nothing_through_kill_9(server):
    confirmed = {f"crowd{number}": [] for number in range(200)}

    def stored():
        trials = read_tower_responses(server.responses, practice=True)
        return trials.groupby("participant")["says_fall"].agg(list).to_dict()

    async def post(session, path, **body):
        while True:  # as the page does
            with suppress(ClientError):
                async with session.post(f"{server.url}api/{path}", json=body) as response:
                    return await (response.json() if response.ok else response.text())
            await asyncio.sleep(0.5)

    async def take_part(session, number, name):
        await post(session, "enrol", participant=name, consented=False)
        state = await post(session, "state", participant=name)
        while state["kind"] != "finished":
            says_fall, step = bool(number >> len(confirmed[name]) & 1), state["step"]
            answer = answer_to(state, says_fall)
            state = await post(session, "answer", participant=name, step=step, answer=answer, rt_ms=1)
            assert state["step"] == step + 1
            confirmed[name] += [says_fall] * ("says_fall" in answer)

    async def kill_midway():
        while sum(map(len, confirmed.values())) < 450:
            await asyncio.sleep(0.01)
        server.kill()
        on_disk = stored()  # before any browser can send an answer again
        assert all(on_disk.get(name, [])[: len(sent)] == sent for name, sent in confirmed.items())
        assert sum(len(on_disk.get(name, [])) for name in confirmed) < 1000
        server.start()

    async def crowd():
        async with ClientSession(connector=TCPConnector(limit=0)) as session, asyncio.timeout(240):
            await asyncio.gather(kill_midway(), *(take_part(session, *each) for each in enumerate(confirmed)))

    asyncio.run(crowd())
    assert stored() == {f"crowd{n}": [bool(n >> trial & 1) for trial in range(5)] for n in range(200)}


def test_a_second_study_cannot_share_the_response_file(server):
    arguments = ["study", "towers", "--practice", "0", "--trials", "1", "--responses", str(server.responses)]
    assert "Another command is writing" in str(CliRunner().invoke(app, [*arguments, "--port", "0"]).exception)


def test_a_test_trial_sends_its_first_frame_and_nothing_else_about_the_tower(server, scene_file):
    state, shown, states = server.enrol("curious"), {}, []
    while state["kind"] != "finished":
        step = state["step"]
        assert (picture(server, "curious", 2) is not None) == (step == 2), "feedback comes after the answer"
        shown[step] = picture(server, "curious", step)
        states.append(state)
        state = server.answer(state, **answer_to(state))
    assert [state["kind"] for state in states if "fell" in state] == ["feedback"]
    public = {"participant", "step", "n_steps", "kind", "media_steps", "phase", "trial", "n_trials"}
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
        ({"conditions": {"fell": True}}, 400),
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
    "path", ["responses/towers.sqlite", "static/", "static/../server.py", "files/responses/towers.sqlite"]
)
def test_only_the_studys_files_are_served(server, path):
    assert server.request("static/study.js")[0] == 200
    assert server.request(path)[0] in (403, 404)


def test_typed_text_stays_text_in_csv(server, export):
    state = server.enrol("=1+1")
    while state["kind"] != "finished":
        state = server.answer(state, **answer_to(state, comments='@SUM(A1), "so"\nnew line'))

    def theirs(*options):
        return [row for row in export(*options, path=server.responses) if row["participant"] == "'=1+1"]

    assert [row["comments"] for row in theirs("--table", "participants")] == ['\'@SUM(A1), "so"\nnew line']
    trials = theirs()
    assert [row["phase"] for row in trials] == ["practice"] + ["test"] * 4
    assert [row["correct"] for row in trials] == [row["fell"] for row in trials]


def test_ctrl_c_stops_it_cleanly(server):
    server.process.send_signal(signal.SIGINT)
    server.process.communicate(timeout=60)
    assert server.process.returncode == 0
    assert [path.name for path in server.responses.parent.iterdir()] == ["towers.sqlite"]
