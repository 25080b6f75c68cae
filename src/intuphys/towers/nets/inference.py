"""Turn a file of trained weights into a predictor. This needs no Lightning and no config."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from intuphys.errors import InputError
from intuphys.towers.nets.hardware import best_device, without_tf32
from intuphys.towers.nets.network import Design, Outputs, as_batch, build_network
from intuphys.towers.nets.weights import read_weights
from intuphys.towers.predictions.predictor import Prediction, Predictor


def load_predictor(weights: Path, architecture: str | None = None) -> Predictor:
    """Load a network trained by the workflow. It predicts in float32, on a GPU if there is one.

    A file alone never makes us run outside code: a user's own `architecture` must be named here.
    """
    state, description = read_weights(weights)
    try:
        design = Design(**{field.name: description[field.name] for field in fields(Design)})
    except KeyError as error:
        raise InputError(f"{weights} holds no fall-prediction network: it names no {error}.") from error
    if ":" in design.architecture and architecture is None:
        raise InputError(
            f"{weights} needs the code of {design.architecture}. If you trust that, load it with "
            f"towers.load_model(FILE, architecture={design.architecture!r})."
        )
    network = build_network(replace(design, architecture=architecture or design.architecture))
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{weights} does not fit the present {design.architecture}: {error}") from error
    device = best_device()
    network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    @without_tf32()
    def predict(images: NDArray[np.uint8]) -> Prediction:
        outputs: Outputs = network(as_batch(images, design.image_size).to(device))
        log_masks = None if outputs.masks is None else outputs.masks.log_softmax(dim=2).cpu().numpy()
        return Prediction(outputs.fall.cpu().double().sigmoid().numpy(), log_masks)

    return predict
