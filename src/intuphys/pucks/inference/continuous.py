"""Masses, frictions and forces as real numbers, sampled in PyMC.

The filter's errors are linearised in the laws around the best fit. That likelihood, with an
unknown size of error and the priors of `free_laws`, is what NUTS samples.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm

from intuphys.errors import RunError
from intuphys.pucks.inference.free_laws import (
    PRIOR_MEAN,
    PRIOR_SD,
    QUANTITIES,
    FreeFit,
    fit_free_laws,
    laws_at,
    refine,
)
from intuphys.pucks.inference.likelihood import STRICT, TOLERANT, Evidence, Leeway
from intuphys.pucks.inference.observer import Observation, distinct_floors
from intuphys.pucks.inference.verdict import why_not_these_laws
from intuphys.pucks.theory import DEFAULT_STIFFNESS, FRICTION
from intuphys.stats.sampler import sample_posterior

SCALE = f"The scale is fixed by holding the contact stiffness at {DEFAULT_STIFFNESS:,.0f}."
INTERVAL = 0.9
_EVER_STRICTER = (STRICT, Leeway(slack=0.01, jitter=0.001), Leeway(slack=0.003, jitter=0.0003))
# A quantity counts as measured when the scene at least halves its prior spread.
_MEASURED = 0.5
# Scenes of one world lose no more log likelihood than this, each, by sharing their laws.
_COST_OF_SHARING = 60.0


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
    return fit


def _model(fits: Sequence[FreeFit]) -> pm.Model:
    """Independent worlds side by side, so that the model compiles once, in whitened coordinates."""
    means, covariances = map(np.array, zip(*(fit.gaussian() for fit in fits), strict=True))
    # A QR decomposition keeps the sum of squared errors, whatever their number, in 16 rows.
    tables = [np.column_stack([fit.slopes, fit.errors]) for fit in fits]
    padding = np.zeros((len(QUANTITIES) + 1,) * 2)
    reduced = np.array([np.linalg.qr(np.vstack([table, padding]), mode="r") for table in tables])
    counts = np.array([len(table) for table in tables])
    with pm.Model() as model:
        whitened = pm.Flat("whitened", shape=means.shape)
        point = pm.Deterministic(
            "point", means + (np.linalg.cholesky(covariances) * whitened[:, None]).sum(axis=2)
        )
        pm.Potential("prior", pm.logp(pm.Normal.dist(PRIOR_MEAN, PRIOR_SD), point))
        size = pm.LogNormal("error_size", 0.0, 0.3, shape=len(fits))
        move = point - np.array([fit.point for fit in fits])
        errors = reduced[..., -1] + (reduced[..., :-1] * move[:, None]).sum(axis=2)
        pm.Potential("likelihood", -counts * pm.math.log(size) - (errors**2).sum(axis=1) / (2 * size**2))
    return model


def estimate(fits: Sequence[FreeFit], draws: int, seed: int) -> list[pd.DataFrame]:
    """For each fit: `property, item, estimate, low, high, measured`, and the sampler's worst checks."""
    trace, checks = sample_posterior(_model(fits), "The continuous fit", draws=draws, seed=seed)
    points = trace["posterior"]["point"].to_numpy().reshape(-1, len(fits), len(QUANTITIES))
    tables = []
    for fit, drawn in zip(fits, points.swapaxes(0, 1), strict=True):
        laws = laws_at(drawn, fit.powers)[:, : len(QUANTITIES)]
        laws[:, FRICTION] = laws[:, FRICTION].clip(0)  # so that an interval can hold a friction of exactly 0
        table = pd.DataFrame(QUANTITIES, columns=["property", "item"])
        table[["estimate", "low", "high"]] = np.quantile(
            laws, [0.5, (1 - INTERVAL) / 2, (1 + INTERVAL) / 2], axis=0
        ).T
        table["measured"] = drawn.std(axis=0) < _MEASURED * PRIOR_SD
        tables.append(
            table.assign(r_hat=checks["r_hat"], ess=checks["ess"], divergences=int(checks["divergences"]))
        )
    return tables
