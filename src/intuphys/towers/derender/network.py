"""The network that finds cubes roughly and their edges to a fraction of a pixel."""

import torch
from torch import nn
from torch.nn import functional

from intuphys.towers.derender.cells import IS_CUBE, IS_STACKED, MEASURES, N_CHANNELS
from intuphys.towers.derender.edges import N_KINDS
from intuphys.towers.derender.trunk import WIDTHS, Trunk, convolution

EDGE_WEIGHT = 100.0  # edges cover few pixels, and matter most


class Merge(nn.Module):
    """Bring coarse features up to the next finer stride and mix them with the trunk's."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(coarse, fine, 2, 2, bias=False)
        self.mix = convolution(fine, fine)

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.mix(self.enlarge(coarse) + fine)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, medium, coarse, coarsest = WIDTHS
        self.trunk = Trunk()
        self.merges = nn.ModuleList([Merge(coarsest, coarse), Merge(coarse, medium), Merge(medium, fine)])
        self.cell_head = nn.Sequential(convolution(coarse, coarse, 1), nn.Conv2d(coarse, N_CHANNELS, 1))
        # Each position at stride 2 draws its own four pixels.
        self.edge_head = nn.Conv2d(fine, 4 * N_KINDS, 3, padding=1)
        assert self.edge_head.bias is not None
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
        voters = batch["cells"][..., IS_CUBE] > 0
        said, true = cells[voters].float(), batch["cells"][voters]
        count = max(len(true), 1)
        measures = functional.smooth_l1_loss(said[:, MEASURES], true[:, MEASURES], beta=0.1, reduction="sum")
        return {
            "edges": EDGE_WEIGHT * cross_entropy(edges, batch["edges"]),
            "cubes": 10 * cross_entropy(cells[..., IS_CUBE], batch["cells"][..., IS_CUBE]),
            "stacked": 0.3 * cross_entropy(said[:, IS_STACKED], true[:, IS_STACKED], reduction="sum") / count,
            "measures": 0.4 * measures / count,
        }
