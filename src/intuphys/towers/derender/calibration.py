"""Fit the de-renderer's few numbers to the dev photos, and keep them with the weights in the package."""

import json
import subprocess
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from intuphys.progress import progress
from intuphys.storage import read_table, replacing
from intuphys.towers.derender.forecast import Calibration, fall_chances
from intuphys.towers.derender.network import BlockFinder
from intuphys.towers.derender.posterior import Posterior
from intuphys.towers.derender.reconstruction import reconstruct
from intuphys.towers.derender.stored import load_network
from intuphys.towers.nets.weights import read_weights, write_weights
from intuphys.towers.photos import Photos

# A fit is refused below this share of the support that nineteen in twenty dev photos reach.
SUPPORT_SHARE = 0.6
SHIPPED = Path(__file__).with_name("shipped.safetensors")  # weights, calibration and provenance


def calibrate(weights: Path, dev_photos: Path, dev_labels: Path, out: Path) -> None:
    torch.set_num_threads(1)
    network, _ = load_network(weights, BlockFinder)
    photos = Photos.read(dev_photos)
    found = {
        name: tower
        for name in progress(list(photos), "Fitting the dev photos")
        if (tower := reconstruct(network, photos[name], least_support=0).accepted)
    }
    fell = read_table(dev_labels, "photo_labels").set_index("id")["fell"]
    calibration = Calibration(
        *fit_outcomes([tower.posterior for tower in found.values()], fell[list(found)].to_numpy(bool)),
        least_support=SUPPORT_SHARE * float(np.percentile([t.support for t in found.values()] or [0], 5)),
    )
    with replacing(out) as partial:
        partial.write_text(json.dumps(asdict(calibration), indent=2) + "\n")


def fit_outcomes(posteriors: list[Posterior], fell: np.ndarray) -> tuple[float, float]:
    """Return the needed angle and the slack that make the outcomes likeliest."""
    from scipy.optimize import minimize  # slow to load, and no prediction needs it

    def surprise(values: np.ndarray) -> float:
        chances = np.array([each.weights @ fall_chances(each, *values) for each in posteriors])
        # The floor keeps one bad fit from deciding the result.
        return -float(np.log(0.01 + np.where(fell, chances, 1 - chances)).sum())

    best = minimize(surprise, (0.04, 0.08), method="L-BFGS-B", bounds=((-0.2, 0.3), (0.01, 0.5)))
    needed_angle, slack = best.x.round(4).tolist()
    return needed_angle, slack


def load_shipped() -> tuple[BlockFinder, Calibration]:
    network, description = load_network(SHIPPED, BlockFinder)
    return network, Calibration.of(description["calibration"])


def ship(preset: str, seed: int, weights: Path, calibration: Path, receipt: Path) -> None:
    """Replace the package's weights with a run's, and say in `receipt` where they came from."""
    state, description = read_weights(weights)
    commit = subprocess.run(
        ["git", "describe", "--always", "--dirty", "--abbrev=12"], capture_output=True, text=True, check=False
    )
    description |= {
        "calibration": json.loads(calibration.read_text()),
        "run": {"preset": preset, "seed": seed, "commit": commit.stdout.strip()},
    }
    write_weights(state, description, SHIPPED)
    receipt.write_text(json.dumps(description, indent=2) + "\n")
