"""Run any tower model on test sets. Masks are too large to store, so they are scored as they come."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.progress import progress
from intuphys.storage import write_table
from intuphys.towers.predictions.gallery import Exhibit, write_gallery
from intuphys.towers.predictions.predictor import KIND, MASK_SIZE, Model
from intuphys.towers.scoring.masks import mask_iou, mask_log_likelihood
from intuphys.towers.stimuli import Towers, read_stimuli, showcase, showcase_set
from intuphys.towers.world.render import render_masks


@dataclass(frozen=True)
class Recipe:
    """How a job makes its model: the factory, its settings, and its names for the job's `model_files`."""

    factory: str
    settings: dict[str, Any]
    files: list[str]

    def make(self, name: str, model_files: list[Path]) -> Model:
        return Model.from_factory(
            name, self.factory, self.settings | dict(zip(self.files, model_files, strict=True))
        )


def evaluate(model: Model, dataset: str, towers: Towers) -> pd.DataFrame:
    """Return the model's predictions, with the scores of its last mask where the true one is known."""
    return pd.concat(_batches(model, dataset, towers), ignore_index=True)


def _batches(model: Model, dataset: str, towers: Towers) -> Iterator[pd.DataFrame]:
    stimuli = read_stimuli(towers)
    for batch, prediction in model.answers(progress(stimuli, f"{model.name} on {dataset}", len(stimuli))):
        iou = log_likelihood = np.full(len(batch), np.nan)
        scenes = [each.scene for each in batch if each.scene is not None]
        if len(scenes) == len(batch) and (masks := model.masks(prediction)) is not None:
            truth = np.stack([render_masks(scene, MASK_SIZE)[-1] for scene in scenes])
            iou, log_likelihood = mask_iou(masks[:, -1], truth), mask_log_likelihood(masks[:, -1], truth)
        rows = model.rows(batch, prediction, mask_iou=iou, mask_log_likelihood=log_likelihood)
        rows.insert(1, "dataset", dataset)
        yield rows


def write_predictions(
    model: str, recipe: Recipe, model_files: list[Path], datasets: list[str], test_sets: list[Path], out: Path
) -> None:
    """Write one row for each tower of `test_sets`, whose names are `datasets`."""
    made = recipe.make(model, model_files)
    tables = [evaluate(made, *each) for each in zip(datasets, test_sets, strict=True)]
    write_table(pd.concat(tables, ignore_index=True), out, KIND)


def write_mask_gallery(
    model: str, recipe: Recipe, model_files: list[Path], test_scenes: Path, dev_photos: Path, out: Path
) -> None:
    """Keep whole masks for five test towers of each height and 18 dev photos, if the model has any."""
    made, exhibits = recipe.make(model, model_files), []
    for batch, prediction in made.answers(
        showcase(test_scenes, dev_photos, falling=4, standing=1, photos=18)
    ):
        if (masks := made.masks(prediction)) is not None:
            exhibits += [
                Exhibit(showcase_set(each), each.id, float(p_fall), np.exp(log_masks))
                for each, p_fall, log_masks in zip(batch, prediction.p_fall, masks, strict=True)
            ]
    write_gallery(exhibits, out)
