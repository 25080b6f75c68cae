"""The tutorial as written, and again through the study's server. All participants are simulated."""

import json
import shlex
import subprocess
import sys
from io import StringIO
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import pytest
from PIL import Image

from intuphys import towers
from intuphys.people.response_file import ResponseStore

PAGE = "tutorial.md"


def scores(printed):
    return pd.read_csv(StringIO("\n".join(printed.splitlines()[:4])), sep=r"\s+", index_col="model")


@pytest.fixture(scope="module")
def followed(run_page, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    return folder, run_page(PAGE, folder)[-1]


def test_a_design_leads_to_a_figure_of_models_against_simulated_participants(followed):
    folder, printed = followed
    table = scores(printed)
    assert table["stimuli"].to_dict() == {"ipe": 30, "glance": 30, "derender": 30}
    assert table["r"].idxmax() == "ipe"
    assert table.loc["ipe", "r"] == pytest.approx(table.loc["ipe", "ceiling"], abs=0.05)
    assert pd.read_csv(folder / "simulated.csv")["participant"].str.startswith("simulated").all()
    assert Image.open(folder / "models_against_participants.png").width > 600


@pytest.mark.slow
def test_answers_given_to_the_server_reach_the_same_analysis(followed, page_blocks):
    """Two simulated participants are always right, so the de-renderer must follow them best."""
    folder, _ = followed
    fell = towers.SceneTable.read(folder / "towers.parquet").summary.set_index("id")["fell"]
    program, *arguments = shlex.split(page_blocks(PAGE, "console")[0])
    command = [Path(sys.executable).with_name(program), *arguments, "--port", "0"]

    def post(name, **body):
        request = Request(f"{url}api/{name}", json.dumps(body).encode(), {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            for name in ("simulated-1", "simulated-2"):
                state = post("enrol", participant=name, consented=True)
                with ResponseStore.reading(folder / "responses/towers.sqlite") as store:
                    plan = store.find(name).plan
                while state["kind"] != "finished":
                    answer = {"comments": ""} if state["kind"] == "comments" else {}
                    if state["kind"] == "tower":
                        answer = {"says_fall": bool(fell[plan[state["step"]]["id"]])}
                    state = post("answer", participant=name, step=state["step"], answer=answer, rt_ms=900)
        finally:
            server.terminate()
    script = page_blocks(PAGE, "python")[-1].replace("simulated.csv", "responses/towers.sqlite")
    table = scores(subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True))
    assert (table["r"].idxmax(), set(table["stimuli"]), set(table["ceiling"])) == ("derender", {30}, {1})
