"""Decide whether any theory fits a scene, which a posterior over theories cannot say."""

from typing import Literal, NamedTuple

import numpy as np

from intuphys.pucks.arena import Arena
from intuphys.pucks.inference.free_laws import QUANTITIES, FreeFit, point_of
from intuphys.pucks.inference.likelihood import LOOSE, TOLERANT, UNEXPLAINED_BY_CHANCE, Evidence, Score
from intuphys.pucks.theory import FORCE_Y, PAIRWISE, STIFFNESS, all_theories, laws_of

Fit = Literal["fits", "approximate", "untested", "none"]

MAX_NOISE = 20.0
_MAX_SURPRISE_RATE = 0.03
_SURPRISES_BY_CHANCE = 3  # a short clip can begin in a collision
_MAX_ERROR_SCALE = 1.4
# How far each coordinate of the free fit may lie from a theory: an amount, plus a share of its value.
_NEAR_AMOUNT = np.array([*[0.35] * 3, *[0.15] * 3, *[0.1] * 8, 0.25])
_NEAR_SHARE = np.array([*[0.0] * 3, *[0.25] * 11, 0.0])
_CLEARLY_LIKELIER = 10.0  # in log likelihood
_CLEARLY = 3.0  # standard deviations


class Verdict(NamedTuple):
    fit: Fit
    reason: str = ""


def why_not_pucks(positions: np.ndarray, noise: float, arena: Arena) -> str:
    """What rules out every theory at a glance, or nothing."""
    if noise > MAX_NOISE:
        return f"the positions jump by about {noise:.0f} px at random"
    reach = arena.centre - arena.lowest + 3 + 3 * noise
    outside = (np.abs(positions - arena.centre) > reach).any(axis=1).sum() / max(len(positions), 1)
    if outside > 0.05:
        size = f"{arena.width}x{arena.height}"
        return f"{outside:.0%} of the positions lie in or beyond the walls of a {size} px arena"
    return ""


def _without_forces(evidence: Evidence, laws: np.ndarray) -> float:
    """The log likelihood if pucks felt nothing, not even each other. Laws that do worse explain nothing."""
    ghosts = laws.copy()
    ghosts[PAIRWISE.start : FORCE_Y + 1] = ghosts[STIFFNESS] = 0.0
    return evidence.score(ghosts, TOLERANT).log_likelihood


def fits_as_it_is(evidence: Evidence, strict: Score) -> bool:
    """Whether the best theory leaves only noise: other values and a more forgiving filter gain nothing."""
    return (
        strict.unexplained < UNEXPLAINED_BY_CHANCE
        and strict.surprise_rate < _MAX_SURPRISE_RATE / 2
        and strict.log_likelihood > evidence.score(strict.laws, TOLERANT).log_likelihood - 3
        and strict.log_likelihood > _without_forces(evidence, strict.laws) - _CLEARLY_LIKELIER
    )


def why_not_these_laws(evidence: Evidence, tolerant: Score) -> str:
    """Why even the best real-valued laws of the usual form fail, or nothing."""
    sightings = len(tolerant.errors) / 2
    if tolerant.surprise_rate > _MAX_SURPRISE_RATE + _SURPRISES_BY_CHANCE / sightings:
        return f"{tolerant.surprise_rate:.0%} of the positions are far from where any laws would put them"
    if (
        tolerant.error_scale > _MAX_ERROR_SCALE
        or evidence.score(tolerant.laws, LOOSE).log_likelihood > tolerant.log_likelihood + _CLEARLY_LIKELIER
        or _without_forces(evidence, tolerant.laws) > tolerant.log_likelihood + _CLEARLY_LIKELIER
    ):
        return "the pucks move in ways that no force in the theory space explains"
    return ""


def strain(free: FreeFit) -> np.ndarray:
    """(theories, 15): by how many standard deviations each theory is not even near the free fit."""
    mean, covariance = free.gaussian()
    theories = point_of(laws_of(all_theories()), free.powers)
    beyond = np.abs(mean - theories) - _NEAR_AMOUNT - _NEAR_SHARE * np.abs(theories)
    return beyond.clip(0) / np.sqrt(np.diag(covariance))


def why_not_any_theory(strains: np.ndarray) -> str:
    """Which real-valued laws are clearly far from those of the nearest theory, or nothing."""
    nearest = strains[np.square(strains).sum(axis=1).argmin()]
    far = ", ".join("{} ({})".format(*QUANTITIES[law]) for law in np.flatnonzero(nearest > _CLEARLY))
    return f"none comes near the measured {far}; --continuous estimates the values" if far else ""
