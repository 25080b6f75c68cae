"""From a picture to the towers that it may show."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from intuphys.errors import InputError
from intuphys.towers.derender.fitting import fit_tower
from intuphys.towers.derender.layout import PlacedTower, frame_of
from intuphys.towers.derender.network import CubeFinder
from intuphys.towers.derender.perception import glimpses
from intuphys.towers.derender.posterior import Posterior, posterior_of
from intuphys.towers.nets.weights import read_weights


@dataclass(frozen=True)
class Reconstruction:
    posterior: Posterior
    likeliest: PlacedTower
    support: float  # how well the network's edges back the worst block, from 0 to 1

    @property
    def n_blocks(self) -> int:
        return self.posterior.margins.shape[1] + 1


def load_network(path: Path) -> tuple[CubeFinder, dict[str, Any]]:
    """Return the trained network and the description stored with it."""
    state, description = read_weights(path)
    if description.get("architecture") != CubeFinder.STORED_AS:
        raise InputError(f"{path} does not hold a de-renderer's weights.")
    network = CubeFinder()
    network.load_state_dict(state)
    return network.eval().to(memory_format=torch.channels_last), description


def reconstruct(network: CubeFinder, image: np.ndarray, least_support: float) -> Reconstruction | None:
    """Return the first tower found whose every block has enough support, if any."""
    picture = Image.fromarray(image)
    for glimpse in glimpses(network, picture):
        crop = glimpse.crop
        centre_x, centre_y = (np.divide(picture.size, 2) - (crop.left, crop.top)) * crop.scale
        fit = fit_tower(
            glimpse.cubes, glimpse.edge_maps, frame_of(centre_x, centre_y, crop.width, crop.height)
        )
        support = float(fit.block_support().min())
        if support > least_support:
            posterior = posterior_of(fit)
            return Reconstruction(
                posterior, PlacedTower(posterior.likeliest, crop.scale, *picture.size), support
            )
    return None
