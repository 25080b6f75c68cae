import json
import os
import signal

import pytest

pytestmark = pytest.mark.xdist_group("stand-ins")


def test_a_live_run_blocks_another_and_a_killed_one_does_not(project, wait_until):
    before = project.contents("results/*/*/*.parquet")
    (project.path / "results/standard/figures/tower_accuracy.png").unlink()
    log = project.path / "results/standard/logs/draw_tower_accuracy.log"
    log.unlink()
    (project.path / "hold").touch()
    command = ["snakemake", "--cores", "1"]
    first = project.start(*command, start_new_session=True)
    try:
        wait_until(log.exists)
        half_written = project.path / "results/standard/figures/.partial-1-tower_accuracy.png"
        half_written.touch()
        assert "Directory cannot be locked" in project.run(*command, fails=True)
        assert half_written.exists()
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()

    (project.path / "hold").unlink()
    project.run(*command)
    assert (project.path / "results/standard/figures/tower_accuracy.png").exists()
    assert project.contents("results/*/*/*.parquet") == before
    assert not half_written.exists()
    records = project.contents("results/standard/runs/*.json").values()
    assert [json.loads(text)["outcome"] for text in records] == ["succeeded", "unfinished", "succeeded"]
