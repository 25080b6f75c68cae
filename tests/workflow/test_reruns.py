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
        named = {job for job in graph if job.rule == name or any(name in path for path in job.outputs)}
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
    change_code(project, "report/towers/scores.py")
    assert rules(project.plan()) == {"draw_tower_accuracy", "draw_report"}


def test_a_template(project):
    project.edit("src/intuphys/report/templates/page.html", "<main>", "<main> ")
    assert rules(project.plan()) == {"draw_report"}


def test_the_renderer(project, graph):
    change_code(project, "towers/world/shading.py")
    plan = project.plan()
    # Every tower model sees pictures, and no other job but a figure does.
    models = [rule for rule in rules(graph) if rule.startswith(("train_", "predict_"))]
    assert plan == downstream(graph, *models, "draw_tower_examples")
    assert not any("puck" in rule or rule.startswith(("fetch", "ingest", "simulate")) for rule in rules(plan))


def test_the_puck_dynamics(project, graph):
    change_code(project, "pucks/dynamics.py")
    plan = project.plan()
    observers = [rule for rule in rules(graph) if rule.startswith("observe_")]
    assert plan == downstream(graph, *observers, "check_puck_sampler", "fit_bounded_observer")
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


def test_tables_from_git_do_not_hide_missing_predictions(project, graph):
    (project.path / "results/standard/weights/physnet.safetensors").unlink()
    assert project.plan() == downstream(graph, "weights/physnet.")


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
