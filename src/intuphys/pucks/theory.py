"""The 13 questions about a puck world, the 131,220 theories that answer them, and their laws as numbers.

A theory is an integer array of 13 answers, in the order of `QUESTIONS`. Marginals are an array
of 41 probabilities, one for each entry of `OPTIONS`. Laws are a vector of 16 real numbers.
"""

from collections.abc import Mapping
from functools import cache
from itertools import combinations_with_replacement, permutations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

PUCK_COLORS = ("red", "blue", "yellow")
PATCH_COLORS = ("brown", "green", "purple")
COLOR_PAIRS = tuple(combinations_with_replacement(range(3), 2))
PAIR_INDEX = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])

ANSWERS = {
    "mass": ("light", "medium", "heavy"),
    "friction": ("smooth", "weak", "strong"),
    "pairwise": ("repel", "none", "attract"),
    "global": ("none", "up", "down", "left", "right"),
}
ITEMS = {
    "mass": PUCK_COLORS,
    "friction": PATCH_COLORS,
    "pairwise": tuple(f"{PUCK_COLORS[a]}-{PUCK_COLORS[b]}" for a, b in COLOR_PAIRS),
    "global": ("all",),
}
PROPERTIES = tuple(ANSWERS)
UNKNOWN = -1  # in place of an answer


class Question(NamedTuple):
    property: str
    item: str


QUESTIONS = tuple(Question(name, item) for name in PROPERTIES for item in ITEMS[name])
OPTIONS = tuple((name, item, answer) for name, item in QUESTIONS for answer in ANSWERS[name])
N_ANSWERS = np.array([len(ANSWERS[question.property]) for question in QUESTIONS])
FIRST_OPTION = np.cumsum(N_ANSWERS) - N_ANSWERS
PRIOR = np.repeat(1 / N_ANSWERS, N_ANSWERS)

# Where each property sits in a theory.
MASS, FRICTION, PAIRWISE, GLOBAL = slice(0, 3), slice(3, 6), slice(6, 12), 12
SPANS = {"mass": MASS, "friction": FRICTION, "pairwise": PAIRWISE, "global": slice(12, 13)}

RANKINGS = np.array(list(permutations(range(3))), dtype=np.int8)
# The space as independent factors: mass ranking, friction ranking, six pairs, global force.
FACTOR_SIZES = (6, 6, 3, 3, 3, 3, 3, 3, 5)


N_STEPS = 400
MIN_FORCE_DISTANCE = 8.0

MASSES = np.array([0.33, 1.0, 3.0])
FRICTIONS = np.array([0.0, 5.0, 20.0])
PAIR_STRENGTH = 5e9
VALUES = {"mass": MASSES, "friction": FRICTIONS, "pairwise": PAIR_STRENGTH * np.array([-1.0, 0.0, 1.0])}
GLOBAL_STRENGTH = 1e5
DEFAULT_ELASTICITY = 0.9
DEFAULT_STIFFNESS = 5e5

# The stimuli were made with this value of pi, and rollouts are chaotic enough to show it.
_ANGLES = 3.14159265 * np.array([0.0, 1.5, 0.5, 1.0, 0.0])
GLOBAL_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
GLOBAL_DIRECTIONS[0] = 0.0

# A law vector holds masses, frictions and pair strengths (positive attracts) at MASS, FRICTION
# and PAIRWISE, like a theory, and then:
FORCE_X, FORCE_Y, ELASTICITY, STIFFNESS = 12, 13, 14, 15
N_LAWS = 16


def laws_of(
    theories: np.ndarray,
    elasticity: float = DEFAULT_ELASTICITY,
    pair_strength: float = PAIR_STRENGTH,
    global_strength: float = GLOBAL_STRENGTH,
    stiffness: float = DEFAULT_STIFFNESS,
) -> np.ndarray:
    """Law vectors (..., 16) for theories (..., 13)."""
    laws = np.empty((*theories.shape[:-1], N_LAWS))
    laws[..., MASS] = MASSES[theories[..., MASS]]
    laws[..., FRICTION] = FRICTIONS[theories[..., FRICTION]]
    laws[..., PAIRWISE] = pair_strength * (theories[..., PAIRWISE] - 1.0)
    laws[..., FORCE_X : FORCE_Y + 1] = global_strength * GLOBAL_DIRECTIONS[theories[..., GLOBAL]]
    laws[..., ELASTICITY] = elasticity
    laws[..., STIFFNESS] = stiffness
    return laws


def theory_of(laws: np.ndarray) -> np.ndarray:
    """The answers that one law vector gives, with `UNKNOWN` where its value is none of the paper's."""
    matches = [VALUES[name] == value for (name, _), value in zip(QUESTIONS[:GLOBAL], laws, strict=False)]
    matches.append((laws[FORCE_X : FORCE_Y + 1] == GLOBAL_STRENGTH * GLOBAL_DIRECTIONS).all(axis=1))
    return np.array([match.argmax() if match.any() else UNKNOWN for match in matches])


def from_factors(factors: np.ndarray) -> np.ndarray:
    """Theories (..., 13) from their independent factors (..., 9)."""
    parts = [RANKINGS[factors[..., 0]], RANKINGS[factors[..., 1]], factors[..., 2:]]
    return np.concatenate(parts, axis=-1).astype(np.int8)


@cache
def all_theories() -> np.ndarray:
    """The whole space (131220, 13), in the C order of `FACTOR_SIZES`."""
    theories = from_factors(np.indices(FACTOR_SIZES).reshape(len(FACTOR_SIZES), -1).T)
    theories.setflags(write=False)
    return theories


def sample_theories(rng: np.random.Generator, count: int) -> np.ndarray:
    return from_factors(rng.integers(FACTOR_SIZES, size=(count, len(FACTOR_SIZES))))


def present_questions(colors: np.ndarray, patch_colors: np.ndarray) -> np.ndarray:
    """Which of the 13 questions concern a colour, patch or pair that is there."""
    present = np.zeros(len(QUESTIONS), dtype=bool)
    present[MASS][colors] = True
    present[FRICTION][patch_colors] = True
    first, second = np.triu_indices(len(colors), 1)
    present[PAIRWISE][PAIR_INDEX[colors[first], colors[second]]] = True
    present[GLOBAL] = True
    return present


def distinct_theories(relevant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One theory for each class that agrees on the `relevant` questions.

    Returns the representatives and, for each of `all_theories()`, the index of its own.
    """
    classes, kept = [], []
    spans = (relevant[MASS], relevant[FRICTION])
    for answers in [RANKINGS * span for span in spans] + [
        np.arange(size)[:, None] * matters
        for size, matters in zip(FACTOR_SIZES[2:], relevant[PAIRWISE.start :], strict=True)
    ]:
        _, first, inverse = np.unique(answers, axis=0, return_index=True, return_inverse=True)
        kept.append(first)
        classes.append(inverse.ravel())
    index = np.ravel_multi_index(np.ix_(*classes), [len(first) for first in kept])
    return from_factors(np.array(list(product(*kept)))), np.ravel(index)


def marginals(weights: np.ndarray, theories: np.ndarray) -> np.ndarray:
    """The 41 marginals of weighted theories."""
    sums = [np.bincount(theories[:, q], weights, size) for q, size in enumerate(N_ANSWERS)]
    return np.concatenate(sums) / weights.sum()


def posterior_marginals(log_likelihood: np.ndarray) -> np.ndarray:
    """The 41 marginals, given the log likelihood of each of `all_theories()`."""
    # Summing over the forces, and over the rankings, leaves two small sets of theories to count.
    weights = np.exp(log_likelihood - log_likelihood.max()).reshape(len(RANKINGS) ** 2, -1)
    theories, split = all_theories().reshape(*weights.shape, -1), FIRST_OPTION[PAIRWISE.start]
    rankings, forces = (
        marginals(weights.sum(axis=1), theories[:, 0]),
        marginals(weights.sum(axis=0), theories[0]),
    )
    return np.concatenate([rankings[:split], forces[split:]])


def options_table(by_scene: Mapping[str, np.ndarray], column: str) -> pd.DataFrame:
    """`scene, property, item, answer, <column>` from 41 values for each scene."""
    table = pd.DataFrame(
        [(scene, *option) for scene in by_scene for option in OPTIONS],
        columns=["scene", "property", "item", "answer"],
    )
    table[column] = np.concatenate(list(by_scene.values()))
    return table


def marginals_table(model: str, by_scene: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """What every observer writes: `model, scene, property, item, answer, probability`."""
    table = options_table(by_scene, "probability")
    table.insert(0, "model", model)
    return table


def evidence_table(model: str, log_scores: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Marginals from 41 unnormalised scores a scene, with a `log_probability` that stays finite at 0."""
    logs = {}
    for scene, scores in log_scores.items():
        parts = [part - part.max() for part in np.split(scores, FIRST_OPTION[1:])]
        logs[scene] = np.concatenate([part - np.log(np.exp(part).sum()) for part in parts])
    table = marginals_table(model, {scene: np.exp(each) for scene, each in logs.items()})
    return table.assign(log_probability=np.concatenate(list(logs.values())))


def truth_table(by_scene: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """`scene, property, item, truth` from each scene's theory."""
    rows = [
        (scene, name, item, None if answer == UNKNOWN else ANSWERS[name][answer])
        for scene, theory in by_scene.items()
        for (name, item), answer in zip(QUESTIONS, theory, strict=True)
    ]
    return pd.DataFrame(rows, columns=["scene", "property", "item", "truth"])


def true_theory(truth: pd.DataFrame, scene: str) -> np.ndarray:
    """One scene's theory, out of a `truth_table`."""
    answers = truth[truth["scene"] == scene].set_index(["property", "item"])["truth"]
    return np.array([ANSWERS[question.property].index(answers[question]) for question in QUESTIONS])
