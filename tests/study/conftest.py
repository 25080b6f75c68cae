"""Every response in these tests is scripted, and none leaves its temporary folder."""

import csv
import json
import shutil
import subprocess
import sys
from io import StringIO
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from intuphys import pucks
from intuphys.cli.main import app
from intuphys.study.procedure import Procedure
from intuphys.study.reception import Reception
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.scene import write_scenes

INTUPHYS = Path(sys.executable).with_name("intuphys")


class Server:
    """`intuphys study ...` in a process of its own, on a free port."""

    def __init__(self, arguments, folder):
        self._command = [INTUPHYS, "study", *map(str, arguments)]
        self.folder = folder
        self.responses = folder / "responses" / f"{arguments[0]}.sqlite"
        self.port = 0
        self.start()

    def start(self):
        command = [*self._command, "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url, "The server did not start."
        self.port = urlsplit(self.url).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def request(self, path, body=None, content_type="application/json"):
        """Return the status and content of a GET, or with `body` of a POST."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, {"Content-Type": content_type})
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
                return response.status, response.read()
        except HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read()

    def call(self, name, **body):
        status, content = self.request(f"api/{name}", body)
        assert status == 200, content
        return json.loads(content)

    def enrol(self, participant):
        return self.call("enrol", participant=participant, consented=True)

    def answer(self, state, **answer):
        return self.call(
            "answer", participant=state["participant"], step=state["step"], answer=answer, rt_ms=500
        )


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    servers = []

    def start(*arguments):
        servers.append(Server(arguments, tmp_path_factory.mktemp("study")))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.poll() is None:
            server.kill()


@pytest.fixture(scope="session")
def scene_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("stimuli") / "towers.parquet"
    write_scenes(TowerSet("study", 0).scenes(12), path)
    return path


@pytest.fixture(scope="session")
def puck_worlds(tmp_path_factory):
    """Three worlds of two scenes, each half a second long."""
    folder = tmp_path_factory.mktemp("worlds")
    for name, force in {"calm": "none", "rising": "up", "sinking": "down"}.items():
        pucks.generate({"global": force}, count=2, pucks=2, steps=40).save(folder / name, video=False)
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def run(tmp_path):
    """Enrol people in a study, give each the same answers, and return them as stored in `r.sqlite`."""

    def run(study, names, answers=(), **reception):
        with Procedure.collecting(study, Reception(**reception), tmp_path / "r.sqlite", seed=0) as procedure:
            for name in names:
                procedure.enrol(name, consented=True, link={})
                for step, answer in enumerate(answers):
                    procedure.save(procedure.store.find(name), step, answer, rt_ms=1, conditions={})
            return [procedure.store.find(name) for name in names]

    return run


@pytest.fixture
def export(tmp_path):
    """The rows that `intuphys study export` prints."""

    def export(*options, path=tmp_path / "r.sqlite"):
        result = CliRunner().invoke(app, ["study", "export", str(path), *options], catch_exceptions=False)
        return list(csv.DictReader(StringIO(result.stdout)))

    return export
