"""What all architectures share: their design, inputs, outputs and loss."""

import importlib
import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn
from torch.nn import functional

from intuphys.errors import InputError
from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SIZE


@dataclass(frozen=True)
class Design:
    """`architecture` names a module of `architectures`, and `trunk` is `timm/NAME` or `torchvision/NAME`."""

    architecture: str
    trunk: str | None
    image_size: int
    mask_weight: float = 1.0
    joint_weight: float = 0.0
    skips: bool = False


def as_tensor(image: NDArray[np.uint8], size: int) -> torch.Tensor:
    """Turn square RGB bytes (side, side, 3) into bytes (3, size, size), with antialiasing."""
    fits = image.shape[:2] == (size, size)
    resized = image if fits else Image.fromarray(image).resize((size, size), Image.Resampling.HAMMING)
    return torch.from_numpy(np.array(resized)).permute(2, 0, 1)


def as_batch(images: NDArray[np.uint8], size: int) -> torch.Tensor:
    """Do the same for images (n, side, side, 3)."""
    return torch.stack([as_tensor(image, size) for image in images])


MASK_SHAPE = (4, MASK_CLASSES, MASK_SIZE, MASK_SIZE)
# For each of the top three joints: the load's offset to the right and ahead, and its margin.
JOINT_SHAPE = (3, 3)
JOINT_UNIT = 0.2  # block widths, about the spread of these targets


class Outputs(NamedTuple):
    """The fall logit (n,), and optionally joints (n, *JOINT_SHAPE) and mask logits (n, *MASK_SHAPE)."""

    fall: torch.Tensor
    joints: torch.Tensor | None = None
    masks: torch.Tensor | None = None


class Network(nn.Module):
    """A subclass's `forward` turns RGB bytes (n, 3, image_size, image_size) into `Outputs`."""

    predicts_masks = False

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        outputs: Outputs = self(batch["image"])
        fell = batch["fell"]
        terms = {
            "fall": functional.binary_cross_entropy_with_logits(outputs.fall.float(), fell.float()),
            "metric_accuracy": ((outputs.fall > 0) == fell).float().mean(),
        }
        if outputs.masks is not None:
            per_pixel = functional.cross_entropy(
                outputs.masks.float().flatten(0, 1), batch["masks"].long().flatten(0, 1)
            )
            terms["masks"] = self.design.mask_weight * MASK_SHAPE[0] * per_pixel
        if outputs.joints is not None and self.design.joint_weight:
            terms["joints"] = self.design.joint_weight * joint_loss(outputs.joints, batch["joints"])
        return terms


def joint_loss(said: torch.Tensor, true: torch.Tensor) -> torch.Tensor:
    """Return the mean error over the joints that exist, which are those not NaN in `true`."""
    exists = ~true.isnan()
    errors = functional.smooth_l1_loss(said.float(), true.nan_to_num() / JOINT_UNIT, reduction="none")
    return (errors * exists).sum() / exists.sum().clamp(min=1)


class Readout(nn.Linear):
    """One linear layer from features to the fall logit and the joints. It starts undecided."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1 + JOINT_SHAPE[0] * JOINT_SHAPE[1])
        nn.init.normal_(self.weight, std=0.1 / width**0.5)
        nn.init.zeros_(self.bias)

    def outputs(self, features: torch.Tensor, masks: torch.Tensor | None = None) -> Outputs:
        values = self(features)
        return Outputs(values[:, 0], values[:, 1:].unflatten(1, JOINT_SHAPE), masks)


def expect_background(bias: torch.Tensor) -> None:
    """Start a mask layer, laid out as (time, class, ...), at about 90% background."""
    with torch.no_grad():
        bias.zero_().view(*MASK_SHAPE[:2], -1)[:, 0] = 3.6


def build_network(design: Design, imagenet: Path | None = None) -> Network:
    """Import only the design's own architecture, so that editing another reruns nothing here."""
    module = f"intuphys.towers.nets.architectures.{design.architecture}"
    if not design.architecture.isidentifier() or importlib.util.find_spec(module) is None:
        raise InputError(f"There is no architecture named {design.architecture}.")
    return importlib.import_module(module).build(design, imagenet)
