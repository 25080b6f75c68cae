"""The few numbers of a forecast that drawings need, so that figures need no network."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.storage import read_table, write_table
from intuphys.towers.derender.forecast import Calibration, fall_chances, fall_probability, weakest_joint
from intuphys.towers.derender.placed import PlacedTower
from intuphys.towers.derender.posterior import Posterior

KIND = "tower_sketches"


@dataclass(frozen=True)
class Sketch:
    tower: PlacedTower
    p_fall: float
    weakest_joint: int
    falling_layout: np.ndarray  # the mean of the towers that fall

    @classmethod
    def of(cls, tower: PlacedTower, posterior: Posterior, calibration: Calibration) -> "Sketch":
        chances = fall_chances(posterior, calibration.needed_angle, calibration.slack)
        falling = np.average(posterior.layouts, axis=0, weights=posterior.weights * (chances + 1e-12))
        return cls(tower, fall_probability(posterior, calibration), weakest_joint(posterior), falling)


def write_sketches(sketches: dict[str, Sketch], path: Path) -> None:
    """Store sketches by the id of their picture."""
    write_table(
        pd.DataFrame([{"id": name, **asdict(sketch)} for name, sketch in sketches.items()]), path, KIND
    )


def read_sketches(path: Path) -> dict[str, Sketch]:
    return {
        row["id"]: Sketch(
            PlacedTower(**row["tower"] | {"layout": np.array(row["tower"]["layout"])}),
            row["p_fall"],
            row["weakest_joint"],
            row["falling_layout"],
        )
        for row in read_table(path, KIND).to_dict("records")
    }
