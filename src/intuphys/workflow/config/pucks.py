"""The observers of the puck paper, and the analysis of people's answers."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from intuphys.workflow.config.section import Name, Section, named_paths


class Sba(Section):
    paths: int = Field(ge=600, description="Imagined paths behind the distributions of the statistics.")
    bandwidth: float = Field(
        gt=0, le=2, description="Width of the Gaussian kernels, in standard deviations of the statistic."
    )


class Gibbs(Section):
    worlds: int = Field(ge=1, le=10, description="How many of the ten worlds PyMC answers for.")
    clip_steps: int = Field(ge=1, le=400, description="Length of the clips into which a stimulus is cut.")
    precision: float = Field(ge=0.001, le=0.1, description="Standard error to which marginals are sampled.")


class SamplerCheck(Section):
    scenes: int = Field(ge=1, description="Drawn scenes on which PyMC is compared with enumeration.")
    steps: int = Field(ge=1, le=400, description="Length of those scenes.")
    noise: float = Field(gt=0, description="Deviation of the noise on their positions and velocities.")
    precision: float = Field(ge=0.001, le=0.1, description="Standard error to which marginals are sampled.")


class Pucks(Section):
    noise: float = Field(
        gt=0, description="Deviation of the observation noise that the ideal observer and PyMC assume."
    )
    ideal_steps: int = Field(ge=1, le=400, description="Steps of each stimulus that the ideal observer sees.")
    starts: Literal["uniform", "gaussian_gamma"] = Field(
        description="Starts of scenes drawn from the hierarchy: as in the stimuli, or as the paper says."
    )
    sba: Sba = Field(description="The simulation-based approximation.")
    gibbs: Gibbs = Field(description="PyMC on the stimuli.")
    sampler_check: SamplerCheck = Field(description="PyMC against enumeration, on scenes that leave doubt.")
    bounded_parameters: int = Field(
        ge=2, le=6, description="Fitted weights of the bounded observer for each property, biases included."
    )
    ordinal_draws: int = Field(
        ge=200, description="Resamples of the worlds behind the ordinal regressions' bands."
    )
    resamples: int = Field(ge=100, le=100_000, description="Resamples of the worlds behind each interval.")
    responses: Annotated[dict[Name, Path], named_paths({"ullman2014", "ullman2014_corrected"})] = Field(
        description="Further studies by name: response files or tables of trials. "
        "A study showed the paper's scenes, unless `stimuli` has its name too."
    )
    stimuli: Annotated[dict[Name, Path], named_paths({"ullman2014", "ullman2014_corrected"})] = Field(
        description="Your own scenes by name, for every observer to predict: "
        "a folder written by `intuphys pucks generate`, or a folder of such folders."
    )
