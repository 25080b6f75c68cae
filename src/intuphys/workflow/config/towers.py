"""Settings of the synthetic towers and of the tower models."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

import intuphys
from intuphys.code_digest import code_digest
from intuphys.workflow.config.section import Section


class Scenes(Section):
    # Balance over height and outcome needs whole rounds of the six (or four) combinations.
    train: int = Field(gt=0, multiple_of=6, description="Training towers of 2, 3 and 4 blocks.")
    validation: int = Field(gt=0, multiple_of=6, description="Towers that choose settings.")
    test: int = Field(gt=0, multiple_of=6, description="The first so many of one fixed sequence of towers.")
    tall: int = Field(gt=0, multiple_of=4, description="Test towers of 5 and 6 blocks.")
    checked: int = Field(gt=0, description="Test towers whose label is checked by a plain 240 Hz run.")


ARCHITECTURES = Path(intuphys.__file__).parent / "towers" / "nets" / "architectures"
FIXED_MODELS = ("random", "centroid_rule", "feature_knn", "mask_t0", "class_constant", "ipe", "ceiling")


def refuse_taken(name: str) -> None:
    if name in FIXED_MODELS or name.startswith(("derender", "people")):
        raise ValueError(f"the name {name} is taken by a built-in model")


def _importable(factory: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", factory):
        raise ValueError(f"write {factory} as module:function, such as mylab.models:make")
    try:
        code_digest(factory)
    except (ImportError, SyntaxError) as error:
        raise ValueError(f"{factory} cannot be imported: {error}") from None
    return factory


def _distinct(values: list) -> list:
    return sorted(set(values))


Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w-]*$")]
TrunkName = Annotated[str, StringConstraints(pattern=r"^(timm|torchvision)/\w[\w.-]*$")]


class Training(Section):
    steps: int = Field(ge=1, description="Optimiser steps.")
    batch_size: int = Field(ge=2, description="Images per step.")
    learning_rates: Annotated[list[Annotated[float, Field(gt=0)]], AfterValidator(_distinct)] = Field(
        min_length=1, description="Peak rates. Each is a job, and the lowest final validation loss wins."
    )
    optimizer: Literal["adamw", "muon", "sgd"] = Field(
        description="Muon suits batches of 64 or more. SGD has momentum 0.9."
    )
    weight_decay: float = Field(ge=0, description="Applies to matrices and kernels, not to biases or norms.")
    warmup_fraction: float = Field(ge=0, lt=1, description="Share of the steps before the cosine decay.")
    max_gradient_norm: float | None = Field(
        gt=0, description="Gradients are clipped to this; null for never."
    )
    curve_points: int = Field(ge=1, description="How often the learning curve is measured.")


class NetworkSettings(Training):
    architecture: str = Field(
        description="A module of `intuphys.towers.nets.architectures`, or your own `module:function`."
    )
    trunk: TrunkName | None = Field(description="`timm/NAME` or `torchvision/NAME`; null if none is used.")
    pretrained: bool = Field(description="Start the trunk from its ImageNet weights.")
    image_size: int = Field(ge=16, le=512, description="The network sees images resized to this many pixels.")
    heights: Annotated[list[Literal[2, 3, 4]], AfterValidator(_distinct)] = Field(
        min_length=1, description="Numbers of blocks to train and validate on."
    )
    mask_weight: float = Field(ge=0, description="Weight of the four masks' summed loss, beside the fall's.")
    joint_weight: float = Field(ge=0, description="Weight of regressing the joints' offsets; 0 in the paper.")
    skips: bool = Field(
        description="PhysNet's upsampling also sees the trunk's finer maps; not in the paper."
    )
    validation_towers: int = Field(ge=1, description="At most this many towers are used to validate.")
    eight_bit: bool = Field(description="Round the chosen weights to 8 bits, and predict with those.")

    @field_validator("architecture")
    @classmethod
    def _exists(cls, architecture: str) -> str:
        if ":" in architecture:
            return _importable(architecture)
        known = sorted(path.stem for path in ARCHITECTURES.glob("[a-z]*.py"))
        if architecture not in known:
            raise ValueError(f"choose one of {', '.join(known)}, or name your own as module:function")
        return architecture


class NetworkEntry(NetworkSettings):
    like: Name | None = Field(description="An earlier model, which supplies what this entry leaves out.")

    @model_validator(mode="after")
    def _has_trunk(self) -> "NetworkEntry":
        if self.trunk is None and self.architecture in (
            "classifier",
            "physnet",
            "deepmask",
            "feature_regression",
        ):
            raise ValueError(f"{self.architecture} needs a trunk")
        return self


class Pin(Section):
    revision: str = Field(pattern=r"^[0-9a-f]{40}$", description="A commit of the Hugging Face repository.")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$", description="The checksum of its `model.safetensors`.")


class Neighbours(Section):
    trunk: TrunkName = Field(description="The pretrained network whose features are compared.")
    image_size: int = Field(ge=16, le=512, description="It sees images resized to this many pixels.")
    towers: int = Field(ge=10, description="At most this many training towers are searched.")


class Networks(Section):
    threads: int = Field(ge=1, description="Cores per training job. On a CPU, rounding depends on it.")
    shared: NetworkSettings = Field(description="Supplies what an entry of `models` leaves out.")
    models: dict[Name, NetworkEntry] = Field(
        description="Trained models by name. Null drops one, and those like it."
    )
    pins: dict[TrunkName, Pin] = Field(description="The exact ImageNet weights of timm trunks.")
    feature_knn: Neighbours | None = Field(description="The nearest-neighbour baseline; null drops it.")
    baseline_towers: int = Field(ge=10, description="Towers that fit the centroid rule and class shares.")
    occlusion_maps: int = Field(ge=1, le=6, description="Test towers, and dev photos, that get a map.")

    @field_validator("models", mode="before")
    @classmethod
    def _complete_entries(cls, entries: Any, info: ValidationInfo) -> Any:
        if "shared" not in info.data:
            return {}  # its own error is reported
        if not isinstance(entries, dict):
            return entries
        complete: dict[str, Any] = {}
        dropped: set[str] = set()
        for name, entry in entries.items():
            like = entry.get("like") if isinstance(entry, dict) else None
            refuse_taken(str(name))
            if entry is None or like in list(dropped):
                dropped.add(name)
            elif not isinstance(entry, dict):
                raise ValueError(f"{name} must hold settings, such as {{trunk: timm/resnet18.a1_in1k}}")
            elif like is None:
                complete[name] = {**info.data["shared"].model_dump(), "like": None, **entry}
            elif like in list(complete):
                complete[name] = {**complete[like], **entry}
            else:
                raise ValueError(f"{name} is like {like}, which is not an earlier model")
        return complete


UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class OwnModel(Section):
    factory: Annotated[str, AfterValidator(_importable)] | None = Field(
        None, description="`module:function`, which returns a function from pictures to chances of a fall."
    )
    settings: dict[str, JsonValue] = Field({}, description="Keyword arguments of the factory.")
    files: dict[str, UserPath] = Field({}, description="More of them: files whose change reruns the model.")
    predictions: UserPath | None = Field(None, description="In place of a factory, a CSV of predictions.")
    label: str | None = Field(None, description="What tables and figures call the model.")
    mem_mb: int = Field(4000, gt=0, description="The memory to ask a cluster for.")

    @model_validator(mode="after")
    def _has_one_source(self) -> "OwnModel":
        if (self.factory is None) == (self.predictions is None):
            raise ValueError("name either a factory or a file of predictions")
        if self.predictions and (self.settings or self.files):
            raise ValueError("settings and files belong to a factory")
        return self


class Derender(Section):
    steps: int = Field(gt=0, description="Training steps of the network and of the direct control.")
    batch_size: int = Field(gt=1, description="Pictures per step.")
    learning_rate: float = Field(gt=0, description="Muon's peak rate.")
    direct_learning_rate: float = Field(
        gt=0, description="The same for the direct control, which needs less."
    )
    threads: int = Field(gt=0, description="Cores per training job. A GPU needs many to draw its pictures.")
    held_out_heights: list[list[Literal[2, 3, 4]]] = Field(
        description="One more variant is trained on each of these lists of heights, such as [2, 3]."
    )
    held_out_steps: int = Field(gt=0, description="Training steps of each of those variants.")
    rollouts: int = Field(gt=0, description="Simulated falls behind each predicted mask.")
