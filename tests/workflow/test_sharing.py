"""`intuphys share`, with a folder as the remote."""

import pytest

pytestmark = pytest.mark.xdist_group("stand-ins")
RESULTS = "results/*/*/*.*"


def test_a_clone_has_nothing_to_do_and_an_older_commit_brings_its_results_back(project, tmp_path):
    remote = tmp_path / "a remote"
    project.run("intuphys", "share", "../a remote")
    project.run("git", "commit", "--message", "First results")
    assert project.run("git", "status", "--porcelain") == ""
    first = project.contents(RESULTS)

    project.edit("config/standard.yaml", "ordinal_draws: 400", "ordinal_draws: 444")
    project.run("snakemake", "--cores", "8")
    project.run("intuphys", "share", "shared")
    project.commit()
    second = project.contents(RESULTS)
    changed = "results/standard/posteriors/puck_ordinal.parquet"
    assert first[changed] != second[changed]
    assert any(remote.rglob("*"))
    assert [path.name for path in (project.path / "store").iterdir()] == ["README.md"]

    clone = project.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.contents(RESULTS) == second
    assert clone.plan() == set()
    assert {job.rule for job in clone.plan("--config", "pucks={ordinal_draws: 400}")} > {
        "fit_ordinal_regressions"
    }

    clone.run("git", "checkout", "HEAD~")
    clone.run("dvc", "pull")
    assert clone.contents(RESULTS) == first
    assert clone.plan() == set()


@pytest.mark.parametrize(
    ("remote", "message"),
    [
        ("store", "inside this repository"),
        ("backup", "inside this repository"),
        ("https://user:secret@localhost/results", "password would be committed"),
    ],
)
def test_remotes_that_would_leak_are_refused(project, remote, message):
    assert message in project.run("intuphys", "share", remote, fails=True)
    assert project.run("git", "status", "--porcelain") == ""
