"""The de-renderer's control: its trunk with a direct fall output, calibrated on the dev photos likewise."""

from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from intuphys.stats.calibration import logistic_line
from intuphys.storage import read_table
from intuphys.towers.derender.network import DirectControl
from intuphys.towers.derender.stored import load_network
from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.stimuli import Stimulus, read_stimuli


class DirectPredictor:
    def __init__(self, weights: Path, dev_photos: Path, dev_labels: Path) -> None:
        self._network, _ = load_network(weights, DirectControl)
        photos = read_stimuli(dev_photos)
        fell = read_table(dev_labels, "photo_labels").set_index("id")["fell"][photos.ids]
        self._scaled = logistic_line(np.array([self._logit(photo) for photo in photos]), fell.to_numpy())

    def answer(self, batch: list[Stimulus]) -> Prediction:
        logits = np.array([self._logit(each) for each in batch])
        # The de-renderer's calibration leaves exact cubes alone, so this one spares synthetic towers too.
        is_photo = [each.scene is None for each in batch]
        p_fall = expit(np.where(is_photo, self._scaled(logits), logits))
        return Prediction(p_fall, extra={"p_fall_unfitted": expit(logits)})

    @torch.inference_mode()
    def _logit(self, stimulus: Stimulus) -> float:
        image = stimulus.image
        return float(self._network(torch.from_numpy(np.stack([image, image[:, ::-1]]))).fall.mean())
