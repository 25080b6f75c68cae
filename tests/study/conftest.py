"""Every response in these tests is scripted, and none leaves its temporary folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import sync_playwright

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


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A fresh tab. The test fails if a script crashes or anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        tab = context.new_page()
        tab.set_default_timeout(90_000)
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield tab
    assert not faults
