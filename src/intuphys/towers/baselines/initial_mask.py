"""Predict that nothing moves. This yardstick is given the true mask at t = 0, which photos lack."""

from pathlib import Path

import numpy as np

from intuphys.towers.predictions.examples import Example
from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SIZE, Prediction
from intuphys.towers.predictions.writing import write_answers
from intuphys.towers.world.render import render_masks
from intuphys.towers.world.scene import MASK_TIMES


def nothing_moves(batch: list[Example]) -> Prediction:
    no_answer = np.full(len(batch), np.nan)
    first = [render_masks(example.scene, MASK_SIZE)[0] for example in batch if example.scene is not None]
    if not first:
        return Prediction(no_answer)
    certain = np.where(np.array(first)[:, None] == np.arange(MASK_CLASSES)[:, None, None], 0, -np.inf)
    return Prediction(no_answer, certain[:, None].repeat(len(MASK_TIMES), axis=1))


def predict(datasets: list[str], test_sets: list[Path], out: Path) -> None:
    write_answers("mask_t0", nothing_moves, datasets, test_sets, out)
