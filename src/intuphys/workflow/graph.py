"""Every job behind the report, as a dry run of Snakemake lists it."""

import hashlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from intuphys.workflow.job import LISTING_VARIABLE
from intuphys.workflow.programs import run

REPORT_RULE = "draw_report"
DRAWN = ("tables", "figures", "report.html")


@dataclass(frozen=True)
class Job:
    rule: str
    call: str  # the function, with its settings and the files that it is given
    code: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class Graph:
    def __init__(self, *options: str | Path) -> None:
        """List the jobs that Snakemake plans under `options`, such as `--configfile`."""
        dry_run = [REPORT_RULE, "--dry-run", "--forceall", "--printshellcmds", *options]
        listing = run("snakemake", *dry_run, capture=True, environment={LISTING_VARIABLE: "1"})
        lines = (line.partition(LISTING_VARIABLE)[2] for line in listing.splitlines())
        self.jobs = [_job(*shlex.split(line)) for line in lines if line]
        self.makers = {path: job for job in self.jobs for path in job.outputs}
        self.recipe = cache(self._recipe)

    def _recipe(self, path: str) -> dict[str, str]:
        """Digests of all the settings, and of all the code, behind a file."""
        if (job := self.makers.get(path)) is None:
            return {"settings": path, "code": ""}
        before = [self.recipe(each) for each in job.inputs]
        return {
            key: hashlib.sha256(" ".join([own, *(each[key] for each in before)]).encode()).hexdigest()[:16]
            for key, own in (("settings", job.call), ("code", job.code))
        }

    def redrawing(self) -> tuple[list[Job], list[str]]:
        """Return the jobs that fetch, score and draw, and the models' results from which they start."""
        jobs: dict[Job, None] = {}
        starts = set()
        pending = [job for job in self.jobs if job.rule == REPORT_RULE]
        while pending:
            job = pending.pop()
            jobs[job] = None
            for path in filter(self.makers.__contains__, job.inputs):
                if not (is_drawn(path) or Path(path).parts[1] == "external"):
                    starts.add(path)
                elif self.makers[path] not in jobs:
                    pending.append(self.makers[path])
        return list(jobs), sorted(starts)


def is_drawn(path: str) -> bool:
    """Tell whether a result is a table, a figure or the report."""
    return any(part in DRAWN for part in Path(path).parts[2:])


def _job(rule: str, function: str, code: str, settings: str, files: str) -> Job:
    named = json.loads(files)

    def paths(of_outputs: bool) -> Iterator[str]:
        for name, value in named["paths"].items():
            if (name in named["outputs"]) == of_outputs:
                yield from [value] if isinstance(value, str) else value

    return Job(rule, f"{function} {settings} {files}", code, tuple(paths(False)), tuple(paths(True)))
