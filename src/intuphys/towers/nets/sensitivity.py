"""The job that makes a trained network's occlusion maps."""

from pathlib import Path

import pandas as pd

from intuphys.progress import progress
from intuphys.storage import write_table
from intuphys.towers.nets.inference import load_predictor
from intuphys.towers.predictions.examples import showcase
from intuphys.towers.scoring.occlusion import occlusion_map


def write_occlusion_maps(weights: Path, test_scenes: Path, dev_photos: Path, count: int, out: Path) -> None:
    """Map `count` test towers, the tallest first, and as many dev photos."""
    predictor = load_predictor(weights)
    examples = showcase(test_scenes, dev_photos, falling=1, standing=1, photos=count)
    towers = [example for example in examples if example.scene is not None][::-1][:count]
    photos = [example for example in examples if example.scene is None]
    maps = [
        occlusion_map(predictor, example.image).assign(dataset=example.dataset, id=example.id)
        for example in progress(towers + photos, "Occlusion maps")
    ]
    write_table(pd.concat(maps, ignore_index=True), out, "occlusion_maps")
