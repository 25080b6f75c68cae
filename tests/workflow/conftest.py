import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from intuphys.workflow.project import PARTS

ROOT = Path(__file__).parents[2]
SOURCES = [*PARTS, "src", "pyproject.toml", "README.md", "LICENSE", "store/README.md"]
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


@dataclass(frozen=True)
class Job:
    rule: str
    inputs: frozenset
    outputs: frozenset


@dataclass
class Folder:
    """A place where a user types commands. Snakemake is always given `options`."""

    path: Path
    options: list
    environment: dict = field(default_factory=dict)

    def start(self, program, *arguments, **settings):
        environment = {**os.environ, **GIT_IDENTITY, **self.environment}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        environment["DVC_SITE_CACHE_DIR"] = str(self.path.parent / "dvc-site-cache")
        if (self.path / "src").is_dir():
            environment["PYTHONPATH"] = str(self.path / "src")
        command = [program, *arguments, *(self.options if program == "snakemake" else [])]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.path, env=environment, **streams | settings)

    def run(self, *command, fails=False):
        process = self.start(*command)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output[-20_000:]
        return output

    def plan(self, *arguments):
        """The jobs of a dry run, without `all`."""

        def files(label, block):
            line = re.search(rf"^    {label}: (.*)$", block, re.M)
            return frozenset(line[1].split(", ") if line else [])

        output = self.run("snakemake", *arguments, "--dry-run")
        blocks = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", output, re.M)
        assert blocks or "Nothing to be done" in output, output
        return {
            Job(rule, files("input", text), files("output", text)) for rule, text in blocks if rule != "all"
        }

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new, 1))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Test")

    def clone(self, path):
        self.run("git", "clone", ".", path)
        return Folder(path, self.options)

    def copy(self, path):
        shutil.copytree(self.path, path)
        return Folder(path, self.options)

    def contents(self, pattern):
        files = sorted(path for path in self.path.glob(pattern) if path.is_file())
        assert files
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def folder_at():
    """`folder_at(path, options)` gives a `Folder`."""
    return Folder


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture(scope="session")
def copy_sources():
    """`copy_sources(path)` makes a git repository of the project as it is now, with nothing published."""

    def copy(path):
        for name in [name for name in SOURCES if (ROOT / name).exists()]:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / name, path / name)
        folder = Folder(path, ["--configfile", "config/standard.yaml"])
        folder.run("git", "init")
        folder.commit()
        return folder

    return copy


@pytest.fixture(scope="session")
def built(tmp_path_factory, copy_sources):
    """A copy of the project after a `standard` run of the size of `test`, with stand-ins for the jobs."""
    folder = copy_sources(tmp_path_factory.mktemp("built") / "project")
    shutil.copy(Path(__file__).with_name("stand_in_job.py"), folder.path / "src/intuphys/workflow/run_job.py")
    shutil.copy(ROOT / "config/test.yaml", folder.path / "config/standard.yaml")
    folder.edit("config/standard.yaml", "preset: test", "preset: standard")
    folder.commit()
    folder.run("snakemake", "--cores", "8")
    folder.commit()
    return folder


@pytest.fixture(scope="session")
def graph(built):
    """Every job."""
    return built.plan("--forceall")


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "project")


@pytest.fixture(scope="session")
def empty_folder(tmp_path_factory):
    """`empty_folder(preset)` gives a new place to run the checkout's own workflow, by default as `test`."""

    def make(preset="test"):
        options = ["--snakefile", ROOT / "Snakefile", "--directory", "."]
        return Folder(
            tmp_path_factory.mktemp("run"), [*options, "--configfile", ROOT / f"config/{preset}.yaml"]
        )

    return make


@pytest.fixture(scope="session")
def finished(empty_folder):
    """The whole graph, really run."""
    folder = empty_folder()
    folder.run("snakemake", "--cores", "2", "--keep-going")
    return folder
