"""The paper's yardsticks, which take no notice of how the blocks are placed."""

import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SHAPE, MASK_SIZE, Prediction, Predictor
from intuphys.towers.stimuli import Stimulus
from intuphys.towers.world.render import render_masks
from intuphys.towers.world.scene import MASK_TIMES, Scene, SceneTable


def training_towers(train_scenes: Path | None, towers: int) -> list[Scene]:
    """The first towers of a table, or without one of those that the workflow trains on."""
    if train_scenes is not None:
        return list(islice(SceneTable.read(train_scenes), towers))
    from intuphys.towers.world.generation import TowerSet  # brings in PyBullet

    return list(TowerSet("train", 0).scenes(towers))


def chance(seed: int = 0) -> Predictor:
    """Draw p_fall uniformly. A picture's guess does not depend on which others are scored."""

    def guess(images: NDArray[np.uint8]) -> list[float]:
        return [np.random.default_rng([seed, zlib.crc32(image.tobytes())]).random() for image in images]

    return guess


def class_constant(train_scenes: Path | None = None, towers: int = 400) -> Predictor:
    """Predict, at every pixel, each class's share of the training masks."""
    return class_shares(render_masks(scene, MASK_SIZE) for scene in training_towers(train_scenes, towers))


def class_shares(masks: Iterable[np.ndarray]) -> Predictor:
    """Count classes in masks of shape (times, 56, 56), for each time."""
    counts = np.sum(
        [[np.bincount(mask.ravel(), minlength=MASK_CLASSES) for mask in times] for times in masks], axis=0
    )
    with np.errstate(divide="ignore"):
        log_shares = np.log(counts / counts.sum(axis=1, keepdims=True))[..., None, None]
    return lambda images: Prediction(
        np.full(len(images), np.nan), np.broadcast_to(log_shares, (len(images), *MASK_SHAPE))
    )


class InitialMask:
    """Predict that nothing moves. This yardstick is given the true mask at t = 0, which photos lack."""

    def answer(self, batch: list[Stimulus]) -> Prediction:
        no_answer = np.full(len(batch), np.nan)
        first = [render_masks(each.scene, MASK_SIZE)[0] for each in batch if each.scene is not None]
        if len(first) < len(batch):
            return Prediction(no_answer)
        certain = np.where(np.array(first)[:, None] == np.arange(MASK_CLASSES)[:, None, None], 0, -np.inf)
        return Prediction(no_answer, certain[:, None].repeat(len(MASK_TIMES), axis=1))
