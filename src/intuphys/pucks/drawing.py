"""Draw puck scenes as the original videos show them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.scene import Scene
from intuphys.video import write_video

PUCK_RGB = np.array([(255, 0, 0), (0, 0, 255), (255, 255, 0)], dtype=np.uint8)
PATCH_RGB = np.array([(165, 42, 42), (154, 205, 50), (139, 0, 139)], dtype=np.uint8)


def draw_background(patches: np.ndarray, patch_colors: np.ndarray, arena: Arena = PAPER_ARENA) -> np.ndarray:
    """The empty arena. Later patches cover earlier ones, and the walls cover all."""
    image = np.full((arena.height, arena.width, 3), 255, dtype=np.uint8)
    boxes = np.vstack([np.reshape(patches, (-1, 4)), arena.walls]).clip(0).astype(int)
    fills = [*PATCH_RGB[np.asarray(patch_colors, dtype=int)], *[0] * len(arena.walls)]
    for (x0, y0, x1, y1), fill in zip(boxes, fills, strict=True):
        image[y0:y1, x0:x1] = fill
    return image


@cache
def _sprite(color: int, arena: Arena) -> Image.Image:
    """A disc inside one-pixel circles, whose gaps are the speckles of the ring."""
    side = 2 * round(arena.radius)
    sprite = Image.new("RGBA", (side, side))
    pen = ImageDraw.Draw(sprite)
    ring = side // 2 - arena.disc_radius
    for inset in range(ring):
        pen.ellipse((inset, inset, side - 1 - inset, side - 1 - inset), outline="black")
    pen.ellipse((ring, ring, side - 1 - ring, side - 1 - ring), fill=tuple(PUCK_RGB[color].tolist()))
    return sprite


def draw_frames(
    positions: np.ndarray,
    colors: np.ndarray,
    patches: np.ndarray,
    patch_colors: np.ndarray,
    arena: Arena = PAPER_ARENA,
) -> Iterator[np.ndarray]:
    """RGB frames for positions (frames, pucks, 2). A puck whose position is NaN is left out.

    As in the originals, positions are rounded down to whole pixels and later pucks are on top.
    """
    background = Image.fromarray(draw_background(patches, patch_colors, arena))
    for corners in np.floor(positions) - round(arena.radius):
        frame = background.copy()
        for (x, y), color in zip(corners, colors, strict=True):
            if np.isfinite(x + y):
                sprite = _sprite(int(color), arena)
                frame.paste(sprite, (int(x), int(y)), sprite)
        yield np.asarray(frame)


def write_scene_video(scene: Scene, path: Path) -> None:
    """An MP4 of the scene. Like the originals, it starts at step 1."""
    frames = draw_frames(
        scene.states[1:, :, :2], scene.colors, scene.patches, scene.patch_colors, scene.arena
    )
    write_video(frames, path, scene.arena.frame_rate)
