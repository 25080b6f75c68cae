"""Record results with DVC, as the outputs of a stage that runs Snakemake, and push them to a remote."""

import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from intuphys.errors import InputError
from intuphys.workflow.programs import require_project, run
from intuphys.workflow.pulled import METADATA

DVC_YAML = Path("dvc.yaml")
DVC_LOCK = Path("dvc.lock")


def require_repository() -> None:
    require_project()
    if not Path(".git").exists():
        raise InputError("DVC keeps its records in git, and this folder is not a repository: run `git init`.")


def record(name: str, stage: dict[str, Any], outputs: list[Path], remote: str) -> None:
    """Make `outputs`, as they are now, the outputs of stage `name`, to be kept on `remote`."""
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    document = yaml.load(DVC_YAML) if DVC_YAML.exists() else {"stages": {}}
    for other in document["stages"].values():  # DVC lets only one stage own a file
        if kept := [entry for entry in other.get("outs", []) if not _overlaps(entry, outputs)]:
            other["outs"] = kept
        else:
            other.pop("outs", None)
    # Without `persist`, `dvc repro` would delete the outputs, and Snakemake would start from nothing.
    entries = [{path.as_posix(): {"persist": True, "remote": remote}} for path in outputs]
    document["stages"][name] = {**stage, "outs": entries}
    yaml.dump(document, DVC_YAML)
    run("dvc", "commit", "--force", "--quiet", name)


def _overlaps(entry: str | dict[str, Any], outputs: list[Path]) -> bool:
    owned = Path(entry if isinstance(entry, str) else next(iter(entry)))
    return any(owned.is_relative_to(path) or path.is_relative_to(owned) for path in outputs)


STAGE = {"cmd": "snakemake --cores all", "always_changed": True}
REMOTE = "shared"


def share(remote: str) -> None:
    """Record and push the results. `remote` is a folder, a URL or the name of a DVC remote."""
    require_repository()
    results = _results_outside_git()
    if not results or not METADATA.is_dir():
        raise InputError("There are no results to share: run `snakemake --cores all` first.")
    name = _configure(remote)
    # A clone needs Snakemake's records to tell what is up to date. They cover every preset at once.
    record("workflow", STAGE, [*results, METADATA], name)
    run("dvc", "push", "--remote", name, "workflow")
    run("git", "add", DVC_YAML, DVC_LOCK, ".dvc/config")


def _results_outside_git() -> list[Path]:
    """What each folder under results/ holds, but for running checkpoints and what belongs in git."""
    paths = [path for path in sorted(Path("results").glob("*/[!.]*")) if path.name != "scratch"]
    ignored = subprocess.run(
        ["git", "check-ignore", "--stdin", "-z"],
        input="\0".join(map(str, paths)),
        capture_output=True,
        text=True,
    )
    return [Path(path) for path in ignored.stdout.split("\0") if path]


def _configure(remote: str) -> str:
    """Return the name of the DVC remote, which is added if `remote` is an address."""
    listed = run("dvc", "config", "--list", capture=True).splitlines()
    known = next(
        (line.partition("=")[2] for line in listed if line.startswith(f"remote.{remote}.url=")), None
    )
    address = urlsplit(known or remote)
    if not address.scheme:
        # DVC reads a configured folder relative to its config file.
        folder = (Path(".dvc", known) if known else Path(remote).expanduser()).resolve()
        if folder.is_relative_to(Path.cwd()):
            raise InputError(
                f"{remote} is inside this repository. The results hold outside data, which must stay out of "
                "git: name a folder elsewhere, or a URL."
            )
    if known:
        return remote
    if address.password:
        raise InputError("That password would be committed. Set it with `dvc remote modify --local` instead.")
    run(
        "dvc",
        "remote",
        "add",
        "--default",
        "--force",
        "--quiet",
        REMOTE,
        remote if address.scheme else folder,
    )
    return REMOTE
