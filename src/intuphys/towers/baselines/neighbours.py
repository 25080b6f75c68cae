"""Vote among the training towers whose pretrained features are nearest."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Subset

from intuphys.progress import progress
from intuphys.towers.nets.dataset import TowerDataset
from intuphys.towers.nets.hardware import best_device, without_tf32
from intuphys.towers.nets.network import as_batch
from intuphys.towers.nets.trunks import Trunk
from intuphys.towers.predictions.predictor import BATCH_SIZE, Predictor

NEIGHBOURS = 10
TIE_BREAK = 1e-3


def vote(queries: torch.Tensor, features: torch.Tensor, fell: torch.Tensor) -> torch.Tensor:
    """Return the share of Euclidean neighbours that fell. The nearest one settles a tie."""
    nearest = torch.cdist(queries, features).topk(min(NEIGHBOURS, len(features)), largest=False).indices
    votes = fell[nearest].float()
    return (1 - TIE_BREAK) * votes.mean(dim=1) + TIE_BREAK * votes[:, 0]


@torch.inference_mode()
@without_tf32()
def neighbours(trunk: str, imagenet: Path, image_size: int, towers: int, train_scenes: Path) -> Predictor:
    device = best_device()
    describe = Trunk(trunk, image_size, imagenet).eval()
    describe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    training = TowerDataset(train_scenes, image_size, mask_size=None)
    batches = DataLoader(Subset(training, range(min(towers, len(training)))), BATCH_SIZE)
    described = [
        (describe(batch["image"].to(device)), batch["fell"].to(device))
        for batch in progress(batches, "Features of training towers, batches")
    ]
    features, fell = (torch.cat(column) for column in zip(*described, strict=True))

    @torch.inference_mode()
    @without_tf32()
    def predictor(images: NDArray[np.uint8]) -> np.ndarray:
        return vote(describe(as_batch(images, image_size).to(device)), features, fell).cpu().numpy()

    return predictor
