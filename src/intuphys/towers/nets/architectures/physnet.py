"""PhysNet: extra depth on the trunk's coarsest map, then upsampling and convolution in turn."""

import math
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock

from intuphys.towers.nets.network import Design, Network, Outputs, Readout, expect_background
from intuphys.towers.nets.trunks import Trunk
from intuphys.towers.predictions.predictor import MASK_SHAPE

COARSE_WIDTH = 256
COARSE_BLOCKS = 2
WIDTH_AT_SIZE = {7: 128, 14: 96, 28: 48, 56: 32}


class Upsampling(nn.Module):
    """Narrow, enlarge, add one of the trunk's maps if `skip_width` is given, and convolve."""

    def __init__(self, width_in: int, width: int, size: int, skip_width: int | None) -> None:
        super().__init__()
        self.size = size
        self.narrow = nn.Conv2d(width_in, width, 1)
        self.skip = None if skip_width is None else _convolution(skip_width, width, 1)
        self.convolve = _convolution(width, width, 3)

    def forward(self, coarser: torch.Tensor, trunk_map: torch.Tensor) -> torch.Tensor:
        features = self._resized(self.narrow(coarser))
        if self.skip is not None:
            features = features + self._resized(self.skip(trunk_map))
        return self.convolve(features)

    def _resized(self, features: torch.Tensor) -> torch.Tensor:
        if features.shape[-1] == self.size:
            return features
        return functional.interpolate(features, self.size, mode="bilinear")


class PhysNet(Network):
    predicts_masks = True

    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.trunk = Trunk(design.trunk, design.image_size, imagenet, maps=True)
        trunk_widths, trunk_sizes, _ = zip(*self.trunk.shapes, strict=True)
        blocks = [BasicBlock(COARSE_WIDTH, COARSE_WIDTH) for _ in range(COARSE_BLOCKS)]
        for block in blocks:
            nn.init.zeros_(block.bn2.weight)  # starts as the identity, passing on the pretrained features
        self.coarse = nn.Sequential(_convolution(trunk_widths[-1], COARSE_WIDTH, 1), *blocks)
        self.readout = Readout(COARSE_WIDTH)

        self.stages = nn.ModuleList()
        self.skip_sources = []
        width = COARSE_WIDTH
        for size, next_width in WIDTH_AT_SIZE.items():
            if size > trunk_sizes[-1] or size == MASK_SHAPE[-1]:
                mismatch = [abs(math.log(each / size)) for each in trunk_sizes]
                nearest = mismatch.index(min(mismatch))
                skip_width = trunk_widths[nearest] if design.skips else None
                self.stages.append(Upsampling(width, next_width, size, skip_width))
                self.skip_sources.append(nearest)
                width = next_width
        self.masks = nn.Conv2d(width, MASK_SHAPE[0] * MASK_SHAPE[1], 1)
        expect_background(self.masks.get_parameter("bias"))

    def forward(self, images: torch.Tensor) -> Outputs:
        maps = self.trunk(images)
        features = coarse = self.coarse(maps[-1])
        for stage, source in zip(self.stages, self.skip_sources, strict=True):
            features = stage(features, maps[source])
        masks = self.masks(features).unflatten(1, MASK_SHAPE[:2])
        return self.readout.outputs(coarse.mean(dim=(2, 3)), masks)


def _convolution(width_in: int, width: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width_in, width, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


build = PhysNet
