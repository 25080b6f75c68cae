"""From a picture to the towers that it may show."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from intuphys.errors import InputError
from intuphys.towers.derender.fitting import fit_tower
from intuphys.towers.derender.layout import boxes_of, view_of
from intuphys.towers.derender.network import Network
from intuphys.towers.derender.perception import Crop, glimpses
from intuphys.towers.derender.posterior import Posterior, posterior_of
from intuphys.towers.nets.weights import read_weights
from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.camera import View


@dataclass(frozen=True)
class Reconstruction:
    posterior: Posterior
    support: float  # how well the network's edges back the worst block, from 0 to 1
    crop: Crop
    frame: View
    picture_size: tuple[int, int]

    @property
    def n_blocks(self) -> int:
        return self.posterior.margins.shape[1] + 1

    @property
    def boxes(self) -> Boxes:
        """The likeliest blocks."""
        return boxes_of(self.posterior.likeliest)

    def view(self, layout: np.ndarray, scale: float = 1) -> View:
        """Return a layout's camera for the whole picture, resized by `scale`."""
        axes, eye, focal, *_ = view_of(layout, self.frame)
        width, height = (side * scale for side in self.picture_size)
        return View(
            axes, eye, focal * scale / self.crop.scale, width / 2, height / 2, round(width), round(height)
        )


def load_network(path: Path) -> tuple[Network, dict[str, Any]]:
    """Return the trained network and the description stored with it."""
    state, description = read_weights(path)
    if description.get("architecture") != Network.__module__:
        raise InputError(f"{path} does not hold a de-renderer's weights.")
    network = Network()
    network.load_state_dict(state)
    return network.eval().to(memory_format=torch.channels_last), description  # type: ignore[call-overload]


def reconstruct(network: Network, image: np.ndarray, least_support: float) -> Reconstruction | None:
    """Return the first tower found whose every block has enough support, if any."""
    picture = Image.fromarray(image)
    for glimpse in glimpses(network, picture):
        crop = glimpse.crop
        centre_x, centre_y = (np.divide(picture.size, 2) - (crop.left, crop.top)) * crop.scale
        frame = View(np.eye(3), np.zeros(3), 1.0, float(centre_x), float(centre_y), crop.width, crop.height)
        fit = fit_tower(glimpse.cubes, glimpse.edge_maps, frame)
        support = float(fit.block_support().min())
        if support > least_support:
            return Reconstruction(posterior_of(fit), support, crop, frame, picture.size)
    return None
