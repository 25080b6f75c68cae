"""Guess at random."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.predictions.writing import write_predictions


def guess(images: NDArray[np.uint8], seed: int) -> Prediction:
    """Draw p_fall uniformly. An image's guess does not depend on which other images are scored."""
    generators = (np.random.default_rng([seed, zlib.crc32(image.tobytes())]) for image in images)
    return Prediction(np.array([rng.random() for rng in generators]))


def predict(seed: int, datasets: list[str], test_sets: list[Path], out: Path) -> None:
    write_predictions("random", lambda images: guess(images, seed), datasets, test_sets, out)
