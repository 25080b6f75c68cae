"""A hierarchical model of who gets which tower right.

    logit P(subject s is right about tower t) = ease[t] + skill[s] + sign[t] * bias[s]

`sign` is +1 for a tower that falls and -1 for one that stands. Each study has its own means and spreads,
for each set of towers apart. No model's prediction enters, so adding a model refits nothing.

A tower's ease all but repeats its votes, which may be outside data. So the fit keeps nothing about any tower,
and `tower_chances` draws the eases anew from the votes.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array
from scipy.special import expit

from intuphys.stats.sampler import sample_posterior
from intuphys.storage import read_table, write_table

KEPT_DRAWS = 1000
# An effect with this many responses behind it is sampled halfway between non-centred and centred.
HALF_CENTRED_AT = 10
PANEL = ["study", "source"]
POPULATION = ("level", "lean", "ease_sd", "skill_sd", "bias_sd")
EASES = np.linspace(-10, 10, 201)
EFFECTS_KIND = "tower_subject_effects"


def fit_people(trials: pd.DataFrame, draws: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the draws of each `parameter` of a population or a subject; and the population's means.

    `trials` has one row per response: study, dataset, subject, id, fell, says_fall.
    """
    trials = _once(trials).query("says_fall != 0.5")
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
        ease = _effects("ease", expected, ease_sd[tower_panel], tower)
        skill = pm.Deterministic(
            "skill", skill_sd[subject_panel] * pm.Normal("skill_raw", shape=len(subject_panel))
        )
        bias = pm.Deterministic(
            "bias", bias_sd[subject_panel] * pm.Normal("bias_raw", shape=len(subject_panel))
        )
        odds = ease[tower] + skill[subject] + sign * bias[subject]
        right = np.where(trials["says_fall"] == trials["fell"], 1.0, -1.0)
        # The Bernoulli likelihood, written out so that only the observed branch is computed.
        pm.Potential("right", -pm.math.log1pexp(-right * odds).sum())
    trace, diagnostics = sample_posterior(model, "The people model", draws=draws, seed=seed)

    def pooled(name: str) -> np.ndarray:
        return np.concatenate(trace["posterior"][name].to_numpy())

    kept = np.linspace(0, len(pooled("level")) - 1, KEPT_DRAWS).astype(int)
    population = pd.DataFrame(list(panels), columns=PANEL)
    subjects = trials.iloc[np.unique(subject, return_index=True)[1]][[*PANEL, "subject"]]
    effects = pd.concat(
        owners.assign(parameter=name, draws=list(pooled(name)[kept].T.round(2).astype(np.float32)))
        for owners, names in ((population, POPULATION), (subjects, ("skill", "bias")))
        for name in names
    )
    return effects, population.assign(
        **{name: pooled(name).mean(axis=0) for name in POPULATION}, **diagnostics
    )


def tower_chances(trials: pd.DataFrame, effects: pd.DataFrame, seed: int) -> pd.DataFrame:
    """For each tower, draws of the `chance` that a new subject is right about it.

    Given one draw of the `effects`, a tower's ease depends on its own responses alone. It is drawn on a grid.
    """
    rng, tables = np.random.default_rng(seed), []
    for panel, rows in _once(trials).groupby(PANEL, sort=False):
        own = effects[(effects[PANEL] == list(panel)).all(axis=1)]
        drawn = {name: np.stack(part["draws"].to_numpy(), axis=1) for name, part in own.groupby("parameter")}
        tower, ids = pd.factorize(rows["id"])
        sign = np.where(rows.drop_duplicates("id")["fell"], 1, -1)
        tower, rows = tower[rows["says_fall"] != 0.5], rows[rows["says_fall"] != 0.5]
        subject = pd.Index(own.loc[own["parameter"] == "skill", "subject"]).get_indexer(rows["subject"])
        fell, n_subjects = rows["fell"].to_numpy(bool), drawn["skill"].shape[1]
        # A subject's effect takes one value for towers that stand, and another for those that fall.
        offsets = np.hstack([drawn["skill"] - drawn["bias"], drawn["skill"] + drawn["bias"]])
        answered = csr_array(
            (np.ones(len(rows)), (tower, subject + n_subjects * fell)), (len(ids), 2 * n_subjects)
        )
        right = np.bincount(tower, rows["says_fall"] == fell, len(ids))[:, None] * EASES
        expected = drawn["level"] + drawn["lean"] * sign
        ease = np.empty(expected.shape)
        for draw, (offset, mean, sd) in enumerate(zip(offsets, expected, drawn["ease_sd"], strict=True)):
            log_density = right - answered @ np.logaddexp(0, offset[:, None] + EASES)
            log_density -= ((EASES - mean[:, None]) / sd) ** 2 / 2
            below = np.exp(log_density - log_density.max(axis=1, keepdims=True)).cumsum(axis=1)
            ease[draw] = EASES[(below < rng.random((len(ids), 1)) * below[:, -1:]).sum(axis=1)]
        chance = _mean_over_subjects(ease, np.hypot(drawn["skill_sd"], drawn["bias_sd"]))
        tables.append(
            pd.DataFrame({**dict(zip(PANEL, panel, strict=True)), "id": ids, "chance": list(chance.T)})
        )
    return pd.concat(tables)


def source_of(dataset: str) -> str:
    return "real" if dataset in ("real_dev", "real_test") else dataset


def write_fit(trials: Path, draws: int, seed: int, effects: Path, population: Path) -> None:
    drawn, fitted = fit_people(read_table(trials, "tower_trials"), draws, seed)
    write_table(drawn, effects, EFFECTS_KIND)
    write_table(fitted, population, "tower_people_population")


def _once(trials: pd.DataFrame) -> pd.DataFrame:
    """Each response once: the real photos appear again under the names of their splits."""
    once = trials[trials["dataset"] != "real"]
    return once.assign(source=once["dataset"].map(source_of))


def _effects(name: str, mean: TensorVariable, sd: TensorVariable, owner: np.ndarray) -> TensorVariable:
    """Normal(mean, sd) effects, centred as far as their responses pin them down, which NUTS needs."""
    responses = np.bincount(owner)
    centring = responses / (responses + HALF_CENTRED_AT)
    raw = pm.Normal(f"{name}_raw", centring * mean, sd**centring, shape=len(responses))
    return mean + sd ** (1 - centring) * (raw - centring * mean)


def _mean_over_subjects(ease: np.ndarray, spread: np.ndarray) -> np.ndarray:
    nodes, weights = np.polynomial.hermite_e.hermegauss(15)
    return np.average([expit(ease + node * spread) for node in nodes], axis=0, weights=weights)
