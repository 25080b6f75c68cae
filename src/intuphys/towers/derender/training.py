"""Train the de-renderer's network, or its direct control on the same examples."""

import hashlib
import importlib
from pathlib import Path

import torch

from intuphys.towers.derender.examples import TowerWindows
from intuphys.towers.nets.schedule import Schedule
from intuphys.towers.nets.training import train
from intuphys.towers.world.scene_table import SceneTable

VALIDATION_EXAMPLES_PER_STEP = 0.01


def train_network(
    model: str,
    architecture: str,
    heights: list[int],
    schedule: Schedule,
    seed: int,
    scenes: Path,
    validation_scenes: Path,
    checkpoint: Path,
    weights: Path,
    curve: Path,
    threads: int = 1,
) -> None:
    """Train the class `Network` of the module `architecture` on towers of the given `heights`."""
    torch.manual_seed(seed)
    unseen = TowerWindows(SceneTable.read(validation_scenes), heights, seed + 1)
    train(
        model,
        importlib.import_module(architecture).Network(),
        TowerWindows(SceneTable.read(scenes), heights, seed),
        schedule,
        description={
            "model": model,
            "architecture": architecture,
            "heights": heights,
            "steps": schedule.steps,
            "scenes_sha256": hashlib.sha256(scenes.read_bytes()).hexdigest(),
        },
        weights=weights,
        curve=curve,
        checkpoint=checkpoint,
        validation=torch.utils.data.Subset(
            unseen, range(8 + int(VALIDATION_EXAMPLES_PER_STEP * schedule.steps))
        ),
        seed=seed,
        threads=threads,
    )
