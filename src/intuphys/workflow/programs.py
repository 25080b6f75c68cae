"""Run Snakemake and DVC from this environment, and git."""

import subprocess
import sys
from pathlib import Path

from intuphys.errors import InputError, RunError


def require_project() -> None:
    if not Path("Snakefile").is_file():
        raise InputError(
            "There is no Snakefile here. Go to the checkout, or to a folder from `intuphys init`."
        )


def run(program: str, *arguments: str | Path, capture: bool = False) -> str:
    """Run `program` here. Return its output if asked to `capture` it; else it goes to stderr."""
    start = [program] if program == "git" else [sys.executable, "-m", program]
    done = subprocess.run(
        [*start, *arguments], capture_output=capture, stdout=None if capture else 2, text=True
    )
    if done.returncode:
        raise RunError(
            f"{program} failed:\n{done.stderr.rstrip()}" if capture else f"{program} failed; see above."
        )
    return done.stdout or ""
