"""Bring 224 px images to a network's own size."""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image


def as_tensor(image: NDArray[np.uint8], size: int) -> torch.Tensor:
    """Turn square RGB bytes (side, side, 3) into bytes (3, size, size), with antialiasing."""
    resized = Image.fromarray(image).resize((size, size), Image.Resampling.HAMMING)
    return torch.from_numpy(np.array(resized)).permute(2, 0, 1)


def as_batch(images: NDArray[np.uint8], size: int) -> torch.Tensor:
    """Do the same for images (n, side, side, 3)."""
    return torch.stack([as_tensor(image, size) for image in images])
