"""Run one job described by `intuphys.workflow.job`: call its function, and keep its log."""

import importlib
import inspect
import io
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO, get_origin, get_type_hints

from pydantic import TypeAdapter

from intuphys.errors import IntuphysError, ModelError
from intuphys.process import end_with, spare_full_collections


class Tee(io.TextIOBase):
    """A stream that shows progress on the terminal and keeps it in the log."""

    def __init__(self, terminal: TextIO, log: BinaryIO) -> None:
        self._terminal, self._log = terminal, log

    def write(self, text: str) -> int:
        print(text, end="", file=self._terminal, flush=True)
        if not self._log.closed:
            with suppress(OSError):  # a full disk must not hide the message that names it
                self._log.write(text.encode(errors="backslashreplace"))
        return len(text)


def call(function: Callable[..., Any], given: dict[str, Any], offered: dict[str, Any]) -> None:
    """Call with all `given` arguments and those `offered` ones that it names, converted by annotation."""
    named = inspect.signature(function).parameters
    types = get_type_hints(function)
    arguments = {name: value for name, value in offered.items() if name in named} | given
    for name in arguments.keys() & types.keys():
        value = arguments[name]
        if get_origin(types[name]) is list and isinstance(value, str):
            value = [value]  # Snakemake flattens a named list of one file
        arguments[name] = TypeAdapter(types[name]).validate_python(value)
    function(**arguments)


def main(function: str, settings: str, files: str, threads: str, log: str, parent: str | None = None) -> int:
    if parent:
        end_with(int(parent))
    # Snakemake limits OpenMP and BLAS, but not these.
    os.environ["NUMBA_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = threads
    module, _, name = function.partition(":")
    from_rule = json.loads(files)
    with Path(log).open("wb", buffering=0) as log_file:
        output: Any = Tee(sys.stderr, log_file)
        with redirect_stdout(output), redirect_stderr(output):
            try:
                call(
                    getattr(importlib.import_module(module), name),
                    given=json.loads(settings) | from_rule["paths"],
                    offered=from_rule["wildcards"] | {"threads": int(threads)},
                )
            except (IntuphysError, OSError) as error:
                if isinstance(error, ModelError) and error.__cause__:  # the fault is in the user's code
                    traceback.print_exception(error.__cause__)
                print(f"Error: {error}")
                return 1
            except Exception:
                traceback.print_exc()
                return 1
    return 0


if __name__ == "__main__":
    spare_full_collections()
    sys.exit(main(*sys.argv[1:]))
