"""Lead participants through their plans. The response file alone knows where each of them is."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isclose
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, ResponseStore, Step
from intuphys.study.reception import Reception

MAX_COMMENT_LENGTH = 5000


class Answer(BaseModel):
    """What a browser may send for a step. Used as it is for steps that are only read."""

    model_config = ConfigDict(extra="forbid", strict=True)

    def excludes(self) -> bool:
        """Whether this answer ends the study for the participant."""
        return False


class Comments(Answer):
    comments: str = Field(max_length=MAX_COMMENT_LENGTH)


class Media(NamedTuple):
    content: bytes
    type: str


class Study(Protocol):
    """An experiment: who sees what, and what they may answer."""

    name: str
    summary: str  # for the researcher, of what each participant gets
    n_groups: int
    answers: dict[str, type[Answer]]  # by kind of step
    settings: dict[str, Any]  # these must not change while one file collects responses
    slow_media: list[str]  # made as soon as the server starts

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        """All the steps of one participant. Those with a picture or video have a "media" key."""

    def record(self, stimulus: str) -> dict[str, Any] | None:
        """What each trial stores of its stimulus, or None if the study has no such stimulus."""

    def view(self, step: Step, participant: Participant) -> dict[str, Any]:
        """All that the browser learns of a participant's current step."""

    def media(self, name: str) -> Media:
        """The picture or video that a step names."""


class Procedure:
    def __init__(self, study: Study, reception: Reception, store: ResponseStore, seed: int) -> None:
        self.study = study
        self.reception = reception
        self.store = store
        self._seed = seed
        self._answers: dict[str, type[Answer]] = {**study.answers, "comments": Comments}

    @classmethod
    @contextmanager
    def collecting(cls, study: Study, reception: Reception, responses: Path, seed: int) -> Iterator[Self]:
        """Start a response file, or go on with one whose participants took part in this same study."""

        def check(participant: Participant) -> None:
            advice = "Use the earlier settings to go on, or name a new file with --responses."
            if dropped := reception.dropped_since(participant):
                raise InputError(f"{responses} holds responses collected with {', '.join(dropped)}. {advice}")
            for step in participant.plan:
                stimulus = step.get("id") or step.get("scene")
                if step["kind"] in ("tower", "video") and not _agrees(step, study.record(str(stimulus))):
                    raise InputError(
                        f"{responses} holds trials of another stimulus, or another outcome, "
                        f"under the id {stimulus}. {advice}"
                    )

        with ResponseStore.collecting(responses, study.name, study.settings, check) as store:
            yield cls(study, reception, store, seed)

    def enrol(self, name: str, consented: bool, link: dict[str, str]) -> bool:
        """Draw and store a newcomer's plan. False if the name is taken."""
        asked = self.reception.consent is not None
        if asked and not consented:
            raise InputError("This study needs the participant's consent.")
        return self.store.enrol(name, asked, self.study.n_groups, self._plan, self.reception.arrival(link))

    def state(self, participant: Participant) -> dict[str, Any]:
        """The screen that the participant should see now."""
        done, step = len(participant.answers), participant.current_step
        state = {"participant": participant.name, "step": done, "n_steps": len(participant.plan)}
        if step is None:
            way_back = self.reception.way_back(participant.status, participant.name)
            return {**state, "kind": participant.status, **way_back}
        if step["kind"] == "comments":
            return {**state, "kind": "comments", "max_length": MAX_COMMENT_LENGTH}
        view = self.study.view(step, participant)
        return {**state, "kind": step["kind"], "media_steps": list(open_media(participant)), **view}

    def save(
        self, participant: Participant, index: int, fields: dict[str, Any], rt_ms: float, conditions: dict
    ) -> None:
        """Store the answer to the current step. One sent again, or from a stale tab, changes nothing."""
        done, step = len(participant.answers), participant.current_step
        if index < done:
            return
        if step is None or index > done:
            raise InputError(f"Step {index} is not open to this participant.")
        answer = self._answers.get(step["kind"], Answer).model_validate(fields)
        if answer.excludes():
            status = "excluded"
        elif all(later["kind"] == "comments" for later in participant.plan[index + 1 :]):
            status = "finished"
        else:
            status = "started"
        self.store.save(participant.number, index, answer.model_dump(), rt_ms, status, conditions)

    def save_views(self, participant: Participant, index: int, views: int) -> None:
        """Keep the count of viewings of the current video, so that a reload does not reset it."""
        if index == len(participant.answers) and views > participant.views:
            self.store.save_views(participant.number, views)

    def _plan(self, number: int, group: int) -> list[Step]:
        return [*self.study.plan(group, np.random.default_rng([self._seed, number])), {"kind": "comments"}]


def open_media(participant: Participant) -> dict[int, str]:
    """By step, what a browser may load: the current picture or video, and the next that is no feedback."""
    found, done = {}, len(participant.answers)
    for index, step in enumerate(participant.plan[done:] if participant.current_step else [], done):
        if "media" in step and (index == done or step["kind"] != "feedback"):
            found[index] = step["media"]
            if index > done:
                break
    return found


def _agrees(step: Step, record: dict[str, Any] | None) -> bool:
    """Older files hold no digest, so everything that both have is compared."""
    return record is not None and all(
        step[name] == value or (name == "margin" and isclose(step[name] or 0, value or 0, abs_tol=1e-4))
        for name, value in record.items()
        if name in step
    )
