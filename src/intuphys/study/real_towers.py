"""The paper's photos as stimuli."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from intuphys.sources.tower_photos import fetch_photos


class RealTowers:
    has_final_frames = False

    def __init__(self, which: Literal["dev", "all"], folder: Path) -> None:
        self._photos, labels = fetch_photos(which, folder)
        self._fell = dict(zip(labels["id"], labels["fell"], strict=True))
        self.ids = list(self._fell)
        self.description = "real" if which == "all" else "real-dev"

    def fell(self, tower: str) -> bool:
        return bool(self._fell[tower])

    def record(self, tower: str) -> dict[str, Any]:
        # The labels are outside data, so they stay out of a file that labs will share.
        return {"dataset": "real"}

    def frames(self, tower: str, final: bool) -> list[NDArray[np.uint8]]:
        return [self._photos[tower]]
