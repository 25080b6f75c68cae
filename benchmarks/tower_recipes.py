"""The core time that PhysNet needs for one accuracy, with Muon beside the AdamW recipe of version 0.1.0.

A few steps of each on one CPU core give the time for an image. Both then train to the end on the best device,
which gives their accuracy. Without a GPU this takes hours.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from intuphys import towers
from intuphys.gpus import DEVICE_VARIABLE, device_name
from intuphys.towers.nets.grid import fit_network
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design
from intuphys.towers.nets.training import Pace
from intuphys.towers.world.scene import SceneTable

TRUNK = "timm/resnet34.tv_in1k"
DESIGN = Design("physnet", TRUNK, 112, joint_weight=2, skips=True)
RECIPES = {
    "AdamW": Schedule(6400, 16, 0.0005, "adamw", curve_points=1),
    "Muon": Schedule(560, 64, 0.002, "muon", curve_points=1),
}
TIMED_IMAGES = 384


def fit(results: Path, schedule: Schedule, weights: Path, threads: int) -> Pace:
    scenes = [results / f"standard/scenes/{split}.parquet" for split in ("train", "validation")]
    files = weights, weights.with_suffix(".parquet"), weights.with_suffix(".ckpt")
    imagenet = results / f"external/trunks/{TRUNK}.safetensors"
    return fit_network("PhysNet", DESIGN, schedule, [2, 3, 4], 2, 0, *scenes, *files, imagenet, threads)


def core_minutes(results: Path, schedule: Schedule, weights: Path) -> float:
    for steps in (1, TIMED_IMAGES // schedule.batch_size):  # the first round warms up
        pace = fit(results, replace(schedule, steps=steps), weights, threads=1)
    return schedule.steps * schedule.batch_size * pace.seconds / pace.examples / 60


def main(results: Path, weights: Path) -> None:
    test, device = SceneTable.read(results / "standard/scenes/test.parquet"), device_name()
    os.environ[DEVICE_VARIABLE] = "cpu"
    minutes = {name: core_minutes(results, schedule, weights) for name, schedule in RECIPES.items()}
    os.environ[DEVICE_VARIABLE] = device
    for name, schedule in RECIPES.items():
        fit(results, schedule, weights, threads=min(os.cpu_count(), 6))
        says_falls = towers.load_model(weights).predict(test)["p_fall"].to_numpy() > 0.5
        accuracy = (says_falls == test.summary["fell"].to_numpy()).mean()
        images = schedule.steps * schedule.batch_size
        print(
            f"{name}: {accuracy:.1%} of the test towers, {images:,} images, {minutes[name]:.1f} core-minutes"
        )
    print(f"Muon takes {minutes['Muon'] / minutes['AdamW']:.2f} of the core time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="Holds the scenes of `standard` and the trunk's weights.")
    with TemporaryDirectory() as folder:
        main(parser.parse_args().results, Path(folder, "physnet.safetensors"))
