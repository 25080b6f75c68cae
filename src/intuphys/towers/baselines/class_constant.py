"""Predict, at every pixel, each class's share of the training masks."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SIZE, Prediction, Predictor
from intuphys.towers.predictions.writing import write_predictions
from intuphys.towers.world.render import render_masks
from intuphys.towers.world.scene import SceneTable


def fit(masks: Iterable[np.ndarray]) -> Predictor:
    """Count classes in masks of shape (times, 56, 56), for each time."""
    counts = np.sum(
        [[np.bincount(mask.ravel(), minlength=MASK_CLASSES) for mask in times] for times in masks], axis=0
    )
    with np.errstate(divide="ignore"):
        log_shares = np.log(counts / counts.sum(axis=1, keepdims=True))[..., None, None]
    shape = (*counts.shape, MASK_SIZE, MASK_SIZE)
    return lambda images: Prediction(
        np.full(len(images), np.nan), np.broadcast_to(log_shares, (len(images), *shape))
    )


def predict(train_scenes: Path, towers: int, datasets: list[str], test_sets: list[Path], out: Path) -> None:
    scenes = islice(SceneTable.read(train_scenes), towers)
    predictor = fit(render_masks(scene, MASK_SIZE) for scene in scenes)
    write_predictions("class_constant", predictor, datasets, test_sets, out)
