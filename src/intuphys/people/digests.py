"""What identifies a stimulus, whatever its id. Response files store these, so they must never change."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from intuphys.pucks import scene as puck_scene
    from intuphys.towers.world import scene as tower_scene


def tower_digest(scene: "tower_scene.Scene") -> str:
    """Of all that sets the first frame. A scene has the same digest before it is stored and after."""
    camera = scene.camera
    view = (camera.x, camera.y, camera.z, camera.heading, camera.pitch, camera.roll, camera.focal)
    content = _numbers(scene.colors, scene.half_sizes, scene.poses[0], view)
    return _digest(f"tower {int(scene.look_seed)}", content)


def puck_digest(scene: "puck_scene.Scene") -> str:
    """Of the pucks, the patches, and where each puck is at each step."""
    content = _numbers(scene.colors, scene.patch_colors, scene.patches, scene.states[..., :2])
    return _digest(f"pucks {len(scene.colors)} {len(scene.patch_colors)}", content)


def picture_digest(rgb: NDArray[np.uint8]) -> str:
    """Of a picture's pixels (height, width, 3), whatever kind of file held them."""
    return _digest("picture {} {}".format(*rgb.shape), rgb.tobytes())


def _numbers(*parts: ArrayLike) -> bytes:
    # Tower tables hold 32-bit numbers. Adding zero makes -0.0 and 0.0 the same bytes.
    return (np.concatenate([np.ravel(part) for part in parts]).astype("<f4") + np.float32(0)).tobytes()


def _digest(heading: str, content: bytes) -> str:
    return hashlib.sha256(f"{heading}\n".encode() + content).hexdigest()[:16]
