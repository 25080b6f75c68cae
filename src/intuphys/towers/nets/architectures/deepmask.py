"""DeepMask (Pinheiro et al. 2015) with one multi-class mask head per time step, and a fall output."""

import math
from pathlib import Path

import torch
from torch import nn

from intuphys.towers.nets.network import Design, Network, Outputs, Readout, expect_background
from intuphys.towers.nets.trunks import Trunk
from intuphys.towers.predictions.predictor import MASK_SHAPE

MAP_WIDTH = 128
RANK = 512


class DeepMask(Network):
    """Each pixel has its own classifier, which sees the whole feature map through a low-rank layer."""

    predicts_masks = True

    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.trunk = Trunk(design.trunk, design.image_size, imagenet, maps=True)
        width, rows, columns = self.trunk.shapes[-1]
        self.summary = nn.Sequential(
            nn.Conv2d(width, MAP_WIDTH, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(MAP_WIDTH * rows * columns, RANK),
        )
        self.masks = nn.Linear(RANK, math.prod(MASK_SHAPE))  # the four heads side by side
        expect_background(self.masks.bias)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(RANK, RANK), nn.ReLU())
        self.readout = Readout(RANK)

    def forward(self, images: torch.Tensor) -> Outputs:
        summary = self.summary(self.trunk(images)[-1])
        return self.readout.outputs(self.score(summary), self.masks(summary).unflatten(1, MASK_SHAPE))


build = DeepMask
