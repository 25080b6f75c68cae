import shlex
import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from intuphys.people.response_file import ResponseStore
from intuphys.study.tower_study import TowerStudy, load_towers

ROOT = Path(__file__).parents[2]


def run_console_block(block, cwd):
    """Run a command as printed, but with the test preset's sizes under the name `quick`."""
    program, *arguments = shlex.split(block)
    if program == "snakemake":
        overlay = arguments.index("--configfile") + 1
        arguments.insert(overlay, str(ROOT / "config/test.yaml"))
        arguments[:0] = ["--config", "preset=quick", "--snakefile", str(ROOT / "Snakefile")]
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def script_two_participants(path):
    """One is always right and one always wrong, about twelve test towers."""
    towers = load_towers("synthetic", 0, 6, path.parent)
    design = TowerStudy(towers, 0, 12)
    with ResponseStore.collecting(path, design.name, design.settings) as store:
        for number, right in ((1, True), (2, False)):
            plan = [step for step in design.plan(0, np.random.default_rng(number)) if step["kind"] == "tower"]
            store.enrol(f"scripted {number}", True, 1, lambda *_, plan=plan: plan)
            for index, step in enumerate(plan):
                store.save(number, index, {"says_fall": step["fell"] == right}, 500, "finished")


def test_score_your_model(run_page, tmp_path):
    scored, printed, data = run_page("how-to/score-your-model.md", tmp_path)
    assert "random" in scored
    rows = pd.read_csv(StringIO(data)).set_index("model")
    assert rows.loc["spread", ["dataset", "n"]].tolist() == ["real_dev", 153]
    assert rows.loc["spread", "auc"] > 0.5
    assert f"{rows.loc['people', 'accuracy']:.1%}" in printed


def test_own_photos_without_the_workflow(run_page, page_blocks, tmp_path):
    run_page("how-to/own-photos.md", tmp_path)
    labels = pd.read_csv(tmp_path / "kitchen/labels.csv")
    labels.assign(p_fall=1.0 * labels["fell"]).to_csv(tmp_path / "predictions.csv")
    assert "100.0%" in run_console_block(page_blocks("how-to/own-photos.md", "console")[-1], tmp_path)


@pytest.mark.slow
def test_own_photos_and_responses_go_through_the_workflow(run_page, page_blocks, tmp_path):
    def follow(page):
        run_page(page, tmp_path)
        run_console_block(page_blocks(page, "console")[0], tmp_path)
        return pd.read_csv(tmp_path / "results/quick/tables/fall_accuracy.csv").set_index(
            ["dataset", "model"]
        )

    accuracy = follow("how-to/own-photos.md")
    assert accuracy.loc["kitchen", "n"].to_dict() == dict.fromkeys(accuracy.loc["synthetic"].index, 12)

    script_two_participants(tmp_path / "responses/towers.sqlite")
    accuracy = follow("how-to/tower-responses.md")
    assert accuracy.loc[("synthetic", "people_my_lab"), ["n", "accuracy"]].tolist() == [24, 0.5]
    compared = pd.read_csv(tmp_path / "results/quick/tables/tower_people_comparison.csv")
    assert set(compared.query("study == 'my_lab'")["towers"]) == {12}

    run_console_block(page_blocks("how-to/score-your-model.md", "console")[1], tmp_path)
    labels = pd.read_csv(tmp_path / "test-towers/labels.csv")
    labels.assign(p_fall=1.0 * labels["fell"]).to_csv(tmp_path / "oracle.csv")
    board = pd.read_csv(
        StringIO(run_console_block("intuphys towers score oracle.csv --format csv", tmp_path))
    )
    assert board.loc[0, ["model", "accuracy"]].tolist() == ["oracle", 1]
    assert set(board["source"]) == {"yours", "intuphys", "paper"}
