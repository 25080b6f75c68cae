"""An edit reruns the jobs that depend on it and all after them, and no others."""

import json
import os
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("stand-ins")


def downstream(graph, *first):
    """The jobs of the rules or files named `first`, and all that read their outputs."""
    jobs = set()
    for name in first:
        named = {job for job in graph if job.rule == name}
        named = named or {job for job in graph if any(name in path for path in job.outputs)}
        assert named, f"no job is {name}"
        jobs |= named
    while later := {job for job in graph - jobs if any(job.inputs & done.outputs for done in jobs)}:
        jobs |= later
    return jobs


def change_code(project, module):
    with (project.path / "src/intuphys" / module).open("a") as file:
        file.write("\nEDITED = True\n")


def rules(jobs):
    return {job.rule for job in jobs}


def test_comments_docstrings_dates_and_another_python_rerun_nothing(project, tmp_path):
    for module in project.path.glob("src/**/*.py"):
        module.write_text("# A comment.\n\n" + module.read_text().replace('"""', '"""Reworded. ', 1))
    for name in ("config/config.yaml", "workflow/rules/networks.smk"):
        (project.path / name).write_text("# A comment.\n" + (project.path / name).read_text())
    # Every input is now newer than what was made from it.
    by_age = sorted(project.path.glob("results/**/*.*"), key=lambda path: -path.stat().st_mtime_ns)
    for second, path in enumerate(by_age):
        os.utime(path, (1e9 + second, 1e9 + second))
    assert project.plan() == set()

    (tmp_path / "environment").symlink_to(sys.prefix)
    python = tmp_path / "environment" / Path(sys.executable).relative_to(sys.prefix)
    assert "Nothing to be done" in project.run(python, "-m", "snakemake", "--dry-run", *project.options)


def test_one_model(project, graph):
    change_code(project, "towers/nets/architectures/physnet.py")
    plan = project.plan()
    assert plan == downstream(graph, "grid/physnet/", "grid/physnet_23/")
    assert not any("googlenet" in path for job in plan for path in job.outputs)


def test_one_figure(project):
    project.edit("src/intuphys/report/towers/scores.py", "set_xlim(right=100)", "set_xlim(right=101)")
    assert rules(project.plan()) == {"draw_tower_accuracy", "draw_report"}


def test_the_wording_of_errors_and_progress_reruns_nothing(project):
    project.edit("src/intuphys/towers/nets/weights.py", "no such file of weights", "there is no such file")
    project.edit("src/intuphys/progress.py", "about {left} left", "{left} to go")
    assert project.plan() == set()


def test_a_users_model_alone_reruns_when_its_code_changes(project):
    (project.path / "mylab").mkdir()
    for name, code in {
        "__init__": "from .sight import glance",
        "sight": "def glance(images): return [0.5] * len(images)",
        "models": "from . import glance\ndef make(): return glance\ndef other(): return len",
    }.items():
        (project.path / f"mylab/{name}.py").write_text(code)
    entries = "models: {mine: {factory: 'mylab.models:make'}, other: {factory: 'mylab.models:other'}}\n"
    project.edit("config/standard.yaml", "preset:", entries + "preset:")
    project.run("snakemake", "--cores", "8")
    project.edit("mylab/sight.py", "0.5", "0.6")
    first = {job for job in project.plan() if job.rule in ("predict", "keep_masks")}
    assert {Path(path).stem for job in first for path in job.outputs} == {"mine"}
    project.edit("mylab/sight.py", "def", "deaf")
    assert "models.mine.factory" in project.run("snakemake", "--dry-run", fails=True)


def test_a_template(project):
    project.edit("src/intuphys/report/templates/page.html", "<main>", "<main> ")
    assert rules(project.plan()) == {"draw_report"}


def test_the_renderer(project, graph):
    change_code(project, "towers/world/shading.py")
    plan = project.plan()
    # Every tower model sees pictures.
    assert plan >= downstream(graph, "train_network", "train_derenderer", "predict", "draw_tower_examples")
    assert not any("puck" in rule or rule.startswith(("fetch", "ingest", "simulate")) for rule in rules(plan))


def test_the_puck_dynamics(project, graph):
    change_code(project, "pucks/dynamics.py")
    plan = project.plan()
    assert plan >= downstream(graph, "observe_ideally", "observe_by_statistics", "check_puck_sampler")
    assert not any("tower" in rule or rule.startswith(("fetch", "ingest", "train")) for rule in rules(plan))


@pytest.mark.parametrize(
    ("setting", "first"),
    [
        ("scenes={tall: 8}", "scenes/tall"),
        ("networks={models: {pixel_logreg: {steps: 5}}}", "grid/pixel_logreg/"),
        ("pucks={ordinal_draws: 444}", "fit_ordinal_regressions"),
    ],
)
def test_one_config_value(project, graph, setting, first):
    assert project.plan("--config", setting) == downstream(graph, first)


def test_the_run_is_recorded(built, graph):
    (text,) = built.contents("results/standard/runs/*.json").values()
    record = json.loads(text)
    assert record["outcome"] == "succeeded"
    assert record["commit"] == built.run("git", "rev-parse", "HEAD~").strip()
    assert record["uncommitted"] == []
    assert (record["seed"], record["config"]["scenes"]["train"]) == (0, 48)
    assert record["libraries"]["pytest"] == pytest.__version__
    assert len(record["jobs"]) == len(graph)
    assert 0 < record["jobs"]["simulate_towers/train"]["seconds"] < record["seconds"]
