"""Answer for users' own pictures, with the shipped de-renderer or one of the paper's networks."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from intuphys.errors import InputError
from intuphys.towers.derender.forecast import Sketch
from intuphys.towers.derender.reconstruction import reconstruct
from intuphys.towers.derender.shipped import load_shipped
from intuphys.towers.predictions.predictor import to_model_input

# Pictures are shrunk to this on reading: the smallest cube that is searched for keeps all useful detail.
LONGEST_SIDE = 1440


@dataclass(frozen=True)
class Answer:
    """What is known of one picture. `weakest_joint` is 1 for the joint on top of the bottom block."""

    n_blocks: int | None = None
    p_fall: float | None = None
    weakest_joint: int | None = None
    margin: float | None = None
    status: str = "ok"


# Takes RGB pixels, and where to save drawings (a path without its ending), if anywhere.
Judge = Callable[[np.ndarray, Path | None], Answer]


class Derenderer:
    """The shipped de-renderer. Make one, then call it on any number of RGB arrays."""

    def __init__(self) -> None:
        self._network, self._calibration = load_shipped()

    def __call__(self, image: np.ndarray, drawings: Path | None = None) -> Answer:
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise InputError(
                f"Expected RGB bytes of shape (height, width, 3), not {image.dtype} {image.shape}."
            )
        calibration = self._calibration
        tower = reconstruct(self._network, image, calibration.least_support)
        if tower is None:
            return Answer(status="no tower found")
        posterior = tower.posterior
        sketch = Sketch.of(tower.likeliest, posterior, calibration)
        if drawings is not None:
            from intuphys.towers.derender.drawing import save_drawings  # brings in PyBullet

            save_drawings(image, sketch, drawings)
        margin = float(posterior.weights @ posterior.margins.min(axis=1))
        return Answer(tower.n_blocks, round(sketch.p_fall, 4), sketch.weakest_joint + 1, round(margin, 3))


def network_judge(checkpoint: Path) -> Judge:
    """Return a judge that runs one of the paper's networks, which cannot count blocks or refuse."""
    from intuphys.towers.nets.inference import load_predictor  # brings in timm

    predictor = load_predictor(checkpoint)
    return lambda image, _: Answer(p_fall=round(float(predictor(to_model_input(image)[None]).p_fall[0]), 4))
