"""Models of people that judge towers. Each turns cues from the blocks into a share of votes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import qmc

from intuphys.errors import InputError
from intuphys.people.towers.percepts import Percept, perceive
from intuphys.towers.stimuli import Towers
from intuphys.towers.world.statics import FLOOR, Structures

SIMULATIONS = 1024
# What `glance` remembers of earlier towers counts for as much as this many of the present ones.
REMEMBERED_TOWERS = 3

Parameters = Mapping[str, Any]


def falling_share(blocks: Structures, simulations: int, noise: ArrayLike, push: ArrayLike) -> np.ndarray:
    """The share (settings, 1) of misplaced copies of a tower that fall under a push from a random side."""
    shifts, directions = _disturbances(blocks.yaws.size, simulations)
    centres = blocks.centres + np.multiply.outer(noise, shifts)
    pushes = np.multiply.outer(push, directions).reshape(-1, 2)
    copies = Structures.of(centres, blocks.yaws, blocks.half_sizes, blocks.shapes, blocks.densities, pushes)
    return 1 - copies.hold().reshape(-1, simulations).mean(axis=1, keepdims=True)


@cache
def _disturbances(n_blocks: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread draws, the same for every tower, so that a tower always gets the same answer."""
    uniform = qmc.Sobol(1 + 2 * n_blocks, seed=0).random(count)
    angles, shifts = 2 * np.pi * uniform[:, 0], ndtri(uniform[:, 1:]).reshape(count, n_blocks, 2)
    return np.pad(shifts, [(0, 0), (0, 0), (0, 1)]), np.column_stack([np.cos(angles), np.sin(angles)])


def visible_cues(blocks: Structures, simulations: int, depth_seen: ArrayLike) -> np.ndarray:
    """(settings, 2): the largest offset of a block from the middle of its supports, and the spread of all."""
    places = blocks.centres[..., :2] * np.where([0, 1], np.reshape(depth_seen, (-1, 1, 1)), 1)
    _, lower, upper = blocks.supports().T
    offsets = np.zeros_like(places)
    for block in np.unique(upper[lower != FLOOR]):
        offsets[:, block] = places[:, block] - places[:, lower[upper == block]].mean(axis=1)
    return np.column_stack(
        [np.linalg.norm(offsets, axis=2).max(axis=1), np.sqrt(places.var(axis=1).sum(axis=1))]
    )


def _with_lapses(cues: Any, given: Parameters, in_context: Callable) -> Any:
    return given["false_alarms"] + (1 - given["false_alarms"] - given["misses"]) * cues[..., 0]


def _against_the_others(cues: Any, given: Parameters, in_context: Callable) -> Any:
    evidence = given["offset"] * cues[..., 0] + given["spread"] * cues[..., 1]
    return 1 / (1 + np.e ** -(given["bias"] + in_context(evidence)))


@dataclass(frozen=True)
class Family:
    """A kind of observer. Its `respond` is plain arithmetic, so that it takes NumPy's arrays and PyMC's."""

    label: str
    cues: Callable[..., np.ndarray]
    grids: Mapping[
        str, np.ndarray
    ]  # for each parameter of the cues, the values at which a fit tabulates them
    respond: Callable[[Any, Parameters, Callable], Any]
    ranges: Mapping[str, tuple[float, float]]  # of each parameter of the response

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (grid[0], grid[-1]) for name, grid in self.grids.items()} | dict(self.ranges)

    @property
    def points(self) -> dict[str, np.ndarray]:
        """Each parameter's value at every point of the grid."""
        return dict(zip(self.grids, map(np.ravel, np.meshgrid(*self.grids.values())), strict=True))


FAMILIES = {
    "ipe": Family(
        "Noisy simulation",
        falling_share,
        {"noise": np.linspace(0, 0.4, 9), "push": np.linspace(0, 0.3, 6)},
        _with_lapses,
        {"false_alarms": (0, 0.5), "misses": (0, 0.5)},
    ),
    "glance": Family(
        "Glance at offsets and spread",
        visible_cues,
        {"depth_seen": np.linspace(0, 1, 11)},
        _against_the_others,
        dict.fromkeys(("offset", "spread", "bias"), (-np.inf, np.inf)),
    ),
}
# Posterior means from all three studies, as in the published run's tower_observers.csv.
PUBLISHED = {
    "ipe": {"noise": 0.131, "push": 0.051, "false_alarms": 0.133, "misses": 0.115},
    "glance": {"depth_seen": 0.588, "offset": 3.0, "spread": 13.57, "bias": 0.079, "usual": 4.0},
}


@dataclass(frozen=True)
class Observer:
    """A model of people with its numbers set. `people.load_observer` and `people.fit_observer` make one."""

    name: str
    parameters: Mapping[str, float]
    posterior: pd.DataFrame | None = field(default=None, repr=False)
    """After a fit: each `parameter` with its `mean` and its 95% interval from `low` to `high`."""

    def predict(self, towers: Towers) -> pd.DataFrame:
        """Return `model`, `id`, `digest`, `p_fall` (the expected share who say "falls") and `blocks_seen`.

        Args:
            towers: Scenes or pictures, as a tower model takes them. `glance` judges each against the rest,
                so give it the towers of one study together.
        """
        return self.judge(perceive(towers))

    def judge(self, percepts: Sequence[Percept]) -> pd.DataFrame:
        """Like `predict`, for blocks that have been found. A picture with none gets one half."""
        family, given = FAMILIES[self.name], self.parameters
        rows = pd.DataFrame(
            [
                (self.name, each.id, each.digest, 0.5, each.blocks.yaws.size if each.blocks else 0)
                for each in percepts
            ],
            columns=["model", "id", "digest", "p_fall", "blocks_seen"],
        )
        settings = {name: given[name] for name in family.grids}
        cues = np.array(
            [family.cues(each.blocks, SIMULATIONS, **settings)[0] for each in percepts if each.blocks]
        )

        def in_context(evidence: np.ndarray) -> np.ndarray:
            others = evidence.sum() - evidence + REMEMBERED_TOWERS * given["usual"]
            return evidence - others / (len(evidence) - 1 + REMEMBERED_TOWERS)

        if len(cues):
            rows.loc[rows["blocks_seen"] > 0, "p_fall"] = family.respond(cues, given, in_context)
        return rows


def family_of(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no observer named {name}. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def load_observer(name: str = "glance", **parameters: float) -> Observer:
    """Return a model of people, as fitted to the three published studies of towers.

    Args:
        name: `ipe` for noisy simulation, or `glance` for the model that weighs visible offsets.
        parameters: Values to use in place of the fitted ones.

    >>> from intuphys import people, towers
    >>> scenes = towers.generate(6)
    >>> exact = people.load_observer("ipe", noise=0, push=0, false_alarms=0, misses=0)
    >>> exact.predict(scenes)["p_fall"].tolist() == (scenes.summary["margin"] < 0).tolist()
    True
    """
    bounds, fitted = family_of(name).bounds, PUBLISHED[name]
    for parameter, value in parameters.items():
        if parameter not in fitted:
            raise InputError(f"{name} has no parameter {parameter}. It has {', '.join(fitted)}.")
        low, high = bounds.get(parameter, (-np.inf, np.inf))
        if not low <= value <= high:
            raise InputError(f"{parameter} must lie from {low:g} to {high:g}, not at {value}.")
    return Observer(name, fitted | parameters)
