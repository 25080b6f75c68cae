"""Train a tower network at each learning rate of a grid, and choose one on validation towers."""

import hashlib
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import torch
from torch.utils.data import Subset

from intuphys.storage import read_table, replacing, write_table
from intuphys.towers.nets.dataset import TowerDataset, VariedTowers
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, build_network
from intuphys.towers.nets.training import train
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
) -> None:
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
    train(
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


CURVE_KIND = "learning_curve"


def choose_rate(candidates: list[Path], curves: list[Path], weights: Path, curve: Path) -> None:
    """Keep the weights with the lowest final validation loss, and all curves with the winner marked."""
    tables = [read_table(path, CURVE_KIND) for path in curves]
    final = [table.query("split == 'validation' and measure == 'loss'")["value"].iloc[-1] for table in tables]
    best = final.index(min(final))
    with replacing(weights) as partial:
        shutil.copyfile(candidates[best], partial)
    marked = [table.assign(chosen=index == best) for index, table in enumerate(tables)]
    write_table(pd.concat(marked, ignore_index=True), curve, CURVE_KIND)
