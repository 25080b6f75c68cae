"""Record files with DVC, as the outputs of a stage that runs Snakemake."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from intuphys.errors import InputError
from intuphys.workflow.programs import require_project, run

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
