"""The in-repository store, and the redraw from it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from intuphys.errors import InputError
from intuphys.storage import write_table
from intuphys.workflow import store
from intuphys.workflow.redrawing import DRAWING, FETCHING

pytestmark = pytest.mark.xdist_group("stand-ins")


def is_published(path):
    return any(Path(path).match(f"{store.PUBLISHED}/{pattern}") for pattern in store.PATTERNS)


def test_the_committed_store_holds_the_published_files_and_nothing_else(root, monkeypatch):
    monkeypatch.chdir(root)
    held = {path for path in store.STORE.rglob("*") if path.is_file()} - {store.STORE / "README.md"}
    expected = store.stored_objects()
    assert held == expected.keys()
    assert all(map(is_published, expected.values()))
    assert store.check_publishable(list(held)) <= 20_000_000


def test_outside_data_is_kept_out_of_git(root, folder_at, built):
    tracked = folder_at(root, []).run("git", "ls-files", "results", "responses").splitlines()
    in_git = ("results/README.md", "results/standard/tables/", "results/standard/figures/")
    assert all(path.startswith(in_git) for path in tracked)
    # Not even `git add --all` after a run takes more.
    added = built.run("git", "ls-files", "results").splitlines()
    assert added
    assert all(path.startswith(in_git) for path in added)
    assert built.contents("results/external/**/*.*")


def test_plain_dvc_pull_works_in_a_clone_of_this_repository(root, folder_at, tmp_path):
    folder_at(tmp_path, []).run("git", "clone", root, "clone")
    clone = folder_at(tmp_path / "clone", [])
    clone.run("dvc", "pull")
    assert all((clone.path / path).is_file() for path in store.stored_objects(clone.path).values())
    assert clone.run("git", "status", "--porcelain") == ""


def test_the_redraw_needs_only_published_files_and_makes_every_table_and_chart(graph):
    redraw = {job for job in graph if job.rule.startswith(DRAWING + FETCHING)}
    made = {path for job in redraw for path in job.outputs}
    assert {path for job in redraw for path in job.inputs - made if not is_published(path)} == set()
    others = {path for job in graph - redraw for path in job.outputs}
    assert {path for path in others if "/tables/" in path or "/figures/" in path} == set()


def test_publish_pull_and_redraw(project, tmp_path):
    outdated = project.path / "store/files/md5/00/outdated"
    outdated.parent.mkdir(parents=True)
    outdated.touch()
    project.run("intuphys", "publish")
    project.run("git", "commit", "--message", "Publish")
    assert not outdated.exists()

    clone = project.clone(tmp_path / "clone")
    assert "dvc pull" in clone.run("intuphys", "redraw", fails=True)
    clone.run("dvc", "pull")
    assert not (clone.path / "results/external").exists()
    assert list(clone.contents("results/standard/weights/*")) == [
        "results/standard/weights/derender.safetensors"
    ]
    (clone.path / "results/standard/tables/fall_accuracy.csv").write_text("spoiled")
    shutil.rmtree(clone.path / "results/standard/figures")
    clone.run("intuphys", "redraw", "--cores", "8")
    assert clone.run("git", "status", "--porcelain") == ""
    assert clone.contents("results/standard/report.html") == project.contents("results/standard/report.html")
    ran = {path.stem for path in (clone.path / "results/standard/logs").iterdir()}
    assert {rule for rule in ran if not rule.startswith(("ingest_", "score_", "tabulate_", "draw_"))} == set()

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
    large.write_bytes(bytes(20_000_000))

    assert store.check_publishable([ours]) == ours.stat().st_size
    for path in (labels, copy):
        with pytest.raises(InputError, match=f"{path} holds outside data"):
            store.check_publishable([ours, path])
    with pytest.raises(InputError, match=f"may hold 20 MB.*largest: {large}"):
        store.check_publishable([ours, large])
