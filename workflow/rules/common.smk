"""Folders and lists that every topic shares."""

from intuphys.workflow.job import JOB, job

RESULTS = f"results/{settings.preset}"
LOGS = f"{RESULTS}/logs"
BENCHMARKS = f"{RESULTS}/benchmarks"

# All that holds outside photos, labels, responses or tracks. Never committed.
EXTERNAL = "results/external"
EXTERNAL_RESULTS = f"{EXTERNAL}/{settings.preset}"

# Each topic adds its tables and figures, and each kind of tower model its rows.
REPORTED = []
TOWER_MODELS = {}
