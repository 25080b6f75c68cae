"""The package as users install it, outside the checkout.

Each new environment borrows this one's dependencies, since PyTorch alone takes gigabytes. It does not see the
checkout. test_packaging.py checks that those dependencies are the declared ones.
"""

import io
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]


@pytest.fixture(scope="module")
def sources(tmp_path_factory, copy_sources):
    return copy_sources(tmp_path_factory.mktemp("sources") / "project")


def install(requirement, place):
    """Return the new environment's bin folder and its copy of the package."""
    venv.create(place.path / "environment")
    programs = place.path / "environment/bin"
    place.run("pip", "--python", programs / "python", "install", "--no-deps", "--no-compile", requirement)
    (packages,) = place.path.glob("environment/lib/*/site-packages")
    # Unlike a site directory, a plain path does not bring along the link to the checkout.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    found = place.run(programs / "python", "-c", "import intuphys; print(intuphys.__file__)")
    assert Path(found.strip()).parent == packages / "intuphys"
    return programs, packages / "intuphys"


@pytest.fixture(scope="module")
def from_wheel(sources, tmp_path_factory, folder_at):
    place = folder_at(tmp_path_factory.mktemp("wheel"), [])
    # Builds the source archive, and the wheel from that.
    place.run(sys.executable, "-m", "build", "--outdir", ".", sources.path)
    return install(next(place.path.glob("*.whl")), place)


@pytest.fixture
def intuphys(from_wheel, folder_at, tmp_path):
    def run(*arguments):
        process = folder_at(tmp_path, []).start(
            from_wheel[0] / "intuphys", *arguments, stderr=subprocess.PIPE
        )
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    return run


def test_a_git_url_installs_what_the_wheel_does_and_that_is_every_source_file(
    sources, from_wheel, folder_at, tmp_path
):
    def files(package):
        found = folder_at(package, []).contents("**/*")
        return {name: content for name, content in found.items() if "__pycache__" not in name}

    _, package = install(f"git+{sources.path.as_uri()}", folder_at(tmp_path, []))
    assert files(package) == files(from_wheel[1])
    assert files(package).items() > files(sources.path / "src/intuphys").items()


def test_towers_are_generated_and_predicted(intuphys, tmp_path):
    intuphys("towers", "generate", "--count", "2", "--out", "towers.parquet")
    intuphys("towers", "export", "towers.parquet", "--out", "towers")
    labels = pd.read_csv(tmp_path / "towers/labels.csv")
    answers = pd.read_csv(
        io.StringIO(intuphys("towers", "predict", *"towers/" + labels.image, "--format", "csv"))
    )
    assert list(answers.columns[:3]) == ["image", "n_blocks", "p_fall"]
    assert len(answers) == 2
    assert answers.p_fall.between(0, 1).all()


def test_pucks_are_generated_and_inferred(intuphys, tmp_path):
    intuphys("pucks", "generate", "--out", "pucks")
    (video,) = tmp_path.glob("pucks/*.mp4")
    answers = pd.read_csv(io.StringIO(intuphys("pucks", "infer", video, "--format", "csv")))
    totals = answers.groupby(["property", "item"]).probability.sum()
    assert list(totals) == pytest.approx([1] * 13, abs=1e-3)


def test_init_writes_a_workflow_that_runs_and_can_be_shared(intuphys, from_wheel, folder_at, tmp_path):
    intuphys("init", "mine")
    folder = folder_at(tmp_path / "mine", [])
    snakemake = [
        from_wheel[0] / "python",
        "-m",
        "snakemake",
        "--cores",
        "1",
        "--configfile",
        "config/test.yaml",
    ]
    assert "draw_report" in folder.run(*snakemake, "--dry-run")
    output = folder.run(*snakemake, "--printshellcmds", "--", "results/test/predictions/random.parquet")
    assert f"{from_wheel[0]}/python -m intuphys" in output
    assert set(pd.read_parquet(folder.path / "results/test/predictions/random.parquet").dataset) > {"real"}

    share = [from_wheel[0] / "intuphys", "share", tmp_path / "remote"]
    assert "git init" in folder.run(*share, fails=True)
    folder.run("git", "init")
    folder.run(*share)
    assert any((tmp_path / "remote").iterdir())
