"""The declared dependencies, and `intuphys init` from the checkout."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from intuphys.errors import InputError
from intuphys.workflow.project import PARTS, write_project


@pytest.fixture(scope="module")
def pyproject(root):
    return tomllib.loads((root / "pyproject.toml").read_text())


def test_the_dependencies_are_what_the_package_imports(root, pyproject):
    source = "".join(path.read_text() for path in root.glob("src/**/*.py"))
    found = re.findall(
        r"^\s*(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)", source, re.M
    )
    modules = {first or second for first, second in found} - sys.stdlib_module_names - {"intuphys"}
    providers = packages_distributions()
    imported = {canonicalize_name(name) for module in modules for name in providers[module]}
    declared = {canonicalize_name(Requirement(line).name) for line in pyproject["project"]["dependencies"]}
    used_without_import = {"dvc", "nutpie", "snakemake"}
    assert declared | {"pydantic-core"} == imported | used_without_import | {"pydantic-core"}


def test_the_pins_meet_every_requirement(root, pyproject):
    lines = [
        line for line in (root / "requirements.txt").read_text().splitlines() if not line.startswith("#")
    ]
    pins = {}
    for pin in map(Requirement, lines):
        (exact,) = pin.specifier
        assert exact.operator == "=="
        pins[canonicalize_name(pin.name)] = exact.version
    project = pyproject["project"]
    pending = [
        *project["dependencies"],
        *(line for extra in project["optional-dependencies"].values() for line in extra),
    ]
    seen = set()
    while pending:
        needed = Requirement(pending.pop())
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            name = canonicalize_name(needed.name)
            assert needed.specifier.contains(pins[name], prereleases=True), needed
            pending += [] if name in seen else requires(name) or []
            seen.add(name)


def test_the_wheel_carries_what_init_writes(pyproject):
    included = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert included == {part: f"intuphys/project/{part}" for part in PARTS}


def test_init_replaces_nothing(tmp_path, root):
    write_project(tmp_path / "new")
    assert (tmp_path / "new/config/paper.yaml").read_bytes() == (root / "config/paper.yaml").read_bytes()
    (tmp_path / "Snakefile").write_text("mine")
    with pytest.raises(InputError, match="already has Snakefile"):
        write_project(tmp_path)
    assert (tmp_path / "Snakefile").read_text() == "mine"
    assert not (tmp_path / "config").exists()
