"""What identifies a stimulus, whatever its id. Response files store these, so they must never change."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from intuphys.towers.world.scene import Scene


def tower_digest(scene: "Scene") -> str:
    """Of the tower as it starts, and how it is shown. It is the same before a scene is stored and after."""
    camera = scene.camera
    view = (camera.x, camera.y, camera.z, camera.heading, camera.pitch, camera.roll, camera.focal)
    parts = [scene.colors, scene.half_sizes, scene.poses[0], view]
    designed = [scene.shapes, scene.densities - 1, scene.tints + 1, scene.room - 1, scene.plain]
    if any(np.any(part) for part in designed):  # all are 0 for the paper's towers
        parts += [scene.shapes, scene.densities, scene.tints, scene.room, scene.plain]
    return numbers_digest(f"tower {int(scene.look_seed)}", *parts)


def picture_digest(rgb: NDArray[np.uint8]) -> str:
    """Of a picture's pixels (height, width, 3), whatever kind of file held them."""
    return _digest("picture {} {}".format(*rgb.shape), rgb.tobytes())


def numbers_digest(heading: str, *parts: ArrayLike) -> str:
    """Of some numbers, rounded to the 32 bits that tables hold."""
    # Adding zero makes -0.0 and 0.0 the same bytes.
    numbers = np.concatenate([np.ravel(part) for part in parts]).astype("<f4") + np.float32(0)
    return _digest(heading, numbers.tobytes())


def _digest(heading: str, content: bytes) -> str:
    return hashlib.sha256(f"{heading}\n".encode() + content).hexdigest()[:16]
