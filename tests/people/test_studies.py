"""From a lab's simulated trials, through the workflow's jobs, to the table of models against people."""

import numpy as np
import pandas as pd
import pytest

from intuphys import people, towers
from intuphys.errors import InputError
from intuphys.people.towers.human_fit import write_human_fit
from intuphys.people.towers.percepts import write_percepts
from intuphys.people.towers.studies import OwnStudy, join_trials, own_responses, write_trials
from intuphys.stats.intervals import Bootstrap
from intuphys.storage import write_csv, write_table
from intuphys.towers.scoring.outcomes import stack_truth

KNOWN = pd.DataFrame(
    {
        "dataset": ["synthetic"] * 2 + ["mine"],
        "id": ["a", "b", "a"],
        "digest": list("123"),
        "margin": [0.1, 0.2, 0.3],
    }
)


def located(stimuli=None, **columns):
    trials = pd.DataFrame({"participant": "ann", "response": 1.0, **columns})
    return own_responses(OwnStudy("lab", stimuli), trials, KNOWN)


def test_a_tower_is_found_by_its_digest_and_not_by_its_name(capsys):
    found = located(stimulus=["a", "b", "z"], digest=["3", "9", "2"], fell=True)
    assert found[["dataset", "id"]].to_numpy().tolist() == [
        ["mine", "a"],
        ["unmatched", "b"],
        ["synthetic", "b"],
    ]
    assert "not in any set of this run: b." in capsys.readouterr().out
    truth = stack_truth({"synthetic": KNOWN[:2].assign(fell=False)})
    assert join_trials(found, truth).set_index("dataset")["fell"].to_dict() == {
        "synthetic": False,
        "unmatched": True,
    }


def test_without_digests_the_margin_tells_towers_of_one_name_apart():
    assert located(stimulus=["b", "b"], margin=[0.2, 0.25])["dataset"].tolist() == ["synthetic", "unmatched"]


def test_a_plain_table_must_name_its_set_and_only_towers_of_that():
    with pytest.raises(InputError, match="Give the study `stimuli`, as one of synthetic, mine"):
        located(stimulus=["a"])
    with pytest.raises(InputError, match="not in mine: b"):
        located("mine", stimulus=["a", "b"])
    assert located("mine", stimulus=["img/a.png"])["dataset"].tolist() == ["mine"]


def test_each_study_meets_the_fit_that_left_it_out_and_only_models_run_on_its_towers(tmp_path):
    def stored(table, kind):
        write_table(table, tmp_path / kind, kind)
        return tmp_path / kind

    scenes, path = towers.generate(12), tmp_path / "towers.parquet"
    scenes.write(path)
    write_percepts(path, tmp_path / "percepts")
    summary = scenes.summary
    truth = stack_truth({"real": summary.assign(split="dev"), "mine": summary})
    published = summary.assign(study="lerer2016", dataset="real", subject="1", says_fall=summary["fell"])
    shares = people.load_observer("ipe", noise=0.3).predict(scenes)
    shares.assign(subject="ann", rating=100 * shares["p_fall"]).drop(columns="digest").to_csv(
        tmp_path / "lab.csv"
    )
    responses, trials = tmp_path / "responses", tmp_path / "trials"
    inputs = [stored(published, "tower_responses")], [stored(truth, "tower_truth")]
    write_trials(
        *inputs,
        [OwnStudy("lab", "mine", (0, 100))],
        [tmp_path / "lab.csv"],
        ["mine"],
        [path],
        responses,
        trials,
    )

    exact = {"noise": 0, "push": 0, "false_alarms": 0, "misses": 0}
    folds = {"lerer2016": exact, "none": people.load_observer("ipe", noise=0.3).parameters}
    fits = [(fold, "ipe", *item) for fold, parameters in folds.items() for item in parameters.items()]
    oracle = summary.assign(model="oracle", dataset="real", p_fall=1.0 * summary["fell"])
    roster = {"model": ["oracle"], "label": "Oracle", "group": "own", "falls": True}
    write_csv(pd.DataFrame(roster), tmp_path / "roster.csv")
    write_human_fit(
        responses,
        [stored(oracle, "tower_predictions")],
        stored(oracle[:8].assign(model="VLM"), "tower_model_answers"),
        tmp_path / "roster.csv",
        [stored(pd.DataFrame(fits, columns=["held_out", "model", "parameter", "mean"]), "tower_observer")],
        ["real", "mine"],
        [tmp_path / "percepts"] * 2,
        Bootstrap(100),
        *(tmp_path / name for name in ("fit.csv", "differences.csv", "parameters.csv", "votes")),
    )
    assert (tmp_path / "fit.csv").read_text().startswith("model,study,r,")
    fit = pd.read_csv(tmp_path / "fit.csv", index_col=["study", "model"])
    assert fit.xs("ipe", level="model")["r"].tolist() == pytest.approx([1, 1])
    assert fit.loc[("lerer2016", "ipe"), ["target", "fitted_to"]].tolist() == [
        0.64,
        "schulze_buschoff2025 doyle",
    ]
    assert fit.loc[("lerer2016", "VLM"), "note"] == "Run on 8 of the 12 towers."
    assert fit.loc[("lab", "oracle"), "note"] == "Not run on these towers."
    assert np.isnan(fit.loc[("lab", "oracle"), "r"])
