"""The experiment of Ullman et al. (2014), on any puck scenes: rate the laws behind a few videos."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import gcd
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, Step
from intuphys.pucks.drawing import write_scene_video
from intuphys.pucks.scene import Scene, world_of
from intuphys.pucks.theory import ANSWERS, ITEMS, QUESTIONS
from intuphys.sources.download import download
from intuphys.sources.puck_answers import LATIN_SQUARE
from intuphys.sources.puck_stimuli import read_stimuli
from intuphys.study.procedure import Answer, Media

PAPER_VIDEOS = 5
CANT_TELL = "cant_tell"
CHOICES = {name: dict.fromkeys(items, (*ANSWERS[name], CANT_TELL)) for name, items in ITEMS.items()}
# Cut into fives, this sequence gives the rows of the paper's Latin square.
PAPER_SEQUENCE = tuple(scene for _, row in LATIN_SQUARE for scene in row)


class Check(NamedTuple):
    """A question on the instructions. The paper does not print its own, so these are ours."""

    text: str
    choices: dict[str, str]
    right: str


COMPREHENSION = {
    "same_color": Check(
        "Two red pucks are in the same video. What do you know of their masses?",
        {"differ": "They are different.", "same": "They are the same.", "unknown": "Nothing."},
        right="same",
    ),
    "patches": Check(
        "What does a rough patch do to a puck that slides over it?",
        {"slows": "It slows the puck down.", "speeds": "It speeds the puck up.", "mass": "It adds mass."},
        right="slows",
    ),
    "next_video": Check(
        "Blue pucks were heavy in one video. What will they be in the next?",
        {"heavy": "Heavy again.", "light": "Light.", "any": "They can be light, medium or heavy."},
        right="any",
    ),
    "absent": Check(
        "A video has no yellow pucks. What do you answer about the mass of yellow pucks?",
        {"medium": "Medium.", "cant_tell": "Can't tell.", "guess": "A guess."},
        right="cant_tell",
    ),
}


class Comprehension(Answer):
    choices: dict[str, str]

    @field_validator("choices")
    @classmethod
    def _answer_every_question(cls, choices: dict[str, str]) -> dict[str, str]:
        for name, check in COMPREHENSION.items():
            if choices.get(name) not in check.choices:
                raise ValueError(f"{name} needs one of {', '.join(check.choices)}")
        return {name: choices[name] for name in COMPREHENSION}

    def excludes(self) -> bool:
        return any(self.choices[name] != check.right for name, check in COMPREHENSION.items())


class Ratings(Answer):
    views: int = Field(ge=1, le=10_000)
    ratings: dict[str, dict[str, str]]

    @field_validator("ratings")
    @classmethod
    def _answer_every_question(cls, ratings: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        for name, item in QUESTIONS:
            if ratings.get(name, {}).get(item) not in CHOICES[name][item]:
                raise ValueError(f"{name} of {item} needs one of {', '.join(CHOICES[name][item])}")
        return {name: {item: ratings[name][item] for item in items} for name, items in CHOICES.items()}


def fetch_stimuli(folder: Path) -> tuple[dict[str, Scene], dict[str, np.ndarray]]:
    """The paper's scenes and their theories by id, downloading what `folder` does not yet hold."""
    files = [f"{scene}.ss" for scene in PAPER_SEQUENCE]
    download("puck_stimuli", folder, files)
    scenes, theories = read_stimuli([folder / name for name in files])
    return {scene.id: scene for scene in scenes}, theories


def true_answers(scene: Scene, theory: np.ndarray) -> dict[str, dict[str, str | None]]:
    """By property and item. Laws that match none of the answers on offer have no true answer."""
    truth: dict[str, dict[str, str | None]] = {name: {} for name in ITEMS}
    for (name, item), answer, present in zip(QUESTIONS, theory, scene.present, strict=True):
        truth[name][item] = CANT_TELL if not present else ANSWERS[name][answer] if answer >= 0 else None
    return truth


def spread_worlds(ids: Sequence[str]) -> list[str]:
    """Order scenes so that those of one world lie as far apart as they can."""
    sizes, seen = Counter(map(world_of, ids)), Counter[str]()
    places = {}
    for scene in ids:
        places[scene] = (seen[world_of(scene)] + 0.5) / sizes[world_of(scene)]
        seen[world_of(scene)] += 1
    return sorted(ids, key=places.__getitem__)


class PuckStudy:
    """Each group of participants gets the next few scenes of one sequence, so all are seen equally often."""

    name = "pucks"

    def __init__(
        self, scenes: Mapping[str, Scene], theories: Mapping[str, np.ndarray] | None, n_videos: int | None
    ) -> None:
        """Without `theories` the scenes are the paper's, whose laws stay out of a file that labs share."""
        n_videos = n_videos or min(PAPER_VIDEOS, len(scenes))
        if n_videos > len(scenes):
            raise InputError(f"--videos is {n_videos}, but there are only {len(scenes)} scenes.")
        self._scenes, self._n_videos = scenes, n_videos
        self.settings: dict[str, Any] = {"--videos": n_videos}
        self._records: dict[str, dict[str, Any]] = {
            name: {"dataset": "paper", "digest": scene.digest} for name, scene in scenes.items()
        }
        self._sequence = list(PAPER_SEQUENCE)
        if theories is not None:
            self._sequence = spread_worlds(sorted(scenes))
            self.settings["--stimuli"] = f"of {len(scenes)} generated scenes"
            for name, record in self._records.items():
                record.update(dataset="generated", truth=true_answers(scenes[name], theories[name]))
        self.n_groups = len(scenes) // gcd(len(scenes), n_videos)
        self.answers: dict[str, type[Answer]] = {"comprehension": Comprehension, "video": Ratings}
        self.slow_media = self._sequence
        self.summary = (
            f"Each person gets {n_videos} of {len(scenes)} videos. "
            f"All are seen equally often when the number of people is a multiple of {self.n_groups}."
        )

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        places = (group * self._n_videos + rng.permutation(self._n_videos)) % len(self._sequence)
        videos = [
            {"kind": "video", "trial": trial, "scene": scene, "media": scene, **self._records[scene]}
            for trial, scene in enumerate((self._sequence[place] for place in places), start=1)
        ]
        return [{"kind": "instructions"}, {"kind": "comprehension"}, *videos]

    def record(self, stimulus: str) -> dict[str, Any] | None:
        return self._records.get(stimulus)

    def view(self, step: Step, participant: Participant) -> dict[str, Any]:
        if step["kind"] == "video":
            place = {"trial": step["trial"], "n_trials": self._n_videos}
            return {**place, "questions": CHOICES, "views": participant.views}
        if step["kind"] == "comprehension":
            checks = [
                {"name": name, "text": check.text, "choices": check.choices}
                for name, check in COMPREHENSION.items()
            ]
            return {"n_videos": self._n_videos, "questions": checks}
        return {"n_videos": self._n_videos}

    def media(self, name: str) -> Media:
        with TemporaryDirectory() as folder:
            video = Path(folder) / "video.mp4"
            write_scene_video(self._scenes[name], video)
            return Media(video.read_bytes(), "video/mp4")
