"""Decide whether any theory fits a scene, which a posterior over theories cannot say."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from intuphys.pucks.arena import Arena
from intuphys.pucks.inference.free_laws import (
    QUANTITIES,
    FreeFit,
    fit_free_laws,
    mass_powers,
    point_of,
    refine,
)
from intuphys.pucks.inference.likelihood import (
    LOOSE,
    STRICT,
    TOLERANT,
    UNEXPLAINED_BY_CHANCE,
    UNITS,
    Evidence,
    Score,
)
from intuphys.pucks.theory import FORCE_Y, FRICTION, PAIRWISE, STIFFNESS, all_theories, laws_of
from intuphys.pucks.tracks import Floor

Fit = Literal["fits", "approximate", "untested", "none"]

UPSIDE_DOWN = "the patches fit better upside down, and y must run downwards in both"
MAX_NOISE = 20.0
_MAX_SURPRISE_RATE = 0.03
_SURPRISES_BY_CHANCE = 3  # a short clip can begin in a collision
_MAX_ERROR_SCALE = 1.4
# How far each coordinate of the free fit may lie from a theory: an amount, plus a share of its value.
_NEAR_AMOUNT = np.array([*[0.35] * 3, *[0.15] * 3, *[0.1] * 8, 0.25])
_NEAR_SHARE = np.array([*[0.0] * 3, *[0.25] * 11, 0.0])
_CLEARLY_LIKELIER = 10.0  # in log likelihood
_CLEARLY = 3.0  # standard deviations
_CLEAR_FRICTION = 5.0  # standard deviations, in the worst of some hundred windows
_WINDOWS = (20, 60, 400)  # sightings of one puck
_LEAST_FRICTION = 2.0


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


def _slows_on_bare_floor(evidence: Evidence, free: FreeFit) -> bool:
    """Whether some puck, for some time, clearly slows down where there is no patch."""
    # A patch of the smoothest colour under the whole arena changes the motion least,
    # and adds to that friction's slopes those of a friction of the bare floor.
    (score,) = free.scores
    smooth, floor = score.laws[FRICTION].argmin(), evidence.floor
    whole = Floor(np.vstack([floor.patches, (0, 0, *evidence.arena.size)]), np.append(floor.colors, smooth))
    law = FRICTION.start + smooth
    slopes = (replace(evidence, floor=whole).score(score.laws, STRICT).slopes - score.slopes)[:, law]
    # Neither other values of the laws nor a few wild errors may pass for friction.
    errors = score.errors + score.slopes @ np.linalg.solve(
        score.information + np.eye(len(UNITS)), score.gradient
    )
    errors = (errors / max(1.0, score.error_scale)).clip(-3, 3)
    pucks = np.concatenate([np.nonzero(~np.isnan(each.positions[..., 0]))[1] for each in evidence.stretches])
    terms = np.stack([-slopes * errors, slopes**2]).reshape(2, -1, 2).sum(axis=2)
    worst = 0.0
    for puck in np.unique(pucks):
        for window in _WINDOWS:
            pull, weight = (np.convolve(each, np.ones(window)) for each in terms[:, pucks == puck])
            rough = pull * UNITS[law] > _LEAST_FRICTION * weight
            worst = max(worst, (pull[rough] / np.sqrt(weight[rough])).max(initial=0))
    return worst > _CLEAR_FRICTION


def why_not_these_surfaces(evidence: Evidence, laws: np.ndarray, fit: Fit) -> str:
    """What shows that this floor is not under the tracks, or nothing. `laws` are its best theory's.

    The laws are freed first, so that a world a little off the paper's values is not blamed on its floor.
    """
    powers = mass_powers(evidence.colors)
    start = point_of(laws, powers) if fit == "fits" else fit_free_laws([evidence], laws).point
    turned = replace(evidence, floor=evidence.floor.upside_down(evidence.arena))
    own = refine([evidence], start, powers, STRICT)
    rival = refine([turned], own.point, powers, STRICT)
    if rival.log_likelihood > own.log_likelihood + _CLEARLY_LIKELIER:
        # A strict filter can gain this much by luck in a violent collision, but a tolerant one does not.
        before, after = (
            refine([scene], one.point, powers, TOLERANT) for scene, one in ((evidence, own), (turned, rival))
        )
        if after.log_likelihood > before.log_likelihood + 2 and not _slows_on_bare_floor(turned, rival):
            return UPSIDE_DOWN
    return "pucks slow down where no patch is listed" if _slows_on_bare_floor(evidence, own) else ""
