"""What identifies a stimulus, whatever its id. Response files store these, so they must never change."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from intuphys.digests import bytes_digest, numbers_digest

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
    return bytes_digest("picture {} {}".format(*rgb.shape), rgb.tobytes())
