"""How the observer that works from tracks and videos is measured."""

from typing import Annotated

from pydantic import Field

from intuphys.workflow.config.section import Section


class TrackTrials(Section):
    every: int = Field(ge=1, le=60, description="Observe every n-th of the 60 stimuli; 1 takes all.")
    noises: list[Annotated[float, Field(gt=0, le=100)]] = Field(
        description="Deviations of noise, in pixels, for the curve of accuracy against noise."
    )
    seconds: list[Annotated[float, Field(ge=0.05, le=5)]] = Field(
        description="Lengths of the clips for the curve of accuracy against seconds watched."
    )


class VideoTrials(Section):
    every: int = Field(ge=1, le=60, description="Observe the video of every n-th stimulus; 1 takes all.")
    degrade_every: int = Field(
        ge=1, le=60, description="Also observe a halved, compressed copy of every n-th of those originals."
    )


class Continuous(Section):
    reported: bool = Field(description="Whether `all` and the report include the check of the intervals.")
    worlds: int = Field(ge=1, le=2000, description="New worlds whose laws are not the paper's values.")
    draws: int = Field(ge=200, description="Draws for each of four chains.")


class PuckInference(Section):
    tracks: TrackTrials = Field(description="The stimuli as tracks.")
    videos: VideoTrials = Field(description="The stimuli as videos.")
    random_worlds: int = Field(ge=1, le=100_000, description="New worlds drawn from the theory space.")
    continuous: Continuous = Field(description="The coverage of the intervals of `--continuous`.")
