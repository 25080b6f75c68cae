"""How tower predictions are scored, and users' own photos and responses."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from intuphys.workflow.config.section import Name, Section, named_paths

BUILT_IN_DATASETS = {"validation", "synthetic", "tall", "real", "real_dev", "real_test"}
BUILT_IN_STUDIES = {"lerer2016", "schulze_buschoff2025"}
OwnFiles = Annotated[dict[Name, Path], named_paths(BUILT_IN_DATASETS | BUILT_IN_STUDIES)]


class TowerAnalysis(Section):
    resamples: int = Field(ge=100, le=100_000, description="Bootstrap resamples behind each interval.")
    draws: int = Field(ge=200, description="Posterior draws per chain of the people model.")
    photo_sets: OwnFiles = Field(
        description="Further test sets by name: folders of photos, each with a `labels.csv`."
    )
    responses: OwnFiles = Field(
        description="Further studies by name: files written by `intuphys study towers`."
    )
