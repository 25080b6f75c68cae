"""The small convolutional encoder that the de-renderer and its direct control share."""

import torch
from torch import nn

WIDTHS = (16, 48, 80, 112)  # channels at strides 2, 4, 8 and 16
COARSEST_STRIDE = 16


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = convolution(channels, channels)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.branch(features)


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, medium, coarse, coarsest = WIDTHS
        self.stages = nn.ModuleList(
            [
                nn.Sequential(convolution(3, fine, 4, 2), convolution(fine, fine)),
                nn.Sequential(convolution(fine, medium, 3, 2), Residual(medium)),
                nn.Sequential(convolution(medium, coarse, 3, 2), Residual(coarse)),
                nn.Sequential(convolution(coarse, coarsest, 3, 2), Residual(coarsest), Residual(coarsest)),
            ]
        )

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Return the features at each stride of RGB bytes (batch, height, width, 3)."""
        features = [images.permute(0, 3, 1, 2).float().sub_(128).div_(64)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]
