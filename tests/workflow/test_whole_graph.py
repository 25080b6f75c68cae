"""Every rule, really run under config/test.yaml."""

import json

import pandas as pd
import pytest

from intuphys.workflow import store
from intuphys.workflow.graph import Graph

pytestmark = pytest.mark.xdist_group("whole-graph")


def test_the_whole_graph_runs(finished):
    results = finished.path / "results/test"
    accuracy = pd.read_csv(results / "tables/fall_accuracy.csv")
    assert list(accuracy.columns[:4]) == ["model", "dataset", "n", "accuracy"]
    assert {"random", "physnet", "derender", "people"} <= set(accuracy.model)
    assert "real_test" not in set(accuracy.dataset)
    assert accuracy.accuracy.between(0, 1).all()
    assert list(pd.read_csv(results / "tables/human_fit.csv").columns[:4]) == [
        "model",
        "property",
        "r",
        "rmse",
    ]
    assert "</html>" in (results / "report.html").read_text(encoding="utf-8")

    (record,) = finished.contents("results/test/runs/*.json").values()
    assert json.loads(record)["outcome"] == "succeeded"
    assert finished.plan() == set()
    assert {path.name for path in finished.path.iterdir()} == {".snakemake", "results"}


def test_outside_data_stays_in_its_folder(finished, monkeypatch):
    monkeypatch.chdir(finished.path)
    assert store.check_publishable(list(finished.path.glob("results/test/*/*.parquet")))


@pytest.mark.slow
def test_snakemake_writes_its_own_report(finished, tmp_path):
    finished.run("snakemake", "--report", tmp_path / "provenance.html")
    assert "train_network" in (tmp_path / "provenance.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_published_files_alone_redraw_the_same_tables_and_charts(finished, folder_at, tmp_path):
    folder = folder_at(tmp_path, [])
    folder.run("intuphys", "init", ".")
    graph = Graph(
        "--snakefile",
        tmp_path / "Snakefile",
        "--directory",
        tmp_path,
        "--configfile",
        tmp_path / "config/test.yaml",
    )
    for name in store.published_files(graph):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((finished.path / name).read_bytes())
    folder.run("intuphys", "redraw", "--configfile", "config/test.yaml", "--cores", "2")
    assert not list(tmp_path.glob("results/test/logs/fit_*"))
    for drawn in ("results/test/tables/*", "results/test/figures/*"):
        assert folder.contents(drawn) == finished.contents(drawn)
