"""What every rule and every preset must have."""

import os
import re

import pytest
import yaml

pytestmark = pytest.mark.xdist_group("stand-ins")


def test_every_job_has_a_log_a_benchmark_and_memory(built):
    planned = built.run("snakemake", "--dry-run", "--forceall")
    jobs = re.findall(r"^rule (\w+):\n((?:    .*\n)+)", planned, re.M)
    assert len(jobs) > 60
    for rule, facts in jobs:
        assert rule == "all" or all(fact in facts for fact in ("log: ", "benchmark: ", "mem_mb=")), rule


def test_a_config_that_is_not_utf8_is_named(project):
    (project.path / "mine.yaml").write_bytes("seed: 0\n# Zürich\n".encode("cp1252"))
    said = project.run("intuphys", "redraw", "--configfile", "mine.yaml", fails=True)
    assert said.strip() == "Error: mine.yaml, line 2: this is not UTF-8 text. Save the file as UTF-8."
    (project.path / "mine.yaml").replace(project.path / "config/config.yaml")
    assert "config.yaml, line 2: this is not UTF-8" in project.run("snakemake", "--dry-run", fails=True)


def test_the_slurm_profile_repeats_the_default_one_and_names_real_rules(built, root):
    default, slurm = (
        yaml.safe_load((root / f"profiles/{name}/config.yaml").read_text()) for name in ("default", "slurm")
    )
    assert {key: value for key, value in default.items() if key[0].isalpha()}.items() <= slurm.items()
    assert slurm["set-resources"].keys() <= set(built.run("snakemake", "--list-rules").split())


def asked_for(folder, *arguments):
    """By output, the threads and resources of each job of a dry run."""
    printed = folder.run("snakemake", *arguments, "--dry-run")
    asked = {}
    for job in re.findall(r"^(?:local)?rule \w+:\n((?:    .*\n)+)", printed, re.M):
        fields = dict(re.findall(r"^    (\w+): (.*)$", job, re.M))
        resources = dict(re.findall(r"(\w+)=(\w+)", fields["resources"]))
        asked[fields["output"].split(",")[0]] = resources | {"threads": fields.get("threads", "1")}
    return asked


def test_slurm_jobs_ask_for_the_gpus_cores_and_time_that_they_need(empty_folder, root):
    targets = [f"results/standard/predictions/{model}.parquet" for model in ("physnet", "derender")]
    asked = asked_for(empty_folder("standard"), *targets, "--workflow-profile", root / "profiles/slurm")
    training = "results/standard/weights/derender.safetensors"
    found = [(asked[job]["gpu"], asked[job]["runtime"]) for job in [*targets, training]]
    assert found == [("1", "240"), ("0", "1440"), ("1", "1440")]


@pytest.fixture
def two_gpus(empty_folder):
    folder = empty_folder()
    (folder.path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: A'; echo 'GPU 1: B'\n")
    (folder.path / "nvidia-smi").chmod(0o755)
    folder.environment = {"PATH": f"{folder.path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0,1"}
    return folder


@pytest.mark.parametrize(("device", "gpu", "threads"), [("auto", "1", "6"), ("cpu", "0", "1")])
def test_two_gpus_share_the_cores_unless_the_config_declines_them(two_gpus, device, gpu, threads):
    target = "results/test/weights/derender.safetensors"
    asked = asked_for(two_gpus, target, "--cores", "12", "--config", f"device={device}")[target]
    assert (asked["gpu"], asked["threads"]) == (gpu, threads)


def test_the_default_profile_runs_one_job_for_each_gpu(two_gpus, root):
    (two_gpus.path / "Snakefile").write_text("rule any:\n    shell: 'true'\n")
    two_gpus.options = ["--cores", "1", "--workflow-profile", root / "profiles/default"]
    assert re.search(r"Provided resources: gpu=\D*2\b", two_gpus.run("snakemake"))


@pytest.mark.parametrize("preset", ["config", "standard", "paper"])
def test_each_preset_has_a_complete_graph(empty_folder, preset):
    outputs = {path for job in empty_folder(preset).plan() for path in job.outputs}
    results = f"results/{preset.replace('config', 'quick')}"
    assert {f"{results}/report.html", f"{results}/predictions/physnet.parquet"} < outputs
