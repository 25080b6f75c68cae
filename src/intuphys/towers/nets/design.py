"""What defines a network. It is stored with the weights, which can then be loaded without any config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """`architecture` names a module of `architectures`, and `trunk` is `timm/NAME` or `torchvision/NAME`."""

    architecture: str
    trunk: str | None
    image_size: int
    mask_weight: float = 1.0
    joint_weight: float = 0.0
    skips: bool = False
