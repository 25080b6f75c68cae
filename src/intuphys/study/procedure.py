"""Lead participants through their plans. The store alone knows where each of them is."""

from typing import Any

import numpy as np
from pydantic import Field

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, ResponseStore
from intuphys.study.design import Answer, Design, Step

MAX_COMMENT_LENGTH = 5000


class Comments(Answer):
    comments: str = Field(max_length=MAX_COMMENT_LENGTH)


class Procedure:
    def __init__(self, design: Design, store: ResponseStore, seed: int) -> None:
        self.design = design
        self.store = store
        self._seed = seed
        self._answers: dict[str, type[Answer]] = {**design.answers, "comments": Comments}

    def enrol(self, name: str, consented: bool) -> bool:
        """Draw and store a newcomer's plan. False if the name is taken."""
        return self.store.enrol(name, consented, self.design.n_groups, self._plan)

    def state(self, participant: Participant) -> dict[str, Any]:
        """The screen that the participant should see now."""
        done = len(participant.answers)
        step = current_step(participant)
        state = {"participant": participant.name, "step": done, "n_steps": len(participant.plan)}
        if step is None:
            return {**state, "kind": participant.status}
        if step["kind"] == "comments":
            return {**state, "kind": "comments", "max_length": MAX_COMMENT_LENGTH}
        view = self.design.view(step, participant.answers[-1].answer if done else {})
        return {**state, "kind": step["kind"], "has_media": "media" in step, **view}

    def save(self, participant: Participant, index: int, fields: dict[str, Any], rt_ms: float) -> None:
        """Store the answer to the current step. One sent again, or from a stale tab, changes nothing."""
        done = len(participant.answers)
        if index < done:
            return
        step = current_step(participant)
        if step is None or index > done:
            raise InputError(f"Step {index} is not open to this participant.")
        answer = self._answers.get(step["kind"], Answer).model_validate(fields)
        if answer.excludes():
            status = "excluded"
        elif all(later["kind"] == "comments" for later in participant.plan[index + 1 :]):
            status = "finished"
        else:
            status = "started"
        self.store.save(participant.number, index, answer.model_dump(), rt_ms, status)

    def _plan(self, number: int, group: int) -> list[Step]:
        return [*self.design.plan(group, np.random.default_rng([self._seed, number])), {"kind": "comments"}]


def current_step(participant: Participant) -> Step | None:
    done = len(participant.answers)
    if participant.status == "excluded" or done == len(participant.plan):
        return None
    return participant.plan[done]
