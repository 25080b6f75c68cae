"""The control: the de-renderer's trunk with a direct fall output."""

import torch
from torch import nn
from torch.nn import functional

from intuphys.towers.derender.trunk import WIDTHS, Residual, Trunk, convolution
from intuphys.towers.nets.network import Outputs, Readout, joint_loss

# The same help that `joint_weight` gives the other networks in `quick` and `standard`.
JOINT_WEIGHT = 2.0


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = WIDTHS[-1]
        self.trunk = Trunk()
        # One more stride lets a position see a whole tower.
        self.head = nn.Sequential(convolution(width, width, 3, 2), Residual(width))
        self.readout = Readout(width)

    def forward(self, images: torch.Tensor) -> Outputs:
        # The maximum, unlike the mean, is the same for a training window and a whole picture.
        return self.readout.outputs(self.head(self.trunk(images)[-1]).amax(dim=(2, 3)))

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        said, has_tower = self(batch["image"]), batch["has_tower"]
        share = has_tower / has_tower.sum().clamp(min=1)
        return {
            "fall": functional.binary_cross_entropy_with_logits(
                said.fall, batch["fell"], share, reduction="sum"
            ),
            "joints": JOINT_WEIGHT * joint_loss(said.joints, batch["joints"]),
            "metric_accuracy": (share * ((said.fall > 0) == batch["fell"])).sum(),
        }
