"""A hierarchical model of who gets which tower right.

    logit P(subject s is right about tower t) = ease[t] + skill[s] + sign[t] * bias[s]

`sign` is +1 for a tower that falls and -1 for one that stands. Each study has its own means and spreads,
for photos and for synthetic towers apart. No model's prediction enters, so adding a model refits nothing.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
from pytensor.tensor import TensorVariable
from scipy.special import expit

from intuphys.stats.sampler import sample_posterior
from intuphys.storage import read_table, write_table

KEPT_DRAWS = 1000
# An effect with this many responses behind it is sampled halfway between non-centred and centred.
HALF_CENTRED_AT = 10
PANEL = ["study", "source"]


def fit_people(trials: pd.DataFrame, draws: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return, for each tower, draws of the chance that a new subject is right; and the population's fit.

    `trials` has one row per response: study, source, subject, id, fell, says_fall.
    """
    panel, panels = pd.MultiIndex.from_frame(trials[PANEL]).factorize()
    tower = trials.groupby([*PANEL, "id"], sort=False).ngroup().to_numpy()
    subject = trials.groupby([*PANEL, "subject"], sort=False).ngroup().to_numpy()
    first_of_tower = np.unique(tower, return_index=True)[1]
    tower_panel, subject_panel = panel[first_of_tower], panel[np.unique(subject, return_index=True)[1]]
    sign = np.where(trials["fell"], 1.0, -1.0)

    with pm.Model() as model:
        level = pm.Normal("level", 0, 1.5, shape=len(panels))
        lean = pm.Normal("lean", 0, 1, shape=len(panels))
        ease_sd = pm.LogNormal("ease_sd", 0, 0.5, shape=len(panels))
        skill_sd = pm.LogNormal("skill_sd", -1, 0.5, shape=len(panels))
        bias_sd = pm.LogNormal("bias_sd", -1, 0.5, shape=len(panels))
        expected = level[tower_panel] + sign[first_of_tower] * lean[tower_panel]
        ease = pm.Deterministic("ease", _effects("ease", expected, ease_sd[tower_panel], tower))
        skill = skill_sd[subject_panel] * pm.Normal("skill", shape=len(subject_panel))
        bias = bias_sd[subject_panel] * pm.Normal("bias", shape=len(subject_panel))
        odds = ease[tower] + skill[subject] + sign * bias[subject]
        right = np.where(trials["says_fall"] == trials["fell"], 1.0, -1.0)
        # The Bernoulli likelihood, written out so that only the observed branch is computed.
        pm.Potential("right", -pm.math.log1pexp(-right * odds).sum())
    trace, diagnostics = sample_posterior(model, "The people model", draws=draws, seed=seed)

    def pooled(name: str) -> np.ndarray:
        return np.concatenate(trace["posterior"][name].to_numpy())

    kept = np.linspace(0, len(pooled("level")) - 1, KEPT_DRAWS).astype(int)
    spread = np.hypot(pooled("skill_sd"), pooled("bias_sd"))[kept][:, tower_panel]
    chance = _mean_over_subjects(pooled("ease")[kept], spread)
    towers = trials.iloc[first_of_tower][[*PANEL, "id"]]
    population = pd.DataFrame(list(panels), columns=PANEL).assign(
        **{name: pooled(name).mean(axis=0) for name in ("level", "lean", "ease_sd", "skill_sd", "bias_sd")},
        **diagnostics,
    )
    return towers.assign(chance=list(chance.T.round(3).astype(np.float32))), population


def write_fit(trials: Path, draws: int, seed: int, out: Path, population: Path) -> None:
    responses = read_table(trials, "tower_trials")
    # The real photos appear again under the names of their splits.
    responses = responses[responses["dataset"] != "real"]
    source = np.where(responses["dataset"] == "synthetic", "synthetic", "real")
    towers, fitted = fit_people(responses.assign(source=source), draws, seed)
    write_table(towers, out, "tower_people_posterior")
    write_table(fitted, population, "tower_people_population")


def _effects(name: str, mean: TensorVariable, sd: TensorVariable, owner: np.ndarray) -> TensorVariable:
    """Normal(mean, sd) effects, centred as far as their responses pin them down, which NUTS needs."""
    responses = np.bincount(owner)
    centring = responses / (responses + HALF_CENTRED_AT)
    raw = pm.Normal(f"{name}_raw", centring * mean, sd**centring, shape=len(responses))
    return mean + sd ** (1 - centring) * (raw - centring * mean)


def _mean_over_subjects(ease: np.ndarray, spread: np.ndarray) -> np.ndarray:
    nodes, weights = np.polynomial.hermite_e.hermegauss(15)
    return np.average([expit(ease + node * spread) for node in nodes], axis=0, weights=weights)
