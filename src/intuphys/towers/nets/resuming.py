"""The running checkpoint of a training job. Lightning's own cannot resume within an epoch."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from intuphys.storage import replacing


class ScratchCheckpoint:
    """A file that is saved now and then, and loaded only by a run with the same `fingerprint`."""

    def __init__(self, path: Path, fingerprint: str, seconds_between: float) -> None:
        self._path, self._fingerprint, self._seconds_between = path, fingerprint, seconds_between
        self._last_saved = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._last_saved >= self._seconds_between

    def save(self, state: dict[str, Any]) -> None:
        with replacing(self._path) as partial, partial.open("wb") as file:
            torch.save({"fingerprint": self._fingerprint, "state": state}, file)
        self._last_saved = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        """Return the last state that this run saved, if any."""
        for half_written in self._path.parent.glob(f".partial-*-{self._path.name}"):
            half_written.unlink()
        if not self._path.exists():
            return None
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            print(f"Starting afresh: {self._path} is damaged.")
            return None
        if saved["fingerprint"] != self._fingerprint:
            print(f"Starting afresh: {self._path} comes from other code, settings or data.")
            return None
        return saved["state"]
