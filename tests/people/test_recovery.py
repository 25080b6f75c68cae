"""Fits find the numbers behind simulated participants, who imagine each tower in PyBullet, not by statics."""

import numpy as np
import pandas as pd
import pybullet
import pytest

from intuphys import people, towers
from intuphys.people.comparison import mean_answers
from intuphys.people.towers.fitting import fit_folds
from intuphys.people.towers.percepts import perceive
from intuphys.towers.world.simulation import GRAVITY, STEPS_PER_SECOND, Simulator

pytestmark = pytest.mark.slow

# Noise, push, false alarms and misses; and how many simulations lie behind an answer.
GROUPS = {
    "sharp": ((0.07, 0.04, 0.05, 0.15), 1),
    "blurred": ((0.2, 0.05, 0.1, 0.05), 1),
    "pushed": ((0.08, 0.2, 0.1, 0.1), 1),
    "rating": ((0.13, 0.12, 0.15, 0.05), 3),
}


def imagined_fall(simulator, scene, noise, push, rng):
    poses, angle = scene.poses[0].copy(), rng.uniform(0, 2 * np.pi)
    poses[:, :2] += rng.normal(0, noise, (len(poses), 2))
    simulator.reset(scene.half_sizes, poses)
    gravity = GRAVITY * np.array([push * np.cos(angle), push * np.sin(angle), -1])
    pybullet.setGravity(*gravity, physicsClientId=simulator.client)
    for _ in range(12):
        simulator.step(STEPS_PER_SECOND // 4)
        if np.abs(simulator.poses() - poses)[:, :3].max() > 0.1:
            return True
    return False


def simulated_trials(scenes, truth, simulations, rng):
    noise, push, false_alarms, misses = truth
    with Simulator() as simulator:
        for place, scene in enumerate(scenes):
            for participant in range(45 // simulations):
                fell = np.array(
                    [imagined_fall(simulator, scene, noise, push, rng) for _ in range(simulations)]
                )
                said = rng.random(simulations) < np.where(fell, 1 - misses, false_alarms)
                yield {"participant": participant, "stimulus": place, "response": said.mean()}


def test_the_noisy_simulation_is_recovered():
    rng, scenes = np.random.default_rng(0), towers.generate(90, seed=1)
    means = pd.concat(
        mean_answers(pd.DataFrame(simulated_trials(scenes, *group, rng))).assign(study=name)
        for name, group in GROUPS.items()
    )
    fitted = fit_folds(
        "ipe", means, perceive(scenes) * len(GROUPS), {name: [name] for name in GROUPS}, 500, 0
    )
    table = pd.concat({name: fitted[name].posterior[:4].assign(truth=GROUPS[name][0]) for name in GROUPS})
    print(table.round(3))
    assert table["truth"].between(table["low"], table["high"]).sum() >= 13
    assert (table["mean"] - table["truth"]).abs().groupby(table["parameter"]).max()["noise"] < 0.04
    assert fitted["pushed"].parameters["push"] > 2 * fitted["sharp"].parameters["push"]


def test_glance_is_recovered_through_the_front():
    rng, scenes = np.random.default_rng(0), towers.generate(120, seed=2)
    truth = {"depth_seen": 0.3, "offset": 6, "spread": 4, "bias": -0.5}
    trials = (
        people.load_observer("glance", **truth)
        .predict(scenes)
        .merge(pd.DataFrame({"subject": range(40)}), "cross")
    )
    fitted = people.fit_observer("glance", trials.assign(response=rng.binomial(1, trials["p_fall"])), scenes)
    table = fitted.posterior.set_index("parameter").loc[list(truth)]
    assert table["mean"].to_dict() == pytest.approx(truth, rel=0.3)
