"""The de-renderer that comes inside the package: one file of weights, calibration and provenance."""

import json
import subprocess
from pathlib import Path

from intuphys.towers.derender.forecast import Calibration
from intuphys.towers.derender.network import CubeFinder
from intuphys.towers.derender.reconstruction import load_network
from intuphys.towers.nets.weights import read_weights, write_weights

SHIPPED = Path(__file__).with_name("shipped.safetensors")


def load_shipped() -> tuple[CubeFinder, Calibration]:
    network, description = load_network(SHIPPED)
    return network, Calibration(**description["calibration"])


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
