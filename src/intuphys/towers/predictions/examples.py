"""The images that every model is run on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intuphys.towers.photos import Photos
from intuphys.towers.predictions.predictor import IMAGE_SIZE, to_model_input
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import Scene, SceneTable

# Every other data set is a table of photos.
SCENE_DATASETS = ("validation", "synthetic", "tall")


@dataclass(frozen=True)
class Example:
    """A 224 px image, and the scene behind it unless it is a photo."""

    dataset: str
    id: str
    image: NDArray[np.uint8]
    scene: Scene | None = None


def read_examples(dataset: str, path: Path) -> tuple[Iterator[Example], int]:
    """Return a data set's examples, each drawn or decoded when reached, and their number."""
    if dataset in SCENE_DATASETS:
        scenes = SceneTable.read(path)
        return (_of_scene(dataset, scenes[row]) for row in range(len(scenes))), len(scenes)
    photos = Photos.read(path)
    return (Example(dataset, name, to_model_input(photos[name])) for name in photos), len(photos)


def showcase(
    test_scenes: Path, dev_photos: Path, *, falling: int, standing: int, photos: int
) -> list[Example]:
    """Choose examples for figures, blind to any model's answers.

    These are the first `falling` and `standing` test towers of each height, and evenly spaced dev photos.
    """
    scenes = SceneTable.read(test_scenes)
    summary = scenes.summary.reset_index(drop=True)
    rank = summary.groupby(["n_blocks", "fell"]).cumcount()
    chosen = summary[rank < np.where(summary["fell"], falling, standing)]
    rows = chosen.sort_values("n_blocks", kind="stable").index
    dev = Photos.read(dev_photos)
    names = islice(list(dev)[:: max(1, len(dev) // photos)], photos)
    return [
        *(_of_scene("synthetic", scenes[row]) for row in rows),
        *(Example("real", name, to_model_input(dev[name])) for name in names),
    ]


def _of_scene(dataset: str, scene: Scene) -> Example:
    return Example(dataset, str(scene.id), render_image(scene, IMAGE_SIZE), scene)
