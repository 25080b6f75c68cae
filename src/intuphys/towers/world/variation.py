"""New pictures of a simulated tower: another camera and look, and a real camera's defects."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from intuphys.towers.world.boxes import posed_boxes
from intuphys.towers.world.camera import Framing, frame_tower
from intuphys.towers.world.scene import COLORS, Scene

TRAINING_FRAMING = Framing(block_pixels=(28, 52), elevation=(3, 33), focal_pixels=(280, 800), roll=3)


def draw_colors(n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Return mask classes in random order, which repeat only above four blocks."""
    return np.resize(rng.permutation(len(COLORS)) + 1, n_blocks)


def vary(scene: Scene, rng: np.random.Generator) -> Scene:
    """Return the same physics with another camera, other colours and another look."""
    return replace(
        scene,
        colors=draw_colors(scene.n_blocks, rng),
        camera=frame_tower(posed_boxes(scene.half_sizes, scene.poses[0]), TRAINING_FRAMING, rng),
        look_seed=int(rng.integers(2**32)),
    )


def photograph(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return RGB bytes with random camera defects that move no edge. Some pictures stay clean."""
    if rng.random() < 0.15:
        return image
    picture = Image.fromarray(image)
    if rng.random() < 0.7:
        picture = picture.filter(ImageFilter.GaussianBlur(0.25 + rng.exponential(0.25)))
    if rng.random() < 0.25:
        picture = picture.filter(ImageFilter.UnsharpMask(1.2, int(rng.integers(30, 120)), 0))
    gains = rng.uniform(0.8, 1.15) * rng.uniform(0.93, 1.07, (3, 1))
    haze = rng.uniform(-0.04, 0.08)
    curves = haze + (1 - haze) * gains * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.25)
    picture = picture.point(np.clip(255 * curves, 0, 255).astype(np.uint8).ravel().tolist())
    if rng.random() < 0.6:
        noise = rng.standard_normal((*image.shape[:2], rng.choice((1, 3))), np.float32)
        noisy = np.asarray(picture) + noise * np.float32(rng.exponential(2.5)) + 0.5
        picture = Image.fromarray(np.clip(noisy, 0, 255).astype(np.uint8))
    if rng.random() < 0.5:
        saved = io.BytesIO()
        picture.save(saved, "JPEG", quality=int(rng.integers(45, 98)), subsampling=int(rng.choice((0, 2))))
        picture = Image.open(saved)
    return np.array(picture)
