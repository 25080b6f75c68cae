"""Write the direct control's predictions, calibrated on the dev photos as the de-renderer's are."""

from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from intuphys.storage import read_table
from intuphys.towers.derender.network import DirectControl
from intuphys.towers.nets.weights import read_weights
from intuphys.towers.photos import Photos
from intuphys.towers.predictions.examples import Example
from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.predictions.writing import write_answers


def predict(
    weights: Path, datasets: list[str], test_sets: list[Path], dev_photos: Path, dev_labels: Path, out: Path
) -> None:
    torch.set_num_threads(1)
    state, description = read_weights(weights)
    network = DirectControl().eval()
    network.load_state_dict(state)

    @torch.inference_mode()
    def logit(image: np.ndarray) -> float:
        return float(network(torch.from_numpy(np.stack([image, image[:, ::-1]]))).fall.mean())

    photos = Photos.read(dev_photos)
    fell = read_table(dev_labels, "photo_labels").set_index("id")["fell"][list(photos)]
    scaling = LogisticRegression(C=100).fit([[logit(photos[name])] for name in photos], fell)

    def answer(batch: list[Example]) -> Prediction:
        logits = np.array([logit(example.image) for example in batch])
        # The de-renderer's calibration leaves exact cubes alone, so this one spares synthetic towers too.
        return Prediction(expit(logits if batch[0].scene else scaling.decision_function(logits[:, None])))

    write_answers(description["model"], answer, datasets, test_sets, out)
