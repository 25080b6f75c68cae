"""The in-repository store, and the redraw from it."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from intuphys.errors import InputError
from intuphys.storage import write_table
from intuphys.workflow import store
from intuphys.workflow.pulled import RECIPES, record_of

pytestmark = pytest.mark.xdist_group("stand-ins")


FETCHING_AND_DRAWING = ("fetch_", "ingest_", "score_", "tabulate_", "draw_")


def computing(plan):
    """The jobs that simulate, train, predict or sample, by their outputs."""
    jobs = [job for job in plan if not job.rule.startswith(FETCHING_AND_DRAWING)]
    return {path.removeprefix("results/standard/") for job in jobs for path in job.outputs}


@pytest.fixture(scope="module")
def published(built, tmp_path_factory):
    project = built.copy(tmp_path_factory.mktemp("published") / "project")
    outdated = project.path / "store/files/md5/00/outdated"
    outdated.parent.mkdir(parents=True)
    outdated.touch()
    project.run("intuphys", "publish")
    project.run("git", "commit", "--message", "Publish")
    assert not outdated.exists()
    return project


@pytest.fixture(scope="module")
def pulled(published, tmp_path_factory):
    clone = published.clone(tmp_path_factory.mktemp("pulled") / "clone")
    assert "predictions/checks/labels.parquet" in computing(clone.plan())  # although its table is in git
    assert "dvc pull" in clone.run("intuphys", "redraw", fails=True)
    clone.run("dvc", "pull")
    assert not (clone.path / "results/external").exists()
    return clone


@pytest.fixture
def clone(pulled, tmp_path):
    return pulled.copy(tmp_path / "clone")


def test_the_committed_store_holds_the_published_files_and_nothing_else(root, monkeypatch):
    monkeypatch.chdir(root)
    held = {path for path in store.STORE.rglob("*") if path.is_file()} - {store.STORE / "README.md", RECIPES}
    expected = store.stored_objects()
    assert held == expected.keys()
    results = json.loads(RECIPES.read_bytes())
    runs = {path for path in expected.values() if path.parent.name == "runs"}
    assert set(expected.values()) <= {*map(Path, results), *map(record_of, results), *runs}
    assert store.check_publishable(list(held)) <= 45_000_000


def test_outside_data_is_kept_out_of_git(root, folder_at, built):
    tracked = folder_at(root, []).run("git", "ls-files", "results", "responses").splitlines()
    in_git = ("results/README.md", "results/standard/tables/", "results/standard/figures/")
    assert all(path.startswith(in_git) for path in tracked)
    # Not even `git add --all` after a run takes more.
    added = built.run("git", "ls-files", "results").splitlines()
    assert added
    assert all(path.startswith(in_git) for path in added)
    assert built.contents("results/external/**/*.*")


def test_in_a_clone_of_this_repository_dvc_pull_leaves_nothing_to_train(root, folder_at, tmp_path):
    """If this fails after a change that alters no result, run `intuphys publish --vouch` and commit."""
    folder_at(tmp_path, []).run("git", "clone", root, "clone")
    clone = folder_at(tmp_path / "clone", ["--configfile", "config/standard.yaml"])
    clone.run("dvc", "pull")
    assert all((clone.path / path).is_file() for path in store.stored_objects(clone.path).values())
    assert clone.run("git", "status", "--porcelain") == ""
    assert computing(clone.plan()) == set()


def test_a_pulled_run_is_a_finished_run(clone, published):
    assert computing(clone.plan()) == set()
    clone.run("snakemake", "--cores", "8")
    assert clone.plan() == set()
    assert clone.run("git", "status", "--porcelain") == ""
    assert clone.contents("results/standard/report.html") == published.contents(
        "results/standard/report.html"
    )
    assert not (clone.path / "results/standard/grid").exists()


def test_after_a_pull_one_added_model_is_one_training(pulled):
    plan = pulled.plan("--config", "networks={models: {more: {like: googlenet, learning_rates: [0.1]}}}")
    assert [job.rule for job in plan if job.rule.startswith("train")] == ["train_network"]
    assert {path for path in computing(plan) if "more" not in path} == {"scenes/train.parquet"}


def test_after_a_pull_a_changed_setting_outdates_what_it_touches(pulled):
    assert computing(pulled.plan("--config", "pucks={ideal_steps: 41}")) >= {"posteriors/ideal.parquet"}
    outdated = computing(pulled.plan("--config", "networks={models: {pixel_logreg: {steps: 5}}}"))
    assert {path for path in outdated if "pixel_logreg" not in path} == {"scenes/train.parquet"}
    assert "predictions/pixel_logreg.parquet" in outdated
    test_scenes = "results/standard/scenes/test.parquet"
    assert computing(pulled.plan(test_scenes, "--config", "scenes={test: 60}")) == {"scenes/test.parquet"}


def test_a_result_of_other_settings_never_passes_for_the_published_one(clone):
    (clone.path / "more.yaml").write_text("scenes: {test: 60}")
    overlaid = ["--configfile", "config/standard.yaml", "--configfile", "more.yaml"]
    assert "published with other settings" in clone.run("intuphys", "redraw", *overlaid, fails=True)
    test_scenes = "results/standard/scenes/test.parquet"
    clone.run("snakemake", test_scenes, "--cores", "1", "--config", "scenes={test: 60}")
    assert computing(clone.plan(test_scenes)) == {"scenes/test.parquet"}


def test_a_maintainer_can_vouch_for_a_change_of_code(clone):
    clone.edit("src/intuphys/towers/baselines/guesses.py", "seed: int = 0", "seed: int = 1")
    assert "predictions/random.parquet" in computing(clone.plan())
    assert "--vouch" in clone.run("intuphys", "publish", fails=True)
    clone.run("intuphys", "publish", "--vouch")
    assert computing(clone.plan()) == set()


def test_redraw_and_share_after_a_pull(clone, published, tmp_path):
    (clone.path / "results/standard/tables/fall_accuracy.csv").write_text("spoiled")
    shutil.rmtree(clone.path / "results/standard/figures")
    clone.run("intuphys", "redraw", "--cores", "8")
    assert clone.run("git", "status", "--porcelain") == ""
    assert clone.contents("results/standard/report.html") == published.contents(
        "results/standard/report.html"
    )
    ran = {path.stem for path in (clone.path / "results/standard/logs").iterdir()}
    assert {rule for rule in ran if not rule.startswith(FETCHING_AND_DRAWING)} == set()

    # A user who then shares takes the files over, and leaves the store alone.
    clone.run("intuphys", "share", tmp_path / "remote")
    assert clone.run("git", "status", "--porcelain", "store") == ""
    clone.commit()
    clone.clone(tmp_path / "second clone").run("dvc", "pull")


def test_outside_data_and_large_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours, labels, copy, large = (store.PUBLISHED / "posteriors" / f"{name}.parquet" for name in "abcd")
    write_table(pd.DataFrame({"p_fall": [0.5]}), ours, "tower_predictions")
    write_table(pd.DataFrame({"fell": [True]}), labels, "photo_labels")
    write_table(pd.DataFrame({"x": [1.0]}), store.EXTERNAL / "tracks.parquet", "a new kind")
    shutil.copy(store.EXTERNAL / "tracks.parquet", copy)
    large.write_bytes(bytes(45_000_000))

    assert store.check_publishable([ours]) == ours.stat().st_size
    for path in (labels, copy):
        with pytest.raises(InputError, match=f"{path} holds outside data"):
            store.check_publishable([ours, path])
    with pytest.raises(InputError, match=f"may hold 45 MB.*largest: {large}"):
        store.check_publishable([ours, large])
