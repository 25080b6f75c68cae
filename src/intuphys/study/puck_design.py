"""The experiment of Ullman et al. (2014): rate the laws behind a few videos."""

from collections.abc import Mapping
from math import gcd
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from intuphys.errors import InputError
from intuphys.pucks.drawing import write_scene_video
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import ANSWERS, ITEMS
from intuphys.sources.download import download
from intuphys.sources.puck_answers import LATIN_SQUARE
from intuphys.sources.puck_stimuli import read_stimuli
from intuphys.study.comprehension import Comprehension, comprehension_questions
from intuphys.study.design import Answer, Step

CANT_TELL = "cant_tell"
QUESTIONS = {name: dict.fromkeys(items, (*ANSWERS[name], CANT_TELL)) for name, items in ITEMS.items()}
# Cut into fives, this sequence gives the rows of the paper's Latin square.
SEQUENCE = tuple(scene for _, row in LATIN_SQUARE for scene in row)


class Ratings(Answer):
    views: int = Field(ge=1, le=10_000)
    ratings: dict[str, dict[str, str]]

    @field_validator("ratings")
    @classmethod
    def _answer_every_question(cls, ratings: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        for name, items in QUESTIONS.items():
            for item, answers in items.items():
                if ratings.get(name, {}).get(item) not in answers:
                    raise ValueError(f"{name} of {item} needs one of {', '.join(answers)}")
        return {name: {item: ratings[name][item] for item in items} for name, items in QUESTIONS.items()}


def fetch_stimuli(folder: Path) -> tuple[dict[str, Scene], dict[str, np.ndarray]]:
    """The paper's scenes and their theories by id, downloading what `folder` does not yet hold."""
    files = [f"{scene}.ss" for scene in SEQUENCE]
    download("puck_stimuli", folder, files)
    scenes, theories = read_stimuli([folder / name for name in files])
    return {scene.id: scene for scene in scenes}, theories


class PuckDesign:
    name = "pucks"
    media_type = "video/mp4"

    def __init__(self, scenes: Mapping[str, Scene], n_videos: int) -> None:
        if not 1 <= n_videos <= len(SEQUENCE):
            raise InputError(f"A participant can see 1 to {len(SEQUENCE)} videos, not {n_videos}.")
        self._scenes = scenes
        self._n_videos = n_videos
        self.n_groups = len(SEQUENCE) // gcd(len(SEQUENCE), n_videos)
        self.answers: dict[str, type[Answer]] = {"comprehension": Comprehension, "video": Ratings}
        self.settings: dict[str, Any] = {"--videos": n_videos}

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        places = (group * self._n_videos + rng.permutation(self._n_videos)) % len(SEQUENCE)
        videos = [
            {"kind": "video", "trial": trial, "scene": SEQUENCE[place], "media": SEQUENCE[place]}
            for trial, place in enumerate(places, start=1)
        ]
        return [{"kind": "instructions"}, {"kind": "comprehension"}, *videos]

    def view(self, step: Step, previous_answer: dict[str, Any]) -> dict[str, Any]:
        if step["kind"] == "video":
            return {"trial": step["trial"], "n_trials": self._n_videos, "questions": QUESTIONS}
        if step["kind"] == "comprehension":
            return {"n_videos": self._n_videos, "questions": comprehension_questions()}
        return {"n_videos": self._n_videos}

    def media(self, name: str) -> bytes:
        with TemporaryDirectory() as folder:
            video = Path(folder) / "video.mp4"
            write_scene_video(self._scenes[name], video)
            return video.read_bytes()
