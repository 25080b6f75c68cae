"""The occlusion experiment of Lerer et al. (2016): how hiding each region changes a prediction."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from intuphys.progress import progress
from intuphys.storage import write_table
from intuphys.towers.predictions.predictor import Model
from intuphys.towers.scoring.evaluation import Recipe
from intuphys.towers.stimuli import showcase, showcase_set

GRID = 14
SIGMA = 0.2  # of the image's width
GREY = 128


def occlude(image: NDArray[np.uint8], row: int, column: int) -> NDArray[np.uint8]:
    """Blend a square image with a grey Gaussian patch, opaque at the centre of one cell of the grid."""
    pixels = (np.arange(len(image), dtype=np.float32) + 0.5) / len(image)
    down, across = (np.exp(-0.5 * ((pixels - (cell + 0.5) / GRID) / SIGMA) ** 2) for cell in (row, column))
    opacity = np.outer(down, across)[..., None]
    return np.rint(image + opacity * (np.float32(GREY) - image)).astype(np.uint8)


def occlusion_map(model: Model, image: NDArray[np.uint8]) -> pd.DataFrame:
    """Return `row`, `column`, the plain `p_fall`, and its `change` with the patch there."""
    (plain,) = model.predict(image)["p_fall"]
    rows, columns = np.indices((GRID, GRID)).reshape(2, -1)
    change = (
        model.predict([occlude(image, *cell) for cell in zip(rows, columns, strict=True)])["p_fall"] - plain
    )
    return pd.DataFrame({"row": rows, "column": columns, "p_fall": plain, "change": change})


def write_occlusion_maps(
    model: str,
    recipe: Recipe,
    model_files: list[Path],
    test_scenes: Path,
    dev_photos: Path,
    count: int,
    out: Path,
) -> None:
    """Map `count` test towers, the tallest first, and as many dev photos."""
    made = recipe.make(model, model_files)
    examples = showcase(test_scenes, dev_photos, falling=1, standing=1, photos=count)
    towers = [example for example in examples if example.scene is not None][::-1][:count]
    photos = [example for example in examples if example.scene is None]
    maps = [
        occlusion_map(made, example.image).assign(dataset=showcase_set(example), id=example.id)
        for example in progress(towers + photos, "Occlusion maps")
    ]
    write_table(pd.concat(maps, ignore_index=True), out, "occlusion_maps")
