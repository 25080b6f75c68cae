# Folders and lists that every topic shares, and what happens around each run.

import os
import re
import sys
from pathlib import Path

from intuphys.gpus import DEVICE_VARIABLE
from intuphys.workflow.job import JOB, job
from intuphys.workflow.locking import RunLock
from intuphys.workflow.run_record import RunRecord

PYTHON = sys.executable

RESULTS = f"results/{settings.preset}"
LOGS = f"{RESULTS}/logs"
BENCHMARKS = f"{RESULTS}/benchmarks"

# All that holds outside photos, labels, responses or tracks. Never committed.
EXTERNAL = "results/external"
EXTERNAL_RESULTS = f"{EXTERNAL}/{settings.preset}"

# Each topic adds its tables and figures, and each kind of tower model its rows.
REPORTED = []
TOWER_MODELS = {}
# Towers beyond the paper's, by name: other labs' sets, and a user's. See `predictions_on`.
OUTSIDE_SETS = {}
FURTHER_SETS = {}


def one_of(wildcard, names):
    """A wildcard that matches just these names."""
    return f"{{{wildcard},{'|'.join(map(re.escape, sorted(names))) or '(?!)'}}}"


# Jobs learn the device from their environment, since a setting in `params` would outdate finished results.
if settings.device != "auto":
    os.environ[DEVICE_VARIABLE] = settings.device

run_lock = RunLock()
record = RunRecord(Path(RESULTS, "runs"), benchmarks=[Path(EXTERNAL, "benchmarks"), Path(BENCHMARKS)])


onstart:
    run_lock.start(submits_jobs=workflow.non_local_exec)
    record.start(
        settings.model_dump(mode="json"), Path(workflow.basedir), workflow.resource_settings.cores
    )


onsuccess:
    record.finish("succeeded")


onerror:
    record.finish("failed")
