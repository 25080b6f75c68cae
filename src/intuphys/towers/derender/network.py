"""The network that finds blocks and their edges, and its control, which predicts the fall directly."""

import torch
from torch import nn
from torch.nn import functional

from intuphys.towers.derender.marks import (
    DOUBTS,
    FAULTS,
    IS_BLOCK,
    IS_LOADED,
    IS_STACKED,
    LOG_WIDTH,
    MEASURES,
    N_CHANNELS,
    SHAPE,
    WEIGHT,
)
from intuphys.towers.derender.strokes import N_KINDS
from intuphys.towers.nets.network import Outputs, Readout, joint_loss

WIDTHS = (16, 48, 96, 128)  # channels at strides 2, 4, 8 and 16
COARSEST_STRIDE = 16
OUTSIDE = 128  # the byte that stands beyond a picture's frame, which the network takes for zero


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, spread: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2 * spread, spread, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int, spread: int = 1) -> None:
        super().__init__()
        self.branch = convolution(channels, channels, spread=spread)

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
                nn.Sequential(
                    convolution(coarse, coarsest, 3, 2),
                    *(Residual(coarsest, spread) for spread in (1, 1, 2, 1)),
                ),
            ]
        )

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Return the features at each stride of RGB bytes (batch, height, width, 3)."""
        features = [images.permute(0, 3, 1, 2).float().sub_(OUTSIDE).div_(64)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


EDGE_WEIGHT = 100.0  # edges cover few pixels, and matter most


class Merge(nn.Module):
    """Bring coarse features up to the next finer stride and mix them with the trunk's."""

    def __init__(self, coarse: int, fine: int, depth: int) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(coarse, fine, 2, 2, bias=False)
        self.mix = convolution(fine, fine)
        self.refine = nn.Sequential(*(Residual(fine) for _ in range(depth)))

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.refine(self.mix(self.enlarge(coarse) + fine))


class BlockFinder(nn.Module):
    STORED_AS = "intuphys.towers.derender.network"

    def __init__(self) -> None:
        super().__init__()
        fine, medium, coarse, coarsest = WIDTHS
        self.trunk = Trunk()
        self.merges = nn.ModuleList(
            [Merge(coarsest, coarse, 1), Merge(coarse, medium, 1), Merge(medium, fine, 0)]
        )
        marks = nn.Conv2d(2 * coarse, N_CHANNELS, 1)
        self.cell_head = nn.Sequential(convolution(coarse, 2 * coarse, 1), marks)
        # Each position at stride 2 draws its own four pixels.
        self.edge_head = nn.Conv2d(fine, 4 * N_KINDS, 3, padding=1)
        assert self.edge_head.bias is not None and marks.bias is not None
        nn.init.constant_(marks.bias[FAULTS], -4.5)
        nn.init.constant_(self.edge_head.bias, -4.5)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return cells (see `cells`) and edge logits, channels last. Sides are multiples of 16."""
        fine, medium, coarse, coarsest = self.trunk(images)
        coarse = self.merges[0](coarsest, coarse)
        fine = self.merges[2](self.merges[1](coarse, medium), fine)
        quads = self.edge_head(fine).permute(0, 2, 3, 1).unflatten(3, (2, 2 * N_KINDS))
        edges = quads.transpose(2, 3).reshape(*images.shape[:3], N_KINDS)
        return self.cell_head(coarse).permute(0, 2, 3, 1), edges

    def cells(self, images: torch.Tensor) -> torch.Tensor:
        """Return the cells alone, which is quicker."""
        *_, coarse, coarsest = self.trunk(images)
        return self.cell_head(self.merges[0](coarsest, coarse)).permute(0, 2, 3, 1)

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        cells, edges = self(batch["image"])
        cross_entropy = functional.binary_cross_entropy_with_logits
        said, true, is_plain = cells.float(), batch["cells"], batch["is_plain"][:, None, None, None]
        flags = cross_entropy(said[..., : SHAPE.start], true[..., : SHAPE.start], reduction="none")
        shares = true[..., WEIGHT:] / true[..., WEIGHT].sum().clamp(min=1)
        plain_shares = shares * is_plain
        errors, doubts = (said[..., MEASURES] - true[..., MEASURES]).abs(), said[..., DOUBTS]
        return {
            "edges": EDGE_WEIGHT * cross_entropy(edges, batch["edges"] / 255, is_plain),
            "blocks": 10 * flags[..., IS_BLOCK].mean(),
            "faults": 15 * flags[..., FAULTS].mean(),
            "stacked": 0.4 * (plain_shares * flags[..., IS_STACKED : IS_LOADED + 1]).sum(),
            "shapes": -(plain_shares * true[..., SHAPE] * said[..., SHAPE].log_softmax(-1)).sum(),
            # Of a block in a turned or crowded picture, only the place and the size are asked.
            "measures": 0.5 * (plain_shares * errors).sum()
            + 0.2 * ((shares - plain_shares) * errors[..., : LOG_WIDTH + 1]).sum(),
            "doubts": 0.03 * (plain_shares * ((errors.detach() + 0.005) * (-doubts).exp() + doubts)).sum(),
        }


# The same help that `joint_weight` gives the other networks in `quick` and `standard`.
JOINT_WEIGHT = 2.0


class DirectControl(nn.Module):
    STORED_AS = "intuphys.towers.derender.direct"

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
