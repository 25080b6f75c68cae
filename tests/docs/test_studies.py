"""The page's commands as written, but on free ports, with one scripted participant in each study."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import yaml
from snakemake.utils import update_config

from intuphys.people.pucks.studies import shares_of
from intuphys.study.puck_study import COMPREHENSION, fetch_stimuli
from intuphys.study.responses import read_puck_responses, read_tower_responses
from intuphys.workflow.config.schema import validate_config

PAGE = "how-to/studies.md"
INTUPHYS = Path(sys.executable).with_name("intuphys")


def scripted_answer(state):
    if state["kind"] == "video":
        first_choices = {
            name: {item: answers[0] for item, answers in items.items()}
            for name, items in state["questions"].items()
        }
        return {"views": 1, "ratings": first_choices}
    return {
        "tower": {"says_fall": True},
        "comprehension": {"choices": {name: question.right for name, question in COMPREHENSION.items()}},
        "comments": {"comments": ""},
    }.get(state["kind"], {})


def take_part(command, folder):
    def post(name, **body):
        data = json.dumps({"participant": "script", **body}).encode()
        request = Request(f"{url}api/{name}", data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)

    arguments = [INTUPHYS, *shlex.split(command)[1:], "--port", "0"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            state = post("enrol", consented=True)
            while state["kind"] != "finished":
                state = post("answer", step=state["step"], answer=scripted_answer(state), rt_ms=1)
            return state
        finally:
            server.terminate()


def test_both_studies_go_from_the_browser_to_csv_and_into_the_analysis(run_page, page_blocks, tmp_path):
    run_page(PAGE, tmp_path)
    servers, exports, *_ = page_blocks(PAGE, "console")
    for command in servers.splitlines():
        take_part(command, tmp_path)
    subprocess.run(["bash", "-ec", f'PATH="{INTUPHYS.parent}:$PATH"\n{exports}'], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "tower_trials.csv")["phase"].tolist() == ["practice"] * 50 + ["test"] * 100
    assert len(pd.read_csv(tmp_path / "puck_trials.csv")) == 5 * 13
    assert pd.read_csv(tmp_path / "puck_participants.csv")["status"].tolist() == ["finished"]

    config = yaml.safe_load((Path(__file__).parents[2] / "config" / "config.yaml").read_text())
    update_config(config, yaml.safe_load((tmp_path / "my_studies.yaml").read_text()))
    settings = validate_config(config)
    towers = read_tower_responses(tmp_path / settings.tower_analysis.responses["my_towers"].trials)
    assert towers["id"].str.startswith("test0-").sum() == 100
    scenes, _ = fetch_stimuli(tmp_path / "stimuli")
    pucks = read_puck_responses(tmp_path / settings.pucks.responses["my_pucks"])
    chosen = shares_of(pucks.rename(columns={"scene": "stimulus"}), list(scenes.values())).query("share == 1")
    assert chosen["scene"].nunique() == 5 and set(chosen["answer"]) == {"light", "smooth", "repel", "none"}


def test_own_scenes_and_the_prolific_endings(run_page, page_blocks, tmp_path):
    run_page(PAGE, tmp_path)
    _, _, own_scenes, prolific, _ = page_blocks(PAGE, "console")
    *generate, serve = own_scenes.splitlines()
    for command in generate:
        subprocess.run([INTUPHYS, *shlex.split(command)[1:], "--steps", "20"], cwd=tmp_path, check=True)
    take_part(serve, tmp_path)
    assert set(read_puck_responses(tmp_path / "responses/worlds.sqlite")["scene"]) == {"first_1", "second_1"}
    assert take_part(prolific.replace("\\\n", "") + " --stimuli worlds", tmp_path)["code"] == "C0DE1234"
