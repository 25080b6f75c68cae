"""How tower predictions are scored, and users' own photos, stimuli and responses."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from intuphys.workflow.config.section import Name, Section, named_paths

SHOWN_DATASETS = ("real", "synthetic", "tall", "validation")
BUILT_IN_DATASETS = {*SHOWN_DATASETS, "real_dev", "real_test", "unmatched"}
BUILT_IN_STUDIES = {"lerer2016", "schulze_buschoff2025", "doyle"}
OwnFiles = Annotated[dict[Name, Path], named_paths(BUILT_IN_DATASETS | BUILT_IN_STUDIES)]


class TowerStudy(Section):
    """A bare path stands for `trials`."""

    trials: Path = Field(description="A response file, or a table of participant, stimulus and response.")
    stimuli: Name | None = Field(None, description="The name of the set that it showed. A table needs this.")
    scale: tuple[float | str, float | str] | None = Field(
        None, description='The response that means "stays", then the one that means "falls".'
    )

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"trials": given} if isinstance(given, str | Path) else given

    @field_validator("trials")
    @classmethod
    def _from_home(cls, path: Path) -> Path:
        return path.expanduser()

    @field_validator("scale", mode="before")
    @classmethod
    def _keep_words(cls, scale: Any) -> Any:
        # YAML reads an unquoted yes or no as a Boolean.
        if isinstance(scale, list | tuple) and any(isinstance(end, bool) for end in scale):
            raise ValueError('put words in quotes, as in ["yes", "no"]')
        return scale


class TowerAnalysis(Section):
    resamples: int = Field(ge=100, le=100_000, description="Bootstrap resamples behind each interval.")
    draws: int = Field(ge=200, description="Posterior draws per chain of the model of people's accuracy.")
    observers: list[Literal["ipe", "glance"]] = Field(
        min_length=1, description="The models of people that are fitted to the published votes."
    )
    observer_draws: int = Field(ge=200, description="Posterior draws per chain of each observer.")
    photo_sets: OwnFiles = Field(
        description="Further test sets by name: folders of photos, each with a `labels.csv`."
    )
    stimuli: OwnFiles = Field(
        description="Stimuli of your own studies by name: scene tables, or folders of pictures."
    )
    responses: dict[Name, TowerStudy] = Field(description="Further studies by name.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        taken = self.responses.keys() & BUILT_IN_STUDIES | self.stimuli.keys() & self.photo_sets.keys()
        if taken:
            raise ValueError(f"the name {min(taken)} is taken; choose another")
        sets = [*self.stimuli, *self.photo_sets, *SHOWN_DATASETS]
        for name, study in self.responses.items():
            if study.stimuli not in (None, *sets):
                raise ValueError(f"responses.{name}.stimuli must be one of {', '.join(sets)}")
        return self
