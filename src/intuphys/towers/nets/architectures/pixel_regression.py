"""Logistic regression on pixels."""

from pathlib import Path

import torch

from intuphys.towers.nets.design import Design
from intuphys.towers.nets.network import Network, Outputs
from intuphys.towers.nets.regression import LogisticRegression


class PixelRegression(Network):
    predicts_masks = True

    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.regression = LogisticRegression(3 * design.image_size**2)

    def forward(self, images: torch.Tensor) -> Outputs:
        return self.regression(images.flatten(1))


build = PixelRegression
