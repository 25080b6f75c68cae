"""The experiment of Lerer, Gross and Fergus (2016): will this tower fall?"""

from io import BytesIO
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from intuphys.errors import InputError
from intuphys.study.design import Answer, Step

FRAME_GAP = 8  # pixels between the first and the final frame


class Towers(Protocol):
    """A set of stimuli."""

    ids: list[str]
    description: str  # differs whenever the stimuli do
    has_final_frames: bool

    def fell(self, tower: str) -> bool: ...

    def record(self, tower: str) -> dict[str, Any]:
        """What is stored of a tower beside each answer."""

    def frames(self, tower: str, final: bool) -> list[NDArray[np.uint8]]:
        """The first frame, followed by the last if that is wanted and there is one."""


def load_towers(stimuli: str, n_trials: int, downloads: Path) -> Towers:
    """The stimuli that `--stimuli` names. Only the kind that is used gets imported."""
    if stimuli in ("real", "real-dev"):
        from intuphys.study.real_towers import RealTowers

        return RealTowers("all" if stimuli == "real" else "dev", downloads)
    if stimuli != "synthetic" and not Path(stimuli).is_file():
        raise InputError(f"--stimuli must be synthetic, real, real-dev or a scene table, not {stimuli!r}.")
    from intuphys.study.synthetic_towers import SyntheticTowers

    # Twice the trials, so that participants see different but overlapping samples.
    return (
        SyntheticTowers.of_test_set(2 * n_trials)
        if stimuli == "synthetic"
        else SyntheticTowers(Path(stimuli))
    )


class Judgement(Answer):
    says_fall: bool


class TowerDesign:
    name = "towers"
    media_type = "image/png"
    n_groups = 1

    def __init__(self, towers: Towers, n_practice: int, n_test: int) -> None:
        if n_practice + n_test > len(towers.ids):
            raise InputError(
                f"{n_practice} practice and {n_test} test trials need {n_practice + n_test} different "
                f"towers, but there are {len(towers.ids)}. Lower --practice or --trials."
            )
        self._towers = towers
        self._counts = {"practice": n_practice, "test": n_test}
        self.answers: dict[str, type[Answer]] = {"tower": Judgement}
        self.settings: dict[str, Any] = {
            "--practice": n_practice,
            "--trials": n_test,
            "--stimuli": towers.description,
        }

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        ids = self._towers.ids
        drawn = [ids[index] for index in rng.choice(len(ids), sum(self._counts.values()), replace=False)]
        practice, test = drawn[: self._counts["practice"]], drawn[self._counts["practice"] :]
        steps: list[Step] = [{"kind": "instructions"}]
        for trial, tower in enumerate(practice, start=1):
            steps.append(self._trial("practice", trial, tower))
            steps.append({"kind": "feedback", "id": tower, "media": f"outcome/{tower}"})
        if practice:
            steps.append({"kind": "test_begins"})
        return steps + [self._trial("test", trial, tower) for trial, tower in enumerate(test, start=1)]

    def view(self, step: Step, previous_answer: dict[str, Any]) -> dict[str, Any]:
        if step["kind"] == "tower":
            return {"phase": step["phase"], "trial": step["trial"], "n_trials": self._counts[step["phase"]]}
        if step["kind"] == "feedback":
            fell = self._towers.fell(step["id"])
            return {
                "fell": fell,
                "correct": previous_answer["says_fall"] == fell,
                "final_frame": self._towers.has_final_frames,
            }
        return {"n_practice": self._counts["practice"], "n_test": self._counts["test"]}

    def media(self, name: str) -> bytes:
        """Pictures are encoded afresh, so that they carry no metadata."""
        moment, _, tower = name.partition("/")
        first, *later = self._towers.frames(tower, final=moment == "outcome")
        gap = np.full((len(first), FRAME_GAP, 3), 255, np.uint8)
        png = BytesIO()
        Image.fromarray(np.hstack([first, gap, *later]) if later else first).save(
            png, "PNG", compress_level=1
        )
        return png.getvalue()

    def _trial(self, phase: str, trial: int, tower: str) -> Step:
        where = {"phase": phase, "trial": trial, "id": tower, "media": f"start/{tower}"}
        return {"kind": "tower", **where, **self._towers.record(tower)}
