"""The control: the de-renderer's trunk with a direct fall output."""

import torch
from torch import nn
from torch.nn import functional

from intuphys.towers.derender.trunk import WIDTHS, Residual, Trunk, convolution


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = WIDTHS[-1]
        self.trunk = Trunk()
        # One more stride lets a position see a whole tower. A tower falls if any part of it does.
        self.head = nn.Sequential(convolution(width, width, 3, 2), Residual(width), nn.Conv2d(width, 1, 1))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """Return the logit of a fall."""
        return self.head(self.trunk(images)[-1]).flatten(1).amax(dim=1)

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        logits, has_tower = self(batch["image"]), batch["has_tower"]
        share = has_tower / has_tower.sum().clamp(min=1)
        return {
            "fall": functional.binary_cross_entropy_with_logits(
                logits, batch["fell"], share, reduction="sum"
            ),
            "metric_accuracy": (share * ((logits > 0) == batch["fell"])).sum(),
        }
