"""The two mask metrics of Lerer et al. (2016), section 2.5, for each example."""

import numpy as np
from numpy.typing import NDArray


def mask_iou(log_probabilities: NDArray[np.floating], truth: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Average the IoU of the likeliest class over the foreground classes present in the truth.

    Shapes are (n, classes, height, width) and (n, height, width); class 0 is the background. The result is
    NaN where no block is in view, since the paper's average is then over no classes.
    """
    classes = np.arange(1, log_probabilities.shape[1])[:, None, None]
    predicted = log_probabilities.argmax(axis=1)[:, None] == classes
    actual = truth[:, None] == classes
    overlap = (predicted & actual).sum(axis=(2, 3))
    union = (predicted | actual).sum(axis=(2, 3))
    present = actual.any(axis=(2, 3)).sum(axis=1)
    # An absent class overlaps nothing, so it adds nothing to the sum.
    total = (overlap / np.maximum(union, 1)).sum(axis=1)
    return np.divide(total, present, out=np.full(len(truth), np.nan), where=present > 0)


def mask_log_likelihood(
    log_probabilities: NDArray[np.floating], truth: NDArray[np.uint8]
) -> NDArray[np.float64]:
    """Return the natural log likelihood of the true mask, divided by its number of pixels."""
    of_truth = np.take_along_axis(log_probabilities, truth[:, None].astype(np.intp), axis=1)
    return of_truth.mean(axis=(1, 2, 3), dtype=np.float64)
