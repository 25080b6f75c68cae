"""Let a run start after a killed one.

Snakemake's lock is a file, which outlives `kill -9`. So every Snakemake process also holds a lock of the
operating system, which ends with it. Whoever can have that one alone knows that the files are stale.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

STATE = Path(".snakemake")


def clear_up_after_killed_run() -> None:
    """Remove a dead run's locks and half-written files, then mark this process as alive until it ends."""
    STATE.mkdir(exist_ok=True)
    alive = os.open(STATE / "alive", os.O_RDWR | os.O_CREAT, 0o666)
    # Fails if another process is alive, or if the file system has no locks: then Snakemake's lock stands.
    with suppress(OSError):
        fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if stale := list(STATE.glob("locks/*.lock")):
            for path in [*Path("results").rglob(".partial-*"), *stale]:
                path.unlink()
    with suppress(OSError):
        fcntl.flock(alive, fcntl.LOCK_SH)
