import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from intuphys.people.towers.hierarchy import fit_people, tower_chances


def scripted_study(name, rng, subjects, towers, level, ease_sd, bias_sd):
    """Responses drawn from the model itself, and each tower's true chance of a right answer."""
    ease, sign = rng.normal(level, ease_sd, towers), np.resize([1, -1], towers)

    def chance(count):
        return expit(ease + rng.normal(0, 0.3, (count, 1)) + sign * rng.normal(0, bias_sd, (count, 1)))

    right = rng.random((subjects, towers)) < chance(subjects)
    subject, tower = np.indices(right.shape).reshape(2, -1)
    fell = sign[tower] > 0
    trials = {"subject": subject, "id": tower, "fell": fell, "says_fall": right.ravel() == fell}
    return pd.DataFrame(trials).assign(study=name, dataset="real_dev"), chance(4000).mean(axis=0)


def test_the_fit_recovers_each_studys_known_population():
    rng = np.random.default_rng(0)
    large, truth = scripted_study("large", rng, subjects=30, towers=50, level=1.0, ease_sd=1.5, bias_sd=0.9)
    pilot, _ = scripted_study("pilot", rng, subjects=1, towers=20, level=-1.5, ease_sd=0.5, bias_sd=0.1)
    trials = pd.concat([large, pilot]).astype({"says_fall": float})
    effects, population = fit_people(trials, draws=400, seed=0)
    # What is stored has five rows for each study and two for each subject, and none for a tower.
    assert list(effects) == ["study", "source", "parameter", "draws", "subject"]
    assert len(effects) == 5 * 2 + 2 * 31
    towers = tower_chances(trials, effects, seed=0)

    fitted = population.set_index("study")
    assert fitted.loc["large", ["ease_sd", "bias_sd"]].tolist() == pytest.approx([1.5, 0.9], abs=0.35)
    assert fitted.loc["pilot", "level"] < 0 < fitted.loc["large", "level"]
    low, high = np.quantile(
        np.stack(towers.query("study == 'large'")["chance"].to_numpy()), [0.025, 0.975], axis=1
    )
    assert np.mean((low < truth) & (truth < high)) >= 0.86
    assert np.mean(high - low) < 0.3
