import numpy as np
import pandas as pd
import pytest

from intuphys import people, pucks
from intuphys.errors import InputError
from intuphys.pucks.observers.prediction import FITTED

QUESTION = ["scene", "property", "item"]
QUICK = {"paths": 3000, "ideal_steps": 20}


def test_a_simulated_study_of_saved_worlds_finds_the_observer_that_answered(tmp_path):
    for seed in range(3):
        pucks.generate(count=2, seed=seed, steps=100).save(tmp_path / f"w{seed}", video=False)
    predictions = pucks.predict(tmp_path, **QUICK)
    assert predictions["model"].unique().tolist() == list(FITTED)
    assert np.allclose(predictions.groupby(["model", *QUESTION])["probability"].sum(), 1)
    rng = np.random.default_rng(0)
    simulated = pd.concat(
        options.sample(40, replace=True, weights="probability", random_state=rng).assign(
            participant=range(40)
        )
        for _, options in predictions.query("model == 'bounded'").groupby(QUESTION)
    )
    # Digests match the scenes even after their folder is renamed.
    scores = people.compare(
        simulated.assign(scene="old " + simulated["scene"]), predictions, resamples=100
    ).models
    assert set(scores.loc[scores.groupby("property")["r"].idxmax(), "model"]) == {"bounded"}


def test_a_scenes_answers_do_not_depend_on_the_other_scenes():
    world = pucks.generate(count=2, steps=100)
    alone, among = pucks.predict(world[1], **QUICK), pucks.predict(world, **QUICK)
    pd.testing.assert_frame_equal(alone, among.query("scene == 'generated_2'").reset_index(drop=True))


@pytest.mark.filterwarnings("error")
def test_a_short_scene_of_one_still_puck_gets_answers_about_that_puck_alone():
    still = {"pucks": [{"color": "blue", "position": [300, 200], "velocity": [0, 0]}], "patches": []}
    world = pucks.generate({"global": "none", "scenes": [still]}, steps=10)
    table = pucks.predict(world, [*FITTED, "filter"], **QUICK)
    assert set(table["item"]) == {"blue", "all"}
    assert table["probability"].between(0, 1).all()


def test_unknown_observers_and_scenes_of_one_name_are_refused():
    world = pucks.generate(steps=20)
    with pytest.raises(InputError, match="The observers are ideal"):
        pucks.predict(world, "human")
    with pytest.raises(InputError, match="Two scenes are named generated_1"):
        pucks.predict([*world, *pucks.generate(seed=1)])
