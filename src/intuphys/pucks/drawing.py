"""Draw puck scenes as the original videos show them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from intuphys.pucks.laws import FRAMES_PER_SECOND, HEIGHT, RADIUS, WALLS, WIDTH
from intuphys.pucks.scene import Scene
from intuphys.video import write_video

FPS = FRAMES_PER_SECOND
DISC_RADIUS = 34
PUCK_RGB = np.array([(255, 0, 0), (0, 0, 255), (255, 255, 0)], dtype=np.uint8)
PATCH_RGB = np.array([(165, 42, 42), (154, 205, 50), (139, 0, 139)], dtype=np.uint8)
_SIDE = 2 * int(RADIUS)


def draw_background(patches: np.ndarray, patch_colors: np.ndarray) -> np.ndarray:
    """The empty arena. Later patches cover earlier ones, and the walls cover all."""
    image = np.full((HEIGHT, WIDTH, 3), 255, dtype=np.uint8)
    boxes = np.vstack([np.reshape(patches, (-1, 4)), WALLS]).clip(0).astype(int)
    fills = [*PATCH_RGB[np.asarray(patch_colors, dtype=int)], *[0] * len(WALLS)]
    for (x0, y0, x1, y1), fill in zip(boxes, fills, strict=True):
        image[y0:y1, x0:x1] = fill
    return image


@cache
def _sprite(color: int) -> Image.Image:
    """A disc inside six one-pixel circles, whose gaps are the speckles of the ring."""
    sprite = Image.new("RGBA", (_SIDE, _SIDE))
    pen = ImageDraw.Draw(sprite)
    ring = int(RADIUS) - DISC_RADIUS
    for inset in range(ring):
        pen.ellipse((inset, inset, _SIDE - 1 - inset, _SIDE - 1 - inset), outline="black")
    pen.ellipse((ring, ring, _SIDE - 1 - ring, _SIDE - 1 - ring), fill=tuple(PUCK_RGB[color].tolist()))
    return sprite


def draw_frames(
    positions: np.ndarray, colors: np.ndarray, patches: np.ndarray, patch_colors: np.ndarray
) -> Iterator[np.ndarray]:
    """RGB frames for positions (frames, pucks, 2). A puck whose position is NaN is left out.

    As in the originals, positions are rounded down to whole pixels and later pucks are on top.
    """
    background = Image.fromarray(draw_background(patches, patch_colors))
    for corners in np.floor(positions) - RADIUS:
        frame = background.copy()
        for (x, y), color in zip(corners, colors, strict=True):
            if np.isfinite(x + y):
                frame.paste(_sprite(int(color)), (int(x), int(y)), _sprite(int(color)))
        yield np.asarray(frame)


def write_scene_video(scene: Scene, path: Path) -> None:
    """An MP4 of the scene. Like the originals, it starts at step 1."""
    frames = draw_frames(scene.states[1:, :, :2], scene.colors, scene.patches, scene.patch_colors)
    write_video(frames, path, FPS)
