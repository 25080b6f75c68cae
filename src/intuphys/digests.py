"""Short digests of stimuli. Response files store them, so they must never change."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike


def numbers_digest(heading: str, *parts: ArrayLike) -> str:
    """Of some numbers, rounded to the 32 bits that tables hold."""
    # Adding zero makes -0.0 and 0.0 the same bytes.
    numbers = np.concatenate([np.ravel(part) for part in parts]).astype("<f4") + np.float32(0)
    return bytes_digest(heading, numbers.tobytes())


def bytes_digest(heading: str, content: bytes) -> str:
    return hashlib.sha256(f"{heading}\n".encode() + content).hexdigest()[:16]
