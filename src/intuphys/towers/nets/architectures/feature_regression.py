"""Logistic regression on the last-layer features of a frozen trunk."""

from pathlib import Path

import torch

from intuphys.towers.nets.architectures.pixel_regression import LogisticRegression
from intuphys.towers.nets.network import Design, Network, Outputs
from intuphys.towers.nets.trunks import Trunk


class FeatureRegression(Network):
    predicts_masks = True

    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.trunk = Trunk(design.trunk, design.image_size, imagenet).requires_grad_(False)
        self.regression = LogisticRegression(self.trunk.shapes[0][0])

    def forward(self, images: torch.Tensor) -> Outputs:
        return self.regression(self.trunk.eval()(images))


build = FeatureRegression
