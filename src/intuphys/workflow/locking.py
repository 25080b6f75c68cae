"""Let a run start after a killed one, unless that one's jobs may still be running.

Snakemake's lock is a file, which outlives `kill -9`. So every Snakemake process also holds a lock of the
operating system, which ends with it. Whoever can have that one alone knows that no run is alive on this
machine. It says nothing sure of other machines or of a cluster's queue, so each run notes where its jobs go.
"""

import socket
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from filelock import ReadWriteLock

STATE = Path(".snakemake")
PLACES = STATE / "jobs_ran_on"


class RunLock:
    """Removes a dead run's locks and half-written files, then marks this process as alive until it ends."""

    def __init__(self) -> None:
        PLACES.mkdir(parents=True, exist_ok=True)
        self._place = "an unknown machine"
        # On a file system without locks nothing is known, and Snakemake's lock stands.
        with suppress(OSError, sqlite3.Error):
            self._alive = ReadWriteLock(STATE / "alive")
            with suppress(TimeoutError), self._alive.write_lock(blocking=False):
                _clear_up()
            self._alive.acquire_read()
            self._place = socket.gethostname()

    def start(self, submits_jobs: bool) -> None:
        """Note where this run's jobs go, before the first one does."""
        (PLACES / ("a cluster" if submits_jobs else self._place)).touch()


def _clear_up() -> None:
    locks, places = list(STATE.glob("locks/*.lock")), sorted(PLACES.iterdir())
    elsewhere = [place.name for place in places if place.name != socket.gethostname()]
    if locks and elsewhere:
        print(
            f"This folder is locked for jobs on {' and '.join(elsewhere)}. If their Snakemake was killed, "
            "cancel them or let them end, and only then run `snakemake --unlock`.",
            file=sys.stderr,
        )
        return
    for path in [*(Path("results").rglob(".partial-*") if locks else ()), *locks, *places]:
        path.unlink()
