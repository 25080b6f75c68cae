"""What made the results: one JSON file for each run of Snakemake that had work to do."""

import csv
import json
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from intuphys.gpus import count_gpus
from intuphys.storage import replacing

FORMAT_VERSION = 1


class RunRecord:
    """Written when the run starts, so that a killed run leaves one too, and completed when it ends."""

    def __init__(self, folder: Path, benchmarks: list[Path]) -> None:
        self._folder, self._benchmarks = folder, benchmarks

    def start(self, config: Mapping[str, Any], project: Path, cores: int | None) -> None:
        self._started = datetime.now(UTC)
        self._path = self._folder / f"{self._started:%Y%m%dT%H%M%S.%f}Z.json"
        self._facts = {
            "format_version": FORMAT_VERSION,
            "started": self._started.isoformat(timespec="seconds"),
            "outcome": "unfinished",
            "commit": _git(project, "rev-parse", "--verify", "HEAD"),
            "uncommitted": _uncommitted(project),
            "seed": config["seed"],
            "config": config,
            "machine": {
                "platform": platform.platform(),
                "processor": _processor(),
                "cpus": os.cpu_count(),
                "cores_given": cores,
                "gpus": count_gpus(),
            },
            "python": platform.python_version(),
            "libraries": dict(sorted((found.name.lower(), found.version) for found in distributions())),
        }
        self._write()
        # Benchmarks are compared with this by the file system's clock, which on a cluster is not ours.
        self._written = self._path.stat().st_mtime

    def finish(self, outcome: str) -> None:
        """Add the outcome, and what each job of this run cost."""
        self._facts |= {
            "outcome": outcome,
            "seconds": round((datetime.now(UTC) - self._started).total_seconds(), 1),
            "jobs": {
                path.relative_to(folder).with_suffix("").as_posix(): _cost(path)
                for folder in self._benchmarks
                for path in sorted(folder.rglob("*.tsv"))
                if path.stat().st_mtime >= self._written
            },
        }
        self._write()

    def _write(self) -> None:
        with replacing(self._path) as partial:
            partial.write_text(json.dumps(self._facts, indent=1) + "\n", encoding="utf-8")


def _processor() -> str:
    """On Linux, `platform` gives only the architecture."""
    facts = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)", facts.read_text(), re.M) if facts.is_file() else None
    return named[1] if named else platform.processor()


def _cost(benchmark: Path) -> dict[str, float | None]:
    with benchmark.open(encoding="utf-8", newline="") as file:
        row = next(csv.DictReader(file, delimiter="\t"))
    columns = {"seconds": "s", "cpu_seconds": "cpu_time", "peak_mb": "max_rss"}
    return {name: None if row[column] == "NA" else float(row[column]) for name, column in columns.items()}


def _uncommitted(project: Path) -> list[str] | None:
    status = _git(project, "status", "--porcelain", "--", ".", ":!results")
    return None if status is None else [line[3:] for line in status.splitlines()]


def _git(project: Path, *arguments: str) -> str | None:
    """Return what git prints, or None outside a repository or without git."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=project,
            capture_output=True,
            text=True,
            check=True,
        )
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None
    return done.stdout.rstrip()
