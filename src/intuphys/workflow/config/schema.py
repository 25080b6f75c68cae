"""The whole config, validated on load."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from intuphys.errors import InputError
from intuphys.gpus import DeviceName
from intuphys.workflow.config.puck_inference import PuckInference
from intuphys.workflow.config.pucks import Pucks
from intuphys.workflow.config.section import Name, Section
from intuphys.workflow.config.tower_analysis import TowerAnalysis
from intuphys.workflow.config.towers import Derender, Networks, OwnModel, Scenes, refuse_taken


class Config(Section):
    preset: Name = Field(description="Names the folder under `results/`.")
    seed: int = Field(ge=0, description="Seeds training data, networks and samplers; not the test scenes.")
    real_photos: Literal["dev", "all"] = Field(
        description="Which real photos are scored. Use `dev` while developing a model."
    )
    device: DeviceName = Field(description="Where networks run. Changing it outdates no result.")
    scenes: Scenes
    networks: Networks
    derender: Derender
    models: dict[Name, OwnModel] = Field(description="Your own finished tower models, by name.")
    shapestacks: Literal["few", "dev", "all"] = Field(
        description="Which ShapeStacks pictures are fetched and scored: 20, the 400 dev, or all 1,400."
    )
    skip_outside: list[Name] = Field(description="Models that are not run on other labs' towers.")
    tower_analysis: TowerAnalysis
    pucks: Pucks
    puck_inference: PuckInference

    @field_validator("models")
    @classmethod
    def _have_free_names(cls, models: dict[str, OwnModel], info: ValidationInfo) -> dict[str, OwnModel]:
        for name in models:
            refuse_taken(name)
            if "networks" in info.data and name in info.data["networks"].models:
                raise ValueError(f"the name {name} is taken by an entry of networks.models")
        return models

    @field_validator("preset")
    @classmethod
    def _keep_out_of_shared_folder(cls, preset: str) -> str:
        if preset == "external":
            raise ValueError("results/external holds the outside data; choose another name")
        return preset


def require_utf8(file: Path | str) -> None:
    """Snakemake reads any other config file into a traceback."""
    try:
        Path(file).read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def validate_config(values: Mapping[str, Any]) -> Config:
    """Return the config, or raise an error that names every bad key."""
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problems = (
            f"  {'.'.join(map(str, problem['loc']))}: "
            + ("unknown key" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        )
        raise InputError("\n".join(["The config is not valid:", *problems])) from None
