"""Statics over the posterior: will the tower fall, and at which joint?"""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from intuphys.storage import read_table, write_table
from intuphys.towers.derender.layout import PlacedTower, upright_stack
from intuphys.towers.derender.posterior import NO_JOINT, Posterior
from intuphys.towers.world.shapes import CYLINDER

# In block widths: the fitted margin at which a simulated tower has even odds, and its standard deviation.
EXACT_NEED = 0.01, 0.008
UNEQUAL_NEED = 0.03, 0.06  # a size passes for a depth, and the fit then favours the middle
# Statics holds a load on the outer part of a cylinder's top, but ShapeStacks counts such towers as falls.
RIM_CHANCES = (0.25, 0.55), (0.4, 0)  # the margin as a share of the radius, and the chance of a fall


@dataclass(frozen=True)
class Calibration:
    """All that is fitted to the dev photos."""

    needed_angle: float  # radians from tipping at which a handmade tower has even odds of standing
    slack: float  # the standard deviation of that need
    least_support: float  # below this a fit is refused; uses no label

    @classmethod
    def of(cls, stored: dict[str, float]) -> "Calibration":
        """Take the numbers from a stored calibration. Those of 0.1.0 hold two more, about votes."""
        return cls(*(stored[field.name] for field in fields(cls)))

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return cls.of(json.loads(path.read_text()))


def fall_chances(posterior: Posterior, needed_angle: float, slack: float) -> np.ndarray:
    """Return each sample's chance of falling."""
    margins = posterior.margins
    # Uneven faces let a load rock, and the higher its centre, the further that carries it.
    load_heights = np.arange(margins.shape[1], 0, -1) / 2
    handmade = (needed_angle - (margins / load_heights).min(axis=1)) / slack
    need, spread = UNEQUAL_NEED if posterior.is_of_unequal_cuboids else EXACT_NEED
    excess = np.where(posterior.is_handmade, handmade, (need - margins.min(axis=1)) / spread)
    chances = np.where(posterior.tipping_joints == NO_JOINT, ndtr(excess), 1)
    chances += _rim_chances(posterior) * (1 - chances)
    return chances + posterior.doubt * (0.5 - chances)


def _rim_chances(posterior: Posterior) -> np.ndarray:
    is_round = posterior.shapes[:, :-1] == CYLINDER
    if not is_round.any():
        return np.zeros(len(is_round))
    radii = upright_stack(posterior.layouts)[2][:, :-1, 0]
    return np.interp((posterior.margins / radii).min(axis=1, where=is_round, initial=1), *RIM_CHANCES)


def static_chance(posterior: Posterior) -> float:
    """Return the chance of a fall by statics alone, with no number fitted to any photo's label."""
    falls = (posterior.margins.min(axis=1) < 0) | (posterior.tipping_joints != NO_JOINT)
    return min(float(posterior.weights @ falls), 1)


def fall_probability(posterior: Posterior, calibration: Calibration) -> float:
    chances = fall_chances(posterior, calibration.needed_angle, calibration.slack)
    return min(float(posterior.weights @ chances), 1)


def weakest_joint(posterior: Posterior) -> int:
    """Return j, from 0, such that the joint between blocks j and j + 1 is likeliest to be the weakest."""
    resting = posterior.tipping_joints == NO_JOINT
    weakest = np.where(resting, posterior.margins.argmin(axis=1), posterior.tipping_joints)
    return int(np.bincount(weakest, posterior.weights).argmax())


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
