"""What all architectures share: their design, inputs, outputs and loss."""

import importlib.util
import inspect
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn
from torch.nn import functional

from intuphys.errors import InputError, ModelError
from intuphys.towers.predictions.predictor import MASK_SHAPE


@dataclass(frozen=True)
class Design:
    """`architecture` is a module of `architectures` or a user's `module:function`.

    `trunk` is `timm/NAME` or `torchvision/NAME`.
    """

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


class PlainClassifier(Network):
    """Any module from images (n, 3, size, size), scaled from 0 to 1, to one fall logit for each."""

    def __init__(self, design: Design, module: nn.Module) -> None:
        super().__init__(design)
        self.module = module

    def forward(self, images: torch.Tensor) -> Outputs:
        logits = self.module(images / 255)
        if not isinstance(logits, torch.Tensor) or logits.shape not in [(len(images),), (len(images), 1)]:
            found = getattr(logits, "shape", type(logits).__name__)
            raise ModelError(f"{self.design.architecture} must give one logit for each image, not {found}.")
        return Outputs(logits.flatten())


def build_network(design: Design, imagenet: Path | None = None) -> Network:
    """Import only the design's own architecture, so that editing another reruns nothing here."""
    factory = design.architecture
    if ":" not in factory:
        module = f"intuphys.towers.nets.architectures.{factory}"
        if not factory.isidentifier() or importlib.util.find_spec(module) is None:
            raise InputError(f"There is no architecture named {factory}.")
        return resolve_name(f"{module}:build")(design, imagenet)
    offered = {"design": design, "imagenet": imagenet, "image_size": design.image_size}
    try:
        build = resolve_name(factory)
        network = build(
            **{name: offered[name] for name in inspect.signature(build).parameters.keys() & offered}
        )
    except Exception as error:
        raise ModelError(f"The architecture {factory} failed: {type(error).__name__}: {error}") from error
    if not isinstance(network, nn.Module):
        raise ModelError(f"The architecture {factory} must return a torch.nn.Module, not {network!r}.")
    return network if isinstance(network, Network) else PlainClassifier(design, network)
