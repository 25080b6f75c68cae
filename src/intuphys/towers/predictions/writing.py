"""Run any tower model on the test sets, and write its table of predictions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import RunError
from intuphys.progress import progress
from intuphys.storage import write_table
from intuphys.towers.predictions.examples import Example, read_examples, showcase
from intuphys.towers.predictions.gallery import Exhibit, write_gallery
from intuphys.towers.predictions.predictor import MASK_SIZE, Prediction, Predictor
from intuphys.towers.scoring.masks import mask_iou, mask_log_likelihood
from intuphys.towers.world.render import render_masks

KIND = "tower_predictions"
BATCH_SIZE = 32


def write_predictions(
    model: str, predictor: Predictor, datasets: list[str], test_sets: list[Path], out: Path
) -> None:
    """Write one row for each image of `test_sets`, whose names are `datasets`. The model sees pixels only."""
    write_answers(model, lambda batch: _ask(predictor, batch), datasets, test_sets, out)


def write_answers(
    model: str,
    answer: Callable[[list[Example]], Prediction],
    datasets: list[str],
    test_sets: list[Path],
    out: Path,
) -> None:
    """Like `write_predictions`, for a yardstick that is defined by the true scene."""
    tables = []
    for dataset, path in zip(datasets, test_sets, strict=True):
        examples, count = read_examples(dataset, path)
        for batch in _batches(progress(examples, f"{model} on {dataset}", count)):
            tables.append(_rows(model, batch, answer(batch)))
    write_table(pd.concat(tables, ignore_index=True), out, KIND)


def write_mask_gallery(predictor: Predictor, test_scenes: Path, dev_photos: Path, out: Path) -> None:
    """Keep whole masks for five test towers of each height and 18 dev photos."""
    exhibits = []
    for batch in _batches(showcase(test_scenes, dev_photos, falling=4, standing=1, photos=18)):
        prediction = _ask(predictor, batch)
        if prediction.log_masks is None:
            break
        exhibits += [
            Exhibit(example.dataset, example.id, float(p_fall), np.exp(log_masks))
            for example, p_fall, log_masks in zip(batch, prediction.p_fall, prediction.log_masks, strict=True)
        ]
    write_gallery(exhibits, out)


def _ask(predictor: Predictor, batch: list[Example]) -> Prediction:
    return predictor(np.stack([example.image for example in batch]))


def _batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
    remaining = iter(examples)
    while batch := list(islice(remaining, BATCH_SIZE)):
        yield batch


def _rows(model: str, batch: list[Example], prediction: Prediction) -> pd.DataFrame:
    p_fall = np.asarray(prediction.p_fall, dtype=np.float64)
    if p_fall.shape != (len(batch),) or np.any((p_fall < 0) | (p_fall > 1)):
        raise RunError(f"{model} must give one p_fall from 0 to 1 for each image of {batch[0].dataset}.")
    iou = log_likelihood = np.full(len(batch), np.nan)
    scenes = [example.scene for example in batch if example.scene is not None]
    if prediction.log_masks is not None and scenes:
        final = prediction.log_masks[:, -1]
        truth = np.stack([render_masks(scene, MASK_SIZE)[-1] for scene in scenes])
        iou, log_likelihood = mask_iou(final, truth), mask_log_likelihood(final, truth)
    return pd.DataFrame(
        {
            "model": model,
            "dataset": batch[0].dataset,
            "id": [example.id for example in batch],
            "p_fall": p_fall,
            "mask_iou": iou,
            "mask_log_likelihood": log_likelihood,
            **prediction.extra,
        }
    )
