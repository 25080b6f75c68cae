"""Real jobs that are killed, or meet a fault."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole-graph")]
RUN = ["snakemake", "--cores", "2"]


def job_using(snakemake, function, library):
    """A running job of `function`, once it has loaded `library`."""
    assert snakemake.poll() is None, "Snakemake has ended."
    for child in psutil.Process(snakemake.pid).children():
        with suppress(psutil.NoSuchProcess):
            if function in " ".join(child.cmdline()) and any(
                library in part.path for part in child.memory_maps()
            ):
                return child
    return None


@pytest.fixture
def folder(finished, tmp_path):
    return finished.copy(tmp_path / "run")


def assert_stops(folder, target, message, *options):
    output = folder.run("snakemake", target, "--cores", "1", *options, fails=True)
    assert any(line.startswith("Error: ") and message in line for line in output.splitlines()), output
    assert "Traceback" not in output
    assert not (folder.path / target).exists()
    assert not list(folder.path.rglob(".partial-*"))


def test_a_run_killed_at_each_stage_ends_like_a_clean_one(finished, empty_folder, wait_until):
    folder = empty_folder()
    results = folder.path / "results"
    waiting = {
        "download": lambda _: any(results.glob("external/downloads/tower_photos.partial/*")),
        "generation": lambda snakemake: job_using(snakemake, "write_split", "pybullet"),
        "training": lambda _: any(
            "Training" in log.read_text() for log in results.glob("test/logs/train_*/**/*.log")
        ),
        "sampling": lambda snakemake: job_using(snakemake, "intuphys.people", "nutpie"),
    }
    while waiting:
        snakemake = folder.start(*RUN, start_new_session=True, stdout=subprocess.DEVNULL)
        try:
            stage = wait_until(
                lambda snakemake=snakemake: next(
                    (name for name, begun in waiting.items() if begun(snakemake)), None
                ),
                seconds=1800,
            )
        finally:
            os.killpg(snakemake.pid, signal.SIGKILL)
            snakemake.wait()
        del waiting[stage]
    folder.run(*RUN)

    assert not list(results.rglob(".partial-*"))
    for made in ("scenes", "weights", "predictions", "posteriors", "tables", "figures"):
        ours, clean = (run.contents(f"results/test/{made}/*") for run in (folder, finished))
        assert [name for name in ours | clean if ours.get(name) != clean.get(name)] == []


def test_a_job_dies_with_snakemake(empty_folder, wait_until):
    folder = empty_folder()
    target = "results/test/scenes/train.parquet"
    snakemake = folder.start(
        "snakemake", target, "--cores", "1", "--config", "scenes={train: 60000}", stdout=subprocess.DEVNULL
    )
    try:
        job = wait_until(lambda: job_using(snakemake, "write_split", "pybullet"))
    finally:
        snakemake.kill()
        snakemake.wait()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return job.status() == psutil.STATUS_ZOMBIE
        return True

    try:
        wait_until(has_ended, seconds=60)
    finally:
        with suppress(psutil.NoSuchProcess):
            job.kill()
    assert not (folder.path / target).exists()


def test_a_full_disk(empty_folder):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a private mount namespace, to make a small disk")
    folder = empty_folder()
    disk = "results/test/scenes"
    (folder.path / disk).mkdir(parents=True)
    fill = f"mount -t tmpfs -o size=8k none {disk} && head -c 8192 /dev/zero > {disk}/filler"
    # The command must fail and leave nothing behind.
    script = f'{fill} && ! "$@" && test "$(ls -A {disk})" = filler'
    command = ["snakemake", f"{disk}/train.parquet", "--cores", "1", *folder.options]
    output = folder.run(*private, "sh", "-c", script, "sh", *command)
    assert "No space left on device" in output
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("damaged", "target"),
    [
        ("results/test/scenes/test.parquet", "results/test/predictions/mask_t0.parquet"),
        ("results/test/weights/physnet.safetensors", "results/test/predictions/physnet.parquet"),
    ],
)
def test_a_truncated_file(folder, damaged, target):
    os.truncate(folder.path / damaged, (folder.path / damaged).stat().st_size // 2)
    assert_stops(folder, target, f"{damaged} is truncated")


def test_a_loss_that_is_not_a_number(folder):
    setting = "networks={models: {physnet: {learning_rates: [1.0e+30], steps: 6}}}"
    assert_stops(folder, "results/test/grid/physnet/1e+30.safetensors", "diverged", "--config", setting)


def test_a_sampler_that_did_not_converge(folder):
    # The config refuses so few draws, so a copy of the rule asks for them.
    folder.run("intuphys", "init", ".")
    folder.edit("workflow/rules/tower_people.smk", "settings.tower_analysis.draws", "10")
    folder.options = ["--configfile", "config/test.yaml"]
    assert_stops(folder, "results/test/posteriors/tower_population.parquet", "did not converge")
