"""Logistic regression from pixels, or other fixed inputs, to the fall and to every mask pixel."""

import math
from pathlib import Path

import torch
from torch import nn

from intuphys.towers.nets.network import Design, Network, Outputs, expect_background
from intuphys.towers.predictions.predictor import MASK_SHAPE

RANK = 128


class LogisticRegression(nn.Module):
    """The matrix from inputs to masks is factored through `RANK` dimensions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.statistics = nn.BatchNorm1d(width, affine=False, momentum=None, eps=1e-2)
        self.fall = nn.Linear(width, 1)
        self.factor = nn.Linear(width, RANK)
        self.masks = nn.Linear(RANK, math.prod(MASK_SHAPE))
        expect_background(self.masks.bias)

    def forward(self, inputs: torch.Tensor) -> Outputs:
        if self.training:
            self.statistics.train()(inputs.float())
        # Standardised by all inputs so far, and shrunk so that one learning rate suits every width.
        scaled = self.statistics.eval()(inputs.float()) / inputs.shape[1] ** 0.5
        masks = self.masks(self.factor(scaled)).unflatten(1, MASK_SHAPE)
        return Outputs(self.fall(scaled)[:, 0], masks=masks)


class PixelRegression(Network):
    predicts_masks = True

    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.regression = LogisticRegression(3 * design.image_size**2)

    def forward(self, images: torch.Tensor) -> Outputs:
        return self.regression(images.flatten(1))


build = PixelRegression
