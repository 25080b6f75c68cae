"""Whole predicted masks, kept for a fixed few examples so that figures need no network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from intuphys.storage import read_table, write_table
from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SIZE

KIND = "mask_gallery"


@dataclass(frozen=True)
class Exhibit:
    """One example, with mask probabilities of shape (4 times, 5 classes, 56, 56)."""

    dataset: str
    id: str
    p_fall: float
    masks: NDArray[np.floating]


def write_gallery(exhibits: list[Exhibit], path: Path) -> None:
    """Store the masks at 8 bits."""
    rows = [
        (each.dataset, each.id, each.p_fall, np.rint(each.masks * 255).astype(np.uint8).tobytes())
        for each in exhibits
    ]
    write_table(pd.DataFrame(rows, columns=["dataset", "id", "p_fall", "masks"]), path, KIND)


def read_gallery(path: Path) -> list[Exhibit]:
    """Read a model's gallery, which is empty if it predicts no masks."""
    shape = (-1, MASK_CLASSES, MASK_SIZE, MASK_SIZE)
    return [
        Exhibit(dataset, name, p_fall, np.frombuffer(masks, np.uint8).reshape(shape) / 255)
        for dataset, name, p_fall, masks in read_table(path, KIND).itertuples(index=False)
    ]
