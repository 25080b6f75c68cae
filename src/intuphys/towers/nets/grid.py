"""Train a tower network at one learning rate of a grid."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import torch
from torch.utils.data import Subset

from intuphys.towers.nets.dataset import TowerDataset, VariedTowers
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, build_network
from intuphys.towers.nets.training import Pace, train
from intuphys.towers.predictions.predictor import MASK_SIZE


def fit_network(
    model: str,
    design: Design,
    schedule: Schedule,
    heights: list[int],
    validation_towers: int,
    seed: int,
    train_scenes: Path,
    validation_scenes: Path,
    weights: Path,
    curve: Path,
    checkpoint: Path,
    imagenet: Path | None = None,
    threads: int = 1,
) -> Pace:
    """Train and validate on towers of `heights` only, so that a held-out height shapes nothing."""
    torch.manual_seed(seed)
    network = build_network(design, imagenet)
    mask_size = MASK_SIZE if network.predicts_masks else None
    towers = TowerDataset(train_scenes, design.image_size, mask_size, heights)
    validation = TowerDataset(validation_scenes, design.image_size, mask_size, heights)
    training = {
        "schedule": asdict(schedule),
        "heights": heights,
        "seed": seed,
        "pretrained": imagenet is not None,
        "validation_towers": validation_towers,
        "scenes_sha256": hashlib.sha256(
            train_scenes.read_bytes() + validation_scenes.read_bytes()
        ).hexdigest(),
        "torch": str(torch.__version__),
    }
    return train(
        model,
        network,
        VariedTowers(towers, seed),
        schedule,
        description={**asdict(design), "training": training},
        weights=weights,
        curve=curve,
        checkpoint=checkpoint,
        validation=Subset(validation, range(min(validation_towers, len(validation)))),
        seed=seed,
        threads=threads,
    )
