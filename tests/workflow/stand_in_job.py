"""Replaces `intuphys.workflow.run_job` in a copy of the project, so that the real graph runs in seconds.

Each output is a hash of its name, the job's settings and its inputs.
"""

import hashlib
import json
import sys
import time
from pathlib import Path

function, settings, files, _, log, _ = sys.argv[1:]
Path(log).write_text(function)
while Path("hold").exists():
    time.sleep(0.05)

named = json.loads(files)["paths"].values()
paths = [Path(path) for value in named for path in ([value] if isinstance(value, str) else value)]
# Snakemake has removed the outputs, so what exists is an input.
made_from = settings.encode() + b"".join(path.read_bytes() for path in paths if path.exists())
for path in paths:
    if not path.exists():
        path.write_text(hashlib.sha256(bytes(path) + made_from).hexdigest())
