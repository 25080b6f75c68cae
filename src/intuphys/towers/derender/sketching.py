"""Keep the de-renderer's sketches of a fixed few pictures, for figures."""

from pathlib import Path

import torch

from intuphys.towers.derender.forecast import Calibration, Sketch, write_sketches
from intuphys.towers.derender.reconstruction import load_network, reconstruct
from intuphys.towers.stimuli import showcase


def sketch_showcase(weights: Path, calibration: Path, test_scenes: Path, dev_photos: Path, out: Path) -> None:
    torch.set_num_threads(1)
    network, numbers = load_network(weights)[0], Calibration.read(calibration)
    sketches = {
        example.id: Sketch.of(tower.likeliest, tower.posterior, numbers)
        for example in showcase(test_scenes, dev_photos, falling=1, standing=0, photos=10)
        if (tower := reconstruct(network, example.image, numbers.least_support))
    }
    write_sketches(sketches, out)
