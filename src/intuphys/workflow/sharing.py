"""Put all results on a user's own DVC remote."""

import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from intuphys.errors import InputError
from intuphys.workflow.programs import run
from intuphys.workflow.versioning import DVC_LOCK, DVC_YAML, record, require_repository

STAGE = {"cmd": "snakemake --cores all", "always_changed": True}
REMOTE = "shared"
# Snakemake's record of the settings, code and inputs behind each file. Without it a clone cannot tell what
# is up to date. It covers every preset, which is why all presets are shared together.
METADATA = Path(".snakemake/metadata")


def share(remote: str) -> None:
    """Record and push the results. `remote` is a folder, a URL or the name of a DVC remote."""
    require_repository()
    results = _results_outside_git()
    if not results or not METADATA.is_dir():
        raise InputError("There are no results to share: run `snakemake --cores all` first.")
    name = _configure(remote)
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
