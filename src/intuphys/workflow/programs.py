"""Run Snakemake and DVC from this environment, and git."""

import os
import subprocess
import sys
from pathlib import Path

from intuphys.errors import InputError, RunError


def require_project() -> None:
    if not Path("Snakefile").is_file():
        raise InputError(
            "There is no Snakefile here. Go to the checkout, or to a folder from `intuphys init`."
        )


def run(
    program: str, *arguments: str | Path, capture: bool = False, environment: dict[str, str] | None = None
) -> str:
    """Run `program` here. Return its output if asked to `capture` it; else it goes to stderr."""
    start = [program] if program == "git" else [sys.executable, "-m", program]
    done = subprocess.run(
        [*start, *arguments],
        capture_output=capture,
        stdout=None if capture else 2,
        text=True,
        env=os.environ | (environment or {}),
    )
    if done.returncode:
        said = f":\n{(done.stderr or done.stdout).rstrip()}" if capture else "; see above."
        raise RunError(f"{program} failed{said}")
    return done.stdout or ""
