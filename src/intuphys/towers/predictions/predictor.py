"""The interface of a tower model: pixels in, probabilities out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

IMAGE_SIZE = 224
MASK_SIZE = 56
MASK_CLASSES = 5


@dataclass(frozen=True)
class Prediction:
    """A model's answers for n images.

    `p_fall` has shape (n,), with NaN where the model refuses. `log_masks` holds log probabilities of shape
    (n, 4 times, 5 classes, 56, 56). Each entry of `extra` has n values and becomes a column.
    """

    p_fall: NDArray[np.floating]
    log_masks: NDArray[np.floating] | None = None
    extra: Mapping[str, ArrayLike] = field(default_factory=dict)


# Takes RGB images of shape (n, 224, 224, 3).
Predictor = Callable[[NDArray[np.uint8]], Prediction]


def to_model_input(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Fit an RGB picture into 224 x 224, repeating its edges: a crop could cut the tower."""
    height, width = image.shape[:2]
    size = [max(1, round(side * IMAGE_SIZE / max(height, width))) for side in (width, height)]
    fitted = np.asarray(Image.fromarray(image).resize((size[0], size[1]), Image.Resampling.LANCZOS))
    missing = [IMAGE_SIZE - side for side in fitted.shape[:2]]
    return np.pad(fitted, [*((gap // 2, gap - gap // 2) for gap in missing), (0, 0)], mode="edge")
