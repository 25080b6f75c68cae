"""Write the workflow into a folder, for those who installed the package without a checkout."""

import shutil
from pathlib import Path

from intuphys.code_digest import PACKAGE
from intuphys.errors import InputError

# pyproject.toml puts the same into the wheel.
PARTS = ("Snakefile", "workflow", "profiles", "config", ".gitignore", ".dvcignore", ".dvc/config")
IGNORE_FILES = (".gitignore", ".dvcignore")


def write_project(folder: Path) -> None:
    """Copy the workflow's files into `folder`, replacing none. Ignore files that are there gain our lines."""
    packaged = PACKAGE / "project"
    source = packaged if packaged.is_dir() else PACKAGE.parents[1]
    if taken := [part for part in PARTS if part not in IGNORE_FILES and (folder / part).exists()]:
        raise InputError(
            f"{folder} already has {', '.join(taken)}. Nothing was written; name another folder."
        )
    for part in PARTS:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        if (source / part).is_dir():
            shutil.copytree(source / part, folder / part, copy_function=shutil.copyfile)
        elif (folder / part).exists():
            # Ours come last, where they win, since they keep outside data and responses out of git.
            if (ours := (source / part).read_bytes()) not in (folder / part).read_bytes():
                with (folder / part).open("ab") as theirs:
                    theirs.write(b"\n" + ours)
        else:
            shutil.copyfile(source / part, folder / part)
