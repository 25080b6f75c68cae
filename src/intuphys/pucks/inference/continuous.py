"""Masses, frictions and forces as real numbers, where the arena and its laws of motion are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from intuphys.errors import InputError, RunError
from intuphys.pucks.estimator import Regression, mixing, summary
from intuphys.pucks.inference.free_laws import (
    PRIOR_MEAN,
    PRIOR_SD,
    QUANTITIES,
    FreeFit,
    fit_free_laws,
    laws_at,
    refine,
)
from intuphys.pucks.inference.likelihood import STRICT, TOLERANT, Evidence, Leeway, Score
from intuphys.pucks.inference.observer import Observation, distinct_floors
from intuphys.pucks.inference.verdict import why_not_these_laws
from intuphys.pucks.measurement.results import collisions_in
from intuphys.pucks.paths import Paths
from intuphys.pucks.theory import DEFAULT_STIFFNESS, FRICTION, MASS
from intuphys.pucks.tracks import Tracks

SCALE = f"The scale is fixed by holding the contact stiffness at {DEFAULT_STIFFNESS:,.0f}."
_EVER_STRICTER = (STRICT, Leeway(slack=0.01, jitter=0.001), Leeway(slack=0.003, jitter=0.0003))
# A quantity counts as measured when the scene at least halves its prior spread.
_MEASURED = 0.5
# Scenes of one world lose no more log likelihood than this, each, by sharing their laws.
_COST_OF_SHARING = 60.0
_MAX_SURPRISE_RATE = 0.01
_LIGHTEST = 0.17  # a lighter puck's contacts last little more than a step


def _fit_one(observation: Observation) -> tuple[Evidence, FreeFit]:
    if observation.evidence is None or observation.laws is None:
        fit, reason = observation.belief.verdict
        raise RunError(
            f"{'too little to go on' if fit == 'untested' else 'no laws of the usual form fit'}: {reason}"
        )
    free = fit_free_laws([observation.evidence], observation.laws)
    on_floors = [replace(observation.evidence, floor=floor) for floor in distinct_floors(observation.tracks)]
    fits = [(scene, refine([scene], free.point, free.powers, TOLERANT)) for scene in on_floors]
    scene, best = max(fits, key=lambda pair: pair[1].log_posterior + pair[0].floor.log_prior)
    return scene.with_noise_left_by(best.scores[0].laws), best


def _why_not_these_contacts(tracks: Tracks, score: Score) -> str:
    """The masses rest on the paper's soft contacts, so check them against momentum, which assumes none."""
    if score.surprise_rate > _MAX_SURPRISE_RATE + 16 / len(score.errors):
        return f"the best laws leave {score.surprise_rate:.1%} of the positions unexplained"
    masses, count = score.laws[MASS][tracks.colors], len(tracks.positions)
    if masses.min() < _LIGHTEST:
        return "their contacts are too brief to be seen"
    names = tuple(map(str, tracks.colors))
    try:
        collisions = collisions_in(Paths(names, np.arange(count), np.arange(count), tracks.positions, names))
    except InputError:
        return ""
    telling = [one for one in collisions if one.log_ratio_sd < 0.05]
    misses = [
        abs(one.log_ratio - np.log(masses[one.one] / masses[one.other])) - 3 * one.log_ratio_sd
        for one in telling
    ]
    return "the masses that fit best do not conserve momentum" if telling and np.median(misses) > 0.1 else ""


def fit_world(observations: Sequence[Observation]) -> FreeFit:
    """The best real-valued laws for scenes of one world, under the strictest filter that they bear."""
    scenes, alone = map(list, zip(*map(_fit_one, observations), strict=True))
    fit = alone[0] if len(scenes) == 1 else fit_free_laws(scenes, alone[0].scores[0].laws)
    fit = refine(scenes, fit.point, fit.powers, TOLERANT)
    for scene, own, score in zip(scenes, alone, fit.scores, strict=True):
        loss = scene.score(own.scores[0].laws, TOLERANT).log_likelihood - score.log_likelihood
        if loss > _COST_OF_SHARING:
            raise RunError("the scenes contradict each other, so they are not from one world")
        if reason := why_not_these_laws(scene, score):
            raise RunError(f"no laws of the usual form fit: {reason}")
    for leeway in _EVER_STRICTER:
        stricter = refine(scenes, fit.point, fit.powers, leeway)
        if not stricter.log_posterior > fit.log_posterior:
            break
        fit = stricter
    for observation, score in zip(observations, fit.scores, strict=True):
        if reason := _why_not_these_contacts(observation.tracks, score):
            raise RunError(f"the pucks do not collide as the paper's do: {reason}")
    return fit


def regression_of(fit: FreeFit) -> Regression:
    """On how far the laws are from their prior means, with the filter's errors taken as linear in them."""
    slopes = fit.slopes
    values = slopes @ (fit.point - PRIOR_MEAN) - fit.errors
    return Regression(values.reshape(-1, 2), slopes.reshape(-1, 2, len(PRIOR_MEAN)), PRIOR_SD, least_size=1.0)


def estimate(fit: FreeFit, draws: int, seed: int) -> pd.DataFrame:
    """`property, item, estimate, low, high, measured`, and the sampler's worst checks."""
    chains = PRIOR_MEAN + regression_of(fit).sample(draws, seed)
    (r_hat, size), drawn = mixing(chains), chains.reshape(-1, len(QUANTITIES))
    laws = laws_at(drawn, fit.powers)[:, : len(QUANTITIES)]
    laws[:, FRICTION] = laws[:, FRICTION].clip(0)  # so that an interval can hold a friction of exactly 0
    table = pd.DataFrame(QUANTITIES, columns=["property", "item"])
    table[["estimate", "low", "high"]] = summary(laws).T
    return table.assign(
        measured=drawn.std(axis=0) < _MEASURED * PRIOR_SD, r_hat=r_hat, ess=size, divergences=0
    )
