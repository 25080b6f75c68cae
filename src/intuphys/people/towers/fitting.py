"""Fit an observer's parameters to people's mean answers, in PyMC."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor.special import betaln

from intuphys.errors import InputError
from intuphys.people.comparison import mean_answers
from intuphys.people.towers.observers import Family, Observer, family_of
from intuphys.people.towers.percepts import Percept, perceive
from intuphys.people.trials import Trials, find_stimuli, listed, read_trials
from intuphys.progress import progress
from intuphys.stats.intervals import central
from intuphys.stats.sampler import sample_posterior
from intuphys.towers.stimuli import Towers
from intuphys.towers.world.statics import Structures

SIMULATIONS = 256  # at each point of the grid
WEIGHT_SD = 5
FEWEST_TOWERS = 5
MOST_VOTES_IN_A_RATING = 50


def fit_observer(name: str, trials: Trials, towers: Towers, *, draws: int = 500, seed: int = 0) -> Observer:
    """Return an observer whose parameters are their posterior means, given some trials.

    Args:
        name: `ipe` or `glance`.
        trials: What `read_trials` returns, or anything that it reads without a scale.
        towers: The scenes or pictures that were shown.
        draws: Draws in each of the four chains.
        seed: Seeds the sampler.

    >>> import numpy as np, pandas as pd
    >>> from intuphys import people, towers
    >>> scenes = towers.generate(60)
    >>> shares = people.load_observer("ipe", noise=0.1).predict(scenes)
    >>> simulated = shares.merge(pd.DataFrame({"participant": range(40)}), "cross")
    >>> simulated["response"] = np.random.default_rng(0).binomial(1, simulated["p_fall"])
    >>> people.fit_observer("ipe", simulated, scenes).posterior  # doctest: +SKIP
    """
    family_of(name)
    answers, percepts = read_trials(trials), perceive(towers)
    if "response" not in answers:
        raise InputError(f"{name} judges towers, and these trials are about pucks.")
    places = find_stimuli(
        answers, pd.DataFrame([(p.id, p.digest) for p in percepts], columns=["id", "digest"])
    )
    if (places < 0).any():
        raise InputError(
            f"People saw towers that are not among these: {listed(answers['stimulus'][places < 0])}."
        )
    means = mean_answers(answers.assign(stimulus=places)).assign(study="")
    shown = [percepts[place] for place in means["stimulus"]]
    return fit_folds(name, means, shown, {"": [""]}, draws, seed)[""]


def fit_folds(
    name: str,
    means: pd.DataFrame,
    percepts: Sequence[Percept],
    folds: Mapping[str, Sequence[str]],
    draws: int,
    seed: int,
) -> dict[str, Observer]:
    """Fit the observer once for each fold, to the studies that it lists.

    `means` has the `study` and the `mean_answers` for each percept. The folds share no parameter, and are
    sampled together only so that the model is compiled once.
    """
    family, towers = family_of(name), [each.blocks for each in percepts if each.blocks]
    if len(towers) < FEWEST_TOWERS:
        raise InputError(
            f"A fit of {name} needs {FEWEST_TOWERS} towers whose blocks it sees, not {len(towers)}."
        )
    means = means[[each.blocks is not None for each in percepts]]
    included = np.array([means["study"].isin(studies) for studies in folds.values()], float)
    members = pd.get_dummies(means["study"]).to_numpy(float)
    counts = means["n"] * means["study"].map({study: _worth(rows) for study, rows in means.groupby("study")})

    with pm.Model() as model:
        given = {key: _prior(key, *bounds, len(folds)) for key, bounds in family.bounds.items()}
        concentration = pm.LogNormal("concentration", np.log(30), 1.5, shape=(len(folds), 1))

        def in_context(evidence: pt.TensorVariable) -> pt.TensorVariable:
            pm.Deterministic("usual", (evidence * included).sum(axis=1) / included.sum(axis=1))
            return evidence - evidence @ (members / members.sum(axis=0)) @ members.T

        cues = _interpolated(family, towers, given)
        share = pt.clip(family.respond(cues, given, in_context), 1e-4, 1 - 1e-4)
        # Beta-binomial, so that a study with many voters need not be matched more closely than any model can.
        falls, stays = concentration * share, concentration * (1 - share)
        n, said = counts.to_numpy(), (counts * means["people"]).to_numpy()
        likelihood = betaln(falls + said, stays + n - said) - betaln(falls, stays)
        pm.Potential("answers", (included * likelihood).sum())
    trace, _ = sample_posterior(model, f"The fit of {name}", draws=draws, seed=seed)

    names = [*family.bounds, *(each.name for each in model.deterministics), "concentration"]
    drawn = {key: trace["posterior"][key].to_numpy().reshape(-1, len(folds)) for key in names}
    fitted = {}
    for place, fold in enumerate(folds):
        rows = [(key, values[:, place].mean(), *central(values[:, place])) for key, values in drawn.items()]
        posterior = pd.DataFrame(rows, columns=["parameter", "mean", "low", "high"])
        fitted[fold] = Observer(name, {key: float(mean) for key, mean, *_ in rows[:-1]}, posterior)
    return fitted


def _prior(name: str, low: float, high: float, folds: int) -> pt.TensorVariable:
    if np.isfinite(high - low):
        return pm.Uniform(name, low, high, shape=(folds, 1))
    return pm.Normal(name, 0, WEIGHT_SD, shape=(folds, 1))


def _interpolated(
    family: Family, towers: Sequence[Structures], given: Mapping[str, pt.TensorVariable]
) -> pt.TensorVariable:
    """The cues (folds, towers, cues) at the given parameters, from their values on the family's grid."""
    table = [family.cues(each, SIMULATIONS, **family.points) for each in progress(towers, "Tabulating cues")]
    weights = 1
    for name, values in family.points.items():
        weights *= pt.maximum(1 - abs(given[name] - values) / np.diff(family.grids[name])[0], 0)
    return pt.tensordot(weights, np.stack(table, axis=1), 1)


def _worth(means: pd.DataFrame) -> float:
    """How many votes one answer counts for. A rating varies less than a yes or no with the same mean."""
    several = means[means["n"] > 1]
    as_votes = (several["people"] * (1 - several["people"]) / (several["n"] - 1)).sum()
    observed = max(several["noise"].sum(), as_votes / MOST_VOTES_IN_A_RATING)
    return as_votes / observed if as_votes else 1.0
