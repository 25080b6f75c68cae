"""What identifies a tower stimulus, whatever its id. Response files store these, so they must never change.

A puck scene has its own `digest`.
"""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from intuphys.towers.world.scene import Scene


def tower_digest(scene: "Scene") -> str:
    """Of all that sets the first frame. A scene has the same digest before it is stored and after."""
    camera = scene.camera
    view = (camera.x, camera.y, camera.z, camera.heading, camera.pitch, camera.roll, camera.focal)
    parts: list[ArrayLike] = [scene.colors, scene.half_sizes, scene.poses[0], view]
    # Tables hold 32-bit numbers. Adding zero makes -0.0 and 0.0 the same bytes.
    numbers = np.concatenate([np.ravel(part) for part in parts]).astype("<f4") + np.float32(0)
    return _digest(f"tower {int(scene.look_seed)}", numbers.tobytes())


def picture_digest(rgb: NDArray[np.uint8]) -> str:
    """Of a picture's pixels (height, width, 3), whatever kind of file held them."""
    return _digest("picture {} {}".format(*rgb.shape), rgb.tobytes())


def _digest(heading: str, content: bytes) -> str:
    return hashlib.sha256(f"{heading}\n".encode() + content).hexdigest()[:16]
