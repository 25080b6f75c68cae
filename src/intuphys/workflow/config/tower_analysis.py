"""How tower predictions are scored, and users' own photos and responses."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from intuphys.workflow.config.section import Section

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")]

BUILT_IN_DATASETS = {"validation", "synthetic", "tall", "real", "real_dev", "real_test"}
BUILT_IN_STUDIES = {"lerer2016", "schulze_buschoff2025"}


class TowerAnalysis(Section):
    resamples: int = Field(ge=100, le=100_000, description="Bootstrap resamples behind each interval.")
    draws: int = Field(ge=200, description="Posterior draws per chain of the people model.")
    photo_sets: dict[Name, Path] = Field(
        description="Further test sets by name: folders of photos, each with a `labels.csv`."
    )
    responses: dict[Name, Path] = Field(
        description="Further studies by name: files written by `intuphys study towers`."
    )

    @field_validator("photo_sets", "responses")
    @classmethod
    def _keep_built_in_names(cls, named: dict[str, Path]) -> dict[str, Path]:
        if taken := sorted(named.keys() & (BUILT_IN_DATASETS | BUILT_IN_STUDIES)):
            raise ValueError(f"the name {taken[0]} is taken; choose another")
        return {name: path.expanduser() for name, path in named.items()}
