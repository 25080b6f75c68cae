"""Write the de-renderer's predictions, with its uncertainty or without."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from intuphys.towers.derender.forecast import Calibration, fall_chances, vote_share
from intuphys.towers.derender.network import CubeFinder
from intuphys.towers.derender.reconstruction import load_network, reconstruct
from intuphys.towers.derender.rollouts import future_masks
from intuphys.towers.predictions.predictor import MASK_CLASSES, MASK_SIZE, Prediction
from intuphys.towers.predictions.writing import write_mask_gallery, write_predictions
from intuphys.towers.world.scene import MASK_TIMES
from intuphys.towers.world.simulation import Simulator

# With no tower found, every pixel gets about the classes' usual shares.
BLIND_MASKS = np.broadcast_to(
    np.array([0.9, 0.025, 0.025, 0.025, 0.025])[:, None, None],
    (len(MASK_TIMES), MASK_CLASSES, MASK_SIZE, MASK_SIZE),
)


@dataclass(frozen=True)
class DerenderPredictor:
    network: CubeFinder
    calibration: Calibration
    simulator: Simulator
    rollouts: int
    uncertain: bool

    def __call__(self, images: np.ndarray) -> Prediction:
        p_fall, masks, n_blocks, votes = map(np.array, zip(*map(self._answer, images), strict=True))
        return Prediction(p_fall, np.log(masks), {"n_blocks_seen": n_blocks, "p_fall_people": votes})

    def _answer(self, image: np.ndarray) -> tuple[float, np.ndarray, int, float]:
        calibration = self.calibration
        tower = reconstruct(self.network, image, calibration.least_support)
        if tower is None:
            return np.nan, BLIND_MASKS, 0, np.nan
        votes = np.nan
        if self.uncertain:
            votes = vote_share(tower.posterior, calibration.sideways_noise, calibration.depth_seen)
        else:
            tower = replace(tower, posterior=tower.posterior.collapsed())
        chances = fall_chances(tower.posterior, calibration.needed_angle, calibration.slack)
        if not self.uncertain:
            chances = chances.round()
        masks = future_masks(self.simulator, tower, image, chances, self.rollouts if self.uncertain else 1)
        return min(tower.posterior.weights @ chances, 1), masks, tower.n_blocks, votes


def predict(
    model: str,
    uncertain: bool,
    rollouts: int,
    weights: Path,
    calibration: Path,
    datasets: list[str],
    test_sets: list[Path],
    dev_photos: Path,
    out: Path,
    gallery: Path,
) -> None:
    torch.set_num_threads(1)
    network, _ = load_network(weights)
    numbers = Calibration.read(calibration)
    with Simulator() as simulator:
        predictor = DerenderPredictor(network, numbers, simulator, rollouts, uncertain)
        write_predictions(model, predictor, datasets, test_sets, out)
        write_mask_gallery(predictor, test_sets[datasets.index("synthetic")], dev_photos, gallery)
