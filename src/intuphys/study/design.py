"""What the server needs to know of an experiment."""

from typing import Any, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict

# One screen of a participant's plan. "kind" picks the screen; the rest stays on the server.
Step = dict[str, Any]


class Answer(BaseModel):
    """What a browser may send for a step. Used as it is for steps that are only read."""

    model_config = ConfigDict(extra="forbid", strict=True)

    def excludes(self) -> bool:
        """Whether this answer ends the study for the participant."""
        return False


class Design(Protocol):
    """An experiment: who sees what, and what they may answer."""

    name: str
    media_type: str
    n_groups: int
    answers: dict[str, type[Answer]]  # by kind of step
    settings: dict[str, Any]  # these must not change while one file collects responses

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        """All the steps of one participant. Those with a picture or video have a "media" key."""

    def view(self, step: Step, previous_answer: dict[str, Any]) -> dict[str, Any]:
        """All that the browser learns of a step."""

    def media(self, name: str) -> bytes:
        """The picture or video that a step names."""
