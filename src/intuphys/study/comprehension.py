"""Questions on the instructions of the puck study. The paper does not print its own, so these are ours."""

from typing import Any, NamedTuple

from pydantic import field_validator

from intuphys.study.design import Answer


class Question(NamedTuple):
    text: str
    choices: dict[str, str]
    right: str


QUESTIONS = {
    "same_color": Question(
        "Two red pucks are in the same video. What do you know of their masses?",
        {"differ": "They are different.", "same": "They are the same.", "unknown": "Nothing."},
        right="same",
    ),
    "patches": Question(
        "What does a rough patch do to a puck that slides over it?",
        {"slows": "It slows the puck down.", "speeds": "It speeds the puck up.", "mass": "It adds mass."},
        right="slows",
    ),
    "next_video": Question(
        "Blue pucks were heavy in one video. What will they be in the next?",
        {"heavy": "Heavy again.", "light": "Light.", "any": "They can be light, medium or heavy."},
        right="any",
    ),
    "absent": Question(
        "A video has no yellow pucks. What do you answer about the mass of yellow pucks?",
        {"medium": "Medium.", "cant_tell": "Can't tell.", "guess": "A guess."},
        right="cant_tell",
    ),
}


def comprehension_questions() -> list[dict[str, Any]]:
    """The questions as the browser gets them, without their answers."""
    return [
        {"name": name, "text": question.text, "choices": question.choices}
        for name, question in QUESTIONS.items()
    ]


class Comprehension(Answer):
    choices: dict[str, str]

    @field_validator("choices")
    @classmethod
    def _answer_every_question(cls, choices: dict[str, str]) -> dict[str, str]:
        for name, question in QUESTIONS.items():
            if choices.get(name) not in question.choices:
                raise ValueError(f"{name} needs one of {', '.join(question.choices)}")
        return {name: choices[name] for name in QUESTIONS}

    def excludes(self) -> bool:
        return any(self.choices[name] != question.right for name, question in QUESTIONS.items())
