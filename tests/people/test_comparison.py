"""All participants here are simulated."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from intuphys import people
from intuphys.errors import InputError
from intuphys.pucks.theory import PRIOR, marginals_table
from intuphys.stats.intervals import correlation


def study(rng, towers=60, voters=20):
    """Trials, and each tower's true share of "falls"."""
    shares = rng.beta(2, 2, towers)
    votes = pd.DataFrame(1 * (rng.random((voters, towers)) < shares)).rename_axis("participant")
    return votes.melt(var_name="stimulus", value_name="response", ignore_index=False).reset_index(), shares


def model(p_fall):
    return pd.DataFrame({"id": range(len(p_fall)), "p_fall": p_fall})


def test_r_is_pearsons_whatever_the_order_and_form_of_the_tables(tmp_path):
    trials, shares = study(np.random.default_rng(0))
    named = model(shares).assign(id=lambda rows: "img/" + rows["id"].astype(str) + ".png")
    named[::-1].to_csv(tmp_path / "file.csv", sep=";", decimal=",")
    result = people.compare(
        trials.sample(frac=1), [model(shares**3).assign(model="cubed"), tmp_path / "file.csv"]
    )
    votes = trials.groupby("stimulus")["response"].mean()
    expected = [pearsonr(shares**3, votes)[0], pearsonr(shares, votes)[0]]
    assert result.models["model"].tolist() == ["cubed", "file"]
    assert result.models["r"].tolist() == pytest.approx(expected)
    assert result.differences.loc[0, ["stimuli", "difference"]].tolist() == pytest.approx(
        [60, -np.diff(expected)[0]]
    )
    figure = result.plot(tmp_path / "figure.png")
    assert [len(panel.collections[-1].get_offsets()) for panel in figure.axes] == [60, 60]


def test_intervals_cover_and_the_ceiling_is_what_the_true_shares_reach():
    rng = np.random.default_rng(1)
    # Beta(2, 2) has variance 0.05, and eight votes add 0.2 / 8. The blurred model is half another Beta(2, 2).
    best = np.sqrt(0.05 / 0.075)
    ceilings, covered = [], []
    for _ in range(40):
        trials, shares = study(rng, 80, 8)
        blurred = (shares + rng.beta(2, 2, 80)) / 2
        result = people.compare(trials, {"true": model(shares), "blurred": model(blurred)}, resamples=300)
        scores, gap = result.models.iloc[0], result.differences.iloc[0]
        ceilings.append(scores["ceiling"])
        covered.append(
            [scores["low"] < best < scores["high"], gap["low"] < best * (1 - 0.5**0.5) < gap["high"]]
        )
    assert np.mean(ceilings) == pytest.approx(best, abs=0.015)
    assert np.mean(covered, axis=0).min() >= 0.85


def test_a_person_who_answers_twice_counts_once():
    trials, shares = study(np.random.default_rng(2), voters=3)
    twice = pd.concat([trials, trials[trials["participant"] == 0]])
    assert people.compare(twice, model(shares)).models.equals(people.compare(trials, model(shares)).models)


def test_unknown_stimuli_are_named_and_pairs_share_their_stimuli():
    trials, shares = study(np.random.default_rng(3))
    models = {"whole": model(shares), "part": model(shares)[:58]}
    with pytest.raises(InputError, match="part has no prediction for 58, 59"):
        people.compare(trials, models)
    result = people.compare(trials, models, partial=True)
    assert result.missing.to_numpy().tolist() == [["part", "58"], ["part", "59"]]
    assert result.models["stimuli"].tolist() == [60, 58]
    assert result.differences.loc[0, "stimuli":].tolist() == [58, 0, 0, 0]


def test_a_model_run_on_other_towers_of_the_same_names_is_refused():
    trials, shares = study(np.random.default_rng(4))
    shown = trials.assign(digest="shown" + trials["stimulus"].astype(str))
    with pytest.raises(InputError, match="other stimuli than people saw"):
        people.compare(shown, model(shares).assign(digest=lambda rows: "other" + rows["id"].astype(str)))
    renamed = model(shares).assign(digest=lambda rows: "shown" + rows["id"].astype(str), id=range(60, 0, -1))
    assert people.compare(shown, renamed).models.equals(people.compare(trials, model(shares)).models)


def test_refusals_count_as_one_half_and_a_constant_model_has_no_r():
    trials, shares = study(np.random.default_rng(5))
    models = {"shy": np.where(shares > 0.7, np.nan, shares), "half": np.where(shares > 0.7, 0.5, shares)}
    result = people.compare(trials, {name: model(p) for name, p in {**models, "flat": [0.3] * 60}.items()})
    shy, half, flat = result.models.to_dict("records")
    assert (shy["r"], shy["refused"]) == (half["r"], (shares > 0.7).sum())
    assert np.isnan([flat["r"], flat["low"]]).all()
    with pytest.raises(InputError, match="outside 0 to 1"):
        people.compare(trials, model(100 * shares))


def test_puck_answers_are_compared_property_by_property():
    said = {"a": ["heavy", "heavy", "light", "cant_tell"], "b": ["light", "light", "light", "medium"]}
    mass = (
        pd.DataFrame(said)
        .rename_axis("participant")
        .melt(var_name="scene", value_name="answer", ignore_index=False)
    )
    trials = mass.reset_index().assign(property="mass", item="red")
    trials = pd.concat([trials, trials.assign(property="global", item="all", answer="up")])
    red = {"a": [0.1, 0.2, 0.7], "b": [0.5, 0.4, 0.1]}
    observer = marginals_table("mine", {scene: np.r_[chances, PRIOR[3:]] for scene, chances in red.items()})
    scores = people.compare(trials, observer).models.set_index("property")
    assert scores.loc["mass", "r"] == pytest.approx(
        pearsonr(red["a"] + red["b"], [1 / 3, 0, 2 / 3, 0.75, 0.25, 0])[0]
    )
    assert np.isnan(scores.loc["global", "r"])


def test_weighted_correlation_is_that_of_repeated_pairs():
    x, y = 1e6 + np.random.default_rng(6).random((2, 5))
    weights = np.array([[1, 3, 0, 2, 1], [0, 5, 0, 0, 0]])
    expected = [pearsonr(x.repeat(weights[0]), y.repeat(weights[0]))[0], np.nan]
    assert correlation(x, y, weights) == pytest.approx(expected, nan_ok=True)


def test_the_front_loads_no_heavy_library():
    code = "import sys; from intuphys.people import compare; print({'torch', 'pymc'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
