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


SNAKEFILE = """
from intuphys.workflow.locking import RunLock
run_lock = RunLock()
onstart:
    run_lock.start(submits_jobs=workflow.non_local_exec)
rule make:
    output: "results/made"
    shell: "touch {output}"
"""
# A queue in which a job waits for ever.
SLURM = {"sbatch": "touch submitted; echo 1", "scancel": "", "squeue": "", "sacct": "", "sinfo": ""}


def test_the_lock_stays_while_a_killed_runs_jobs_are_queued(folder_at, tmp_path, wait_until):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "bin").mkdir()
    for name, script in SLURM.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    folder = folder_at(tmp_path, [], {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"})
    submit = ["--executor", "slurm", "--jobs", "1", "--slurm-no-account"]
    first = folder.start("snakemake", *submit, start_new_session=True)
    try:
        wait_until(lambda: (tmp_path / "submitted").exists() or first.poll() is not None)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
    half_written = tmp_path / "results/.partial-1-made"
    half_written.parent.mkdir(exist_ok=True)
    half_written.touch()

    refusal = folder.run("snakemake", "--cores", "1", fails=True)
    assert "locked for jobs on a cluster" in refusal and "Directory cannot be locked" in refusal
    assert half_written.exists()
    folder.run("snakemake", "--unlock")
    assert "cluster" not in folder.run("snakemake", "--cores", "1")
    assert (tmp_path / "results/made").exists()
