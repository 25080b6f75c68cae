"""Any timm or torchvision network, without its ImageNet classifier."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from safetensors.torch import load_file
from torch import nn

from intuphys.errors import InputError

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Trunk(nn.Module):
    """Turns RGB bytes (n, 3, size, size) into features, whose `shapes` leave out n.

    The features are one pooled vector or, with `maps`, a list of feature maps from fine to coarse.
    `imagenet` is a file of pretrained weights; without it they are random.
    """

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, name: str | None, size: int, imagenet: Path | None, *, maps: bool = False) -> None:
        super().__init__()
        # timm reads other forms of name as places to download from.
        match = re.fullmatch(r"(timm|torchvision)/(\w[\w.-]*)", name or "")
        if match is None:
            raise InputError(f"A trunk is named timm/NAME or torchvision/NAME, not {name}.")
        library, model = match.groups()
        if library == "timm":
            with _explained(f"Could not build the trunk {name} for {size} px"):
                self.body = _timm_body(model, size, imagenet, maps)
            mean, std = self.body.pretrained_cfg["mean"], self.body.pretrained_cfg["std"]
        elif maps:
            raise InputError(f"A mask model needs the feature maps of a timm trunk, not {name}.")
        else:
            with _explained(f"Could not build the trunk {name}"):
                self.body = _torchvision_body(model, imagenet)
            mean, std = IMAGENET_MEAN, IMAGENET_STD
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1))

        with _explained(f"The trunk {name} cannot take images of {size} px; set its image_size"):
            with torch.no_grad():
                features = self.eval()(torch.zeros(1, 3, size, size))
            self.shapes = [tuple(each.shape[1:]) for each in (features if maps else [features])]
        self.train()

    def forward(self, images: torch.Tensor) -> Any:
        pixels = images.to(torch.float32, memory_format=torch.channels_last)
        return self.body((pixels - self.mean) / self.std)


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    try:
        yield
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{problem} ({error}).") from error


def _timm_body(name: str, size: int, imagenet: Path | None, maps: bool) -> Any:
    options: dict[str, Any] = {"features_only": True} if maps else {"num_classes": 0}
    if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options["img_size"] = size
    if imagenet is not None:
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(imagenet)}}
    return timm.create_model(name, **options)


def _torchvision_body(name: str, imagenet: Path | None) -> nn.Module:
    # As when torchvision loads these two pretrained, but without their side classifiers.
    inception = {"aux_logits": False, "transform_input": True, "init_weights": imagenet is None}
    body = torchvision.models.get_model(name, **(inception if name in ("googlenet", "inception_v3") else {}))
    if imagenet is not None:
        state = load_file(imagenet)
        body.load_state_dict({key: state[key] for key in state if not key.lower().startswith("aux")})
    linear = [path for path, part in body.named_modules() if isinstance(part, nn.Linear)]
    if linear:  # SqueezeNet has none, and its class scores serve as features
        body.set_submodule(linear[-1], nn.Identity())
    return body
