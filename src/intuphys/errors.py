"""Failures that users can act on. Commands and jobs print these without a traceback."""

from pathlib import Path


class IntuphysError(Exception):
    """A failure whose message names its cause."""


class InputError(IntuphysError, ValueError):
    """A file, argument or config value cannot be used."""


class RunError(IntuphysError, RuntimeError):
    """A computation ran but has no valid result, such as a NaN loss or an unconverged sampler."""


class ModelError(RunError):
    """A model cannot be made, fails, or answers with something that is no probability."""


def refuse_newer_format(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this intuphys reads up to {newest}: upgrade it."
        )
