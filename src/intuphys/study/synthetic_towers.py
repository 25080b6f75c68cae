"""Simulated towers as stimuli."""

import hashlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from intuphys.errors import InputError
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import SceneTable


class SyntheticTowers:
    has_final_frames = True

    def __init__(self, scenes: Path) -> None:
        self._table = table = SceneTable.read(scenes)
        self.ids = [str(tower) for tower in table.summary["id"]]
        self._rows = {tower: row for row, tower in enumerate(self.ids)}
        digest = hashlib.sha256(table.summary.to_csv(index=False, float_format="%.4f").encode())
        self.description = f"of {len(table)} synthetic towers (checksum {digest.hexdigest()[:8]})"
        if len(self._rows) < len(self.ids):
            raise InputError(f"Some towers in {scenes} share an id.")

    @classmethod
    def of_test_set(cls, count: int) -> Self:
        """The first towers of the workflow's test set, for which every model makes predictions."""
        from intuphys.towers.world.generation import write_split

        print(f"Simulating {count} towers.", file=sys.stderr)
        with TemporaryDirectory() as folder:
            scenes = Path(folder) / "test.parquet"
            write_split("test", count, seed=0, out=scenes)
            return cls(scenes)

    def fell(self, tower: str) -> bool:
        return self.record(tower)["fell"]

    def record(self, tower: str) -> dict[str, Any]:
        scene = self._table[self._rows[tower]]
        facts = {"n_blocks": len(scene.colors), "fell": bool(scene.fell), "margin": float(scene.margin)}
        return {"dataset": "synthetic", **facts}

    def frames(self, tower: str, final: bool) -> list[NDArray[np.uint8]]:
        scene = self._table[self._rows[tower]]
        return [render_image(scene, poses=scene.poses[moment]) for moment in ([0, -1] if final else [0])]
