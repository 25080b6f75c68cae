"""Describe a rule's job as a call to a plain function, so that Snakemake sees all that it depends on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import to_json

from intuphys.code_digest import PACKAGE, code_digest

# Snakemake reruns a job when this text changes, so it fills in PYTHON, which differs between clones.
JOB = (
    "exec {PYTHON:q} -m intuphys.workflow.run_job "
    "{params.function} {params.settings:q} {params.files:q} {threads} {log:q} $PPID"
)
# With this set, a dry run prints what `workflow.graph` needs to know in place of each command.
LISTING_VARIABLE = "INTUPHYS_LISTING"
if LISTING_VARIABLE in os.environ:
    JOB = LISTING_VARIABLE + " {rule} {params.function} {params.code} {params.settings:q} {params.files:q}"


def job(
    function: str, /, *, also: Iterable[str] | Callable[[Any], Iterable[str]] = (), **settings: Any
) -> dict[str, Any]:
    """Return the `params` of a rule whose shell command is `JOB`.

    `function` is "module:name". It is called with `settings` and the rule's named inputs, outputs and
    wildcards. `also` names code that it loads by name, and files or folders (relative to the package)
    that it reads. `also` and each setting may be a function of the wildcards.
    """

    def resolved(value: Any, wildcards: Any) -> Any:
        return value(wildcards) if callable(value) else value

    def files(wildcards: Any, input: Any, output: Any) -> str:
        named = {**dict(input.items()), **dict(output.items())}
        return json.dumps(
            {"paths": named, "outputs": list(output.keys()), "wildcards": dict(wildcards.items())}
        )

    return {
        "function": function,
        "settings": lambda wildcards: to_json(
            {name: resolved(value, wildcards) for name, value in settings.items()}
        ).decode(),
        "code": lambda wildcards: _digest([function, *resolved(also, wildcards)]),
        "files": files,
    }


def _digest(names: list[str]) -> str:
    modules = [name for name in names if not (PACKAGE / name).exists()]
    digest = hashlib.sha256(code_digest(*modules).encode())
    for data in sorted(PACKAGE / name for name in names if name not in modules):
        for path in sorted(data.rglob("*.*")) if data.is_dir() else [data]:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
