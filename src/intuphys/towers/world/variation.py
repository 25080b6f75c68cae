"""New pictures of a simulated tower: another camera and look, and a real camera's defects."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from intuphys.compiled import kernel
from intuphys.towers.world.camera import Framing, frame_tower
from intuphys.towers.world.scene import COLORS, Scene

TRAINING_FRAMING = Framing(block_pixels=(28, 52), elevation=(3, 33), focal_pixels=(280, 800), roll=3)
# Random numbers are dear, so in a picture of more pixels than the first, the noise repeats after the second.
LARGE_PICTURE, NOISE_PERIOD = 20_000, 5003


def draw_colors(n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Return mask classes in random order, which repeat only above four blocks."""
    return np.resize(rng.permutation(len(COLORS)) + 1, n_blocks)


def vary(scene: Scene, rng: np.random.Generator) -> Scene:
    """Return the same physics with another camera, other paints and another look. Tints stay."""
    return replace(
        scene,
        colors=draw_colors(scene.n_blocks, rng),
        camera=frame_tower(scene.boxes(), TRAINING_FRAMING, rng),
        look_seed=int(rng.integers(2**32)),
        plain=False,
    )


def photograph(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return RGB bytes with random camera defects that move no edge. Some pictures stay clean."""
    if rng.random() < 0.15:
        return image
    if rng.random() < 0.7:
        image = blur(image, 0.25 + rng.exponential(0.25))
    if rng.random() < 0.25:
        image = _sharpened(image, blur(image, 1.2), int(rng.integers(30, 120)))
    gains = rng.uniform(0.8, 1.15) * rng.uniform(0.93, 1.07, (3, 1))
    haze = rng.uniform(-0.04, 0.08)
    curves = haze + (1 - haze) * gains * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.25)
    image = _toned(image, np.clip(255 * curves, 0, 255).astype(np.uint8))
    if rng.random() < 0.6:
        pixels, channels = image.size // 3, rng.choice((1, 3))
        noise = rng.standard_normal(NOISE_PERIOD if pixels > LARGE_PICTURE else pixels * channels, np.float32)
        noise *= np.float32(rng.exponential(2.5))
        _add_noise(image.reshape(-1), noise, is_grey=channels == 1)
    if rng.random() < 0.5:
        saved, quality, subsampling = io.BytesIO(), int(rng.integers(45, 98)), int(rng.choice((0, 2)))
        Image.fromarray(image).save(saved, "JPEG", quality=quality, subsampling=subsampling)
        image = np.array(Image.open(saved))
    return image


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Return the bytes of Pillow's `GaussianBlur`, which takes longer than drawing the picture does.

    Both apply, three times along each axis, a box whose ends count in part (Gwosdek et al., 2011).
    """
    variance = np.float32(sigma) ** 2 / 3
    reach = int((np.sqrt(12 * variance + 1) - 1) / 2)
    part = (2 * reach + 1) * (reach * (reach + 1) - 3 * variance) / (6 * (variance - (reach + 1) ** 2))
    inner = int(2**24 / (2 * (reach + part) + 1))
    outer = (2**24 - (2 * reach + 1) * inner) // 2
    blurred = image.copy()
    _box_filter(blurred.reshape(len(image), -1), 3, reach + 1, inner, outer)
    _box_filter(blurred.reshape(1, -1), image[0].size, reach + 1, inner, outer)
    return blurred


@kernel
def _box_filter(lines: np.ndarray, step: int, reach: int, inner: int, outer: int) -> None:
    """Filter each line three times, in place. Neighbours lie `step` apart, and weights sum to 2**24."""
    length, border = lines.shape[1], reach * step
    padded, sums = np.empty(length + 2 * border, np.uint8), np.empty(length, np.uint32)
    for row in range(3 * len(lines)):
        line, middle, last = lines[row // 3], padded[border:], padded[2 * border :]
        for at in range(length):
            middle[at] = line[at]
        for start in range(0, border, step):
            for at in range(step):
                padded[start + at], middle[length + start + at] = line[at], line[length - step + at]
        for at in range(length):
            sums[at] = 2**23 + outer * (padded[at] + last[at])
        for tap in range(1, 2 * reach):
            shifted = padded[tap * step :]
            for at in range(length):
                sums[at] += inner * shifted[at]
        for at in range(length):
            line[at] = sums[at] >> 24


@kernel
def _sharpened(image: np.ndarray, blurred: np.ndarray, percent: int) -> np.ndarray:
    values, sharp = image.ravel(), blurred.reshape(-1)
    for at in range(len(values)):
        gain = np.float32((np.int32(values[at]) - np.int32(sharp[at])) * percent) / np.float32(100)
        sharp[at] = min(max(np.int32(values[at] + np.int32(gain)), 0), 255)
    return blurred


@kernel
def _toned(image: np.ndarray, curves: np.ndarray) -> np.ndarray:
    values, toned = image.ravel(), np.empty(image.size, np.uint8)
    for pixel in range(image.size // 3):
        for channel in range(3):
            toned[3 * pixel + channel] = curves[channel, values[3 * pixel + channel]]
    return toned.reshape(image.shape)


@kernel
def _add_noise(values: np.ndarray, noise: np.ndarray, is_grey: bool) -> None:
    if is_grey:
        numbers, noise = noise, np.empty(3 * len(noise), np.float32)
        for at in range(len(numbers)):
            noise[3 * at] = noise[3 * at + 1] = noise[3 * at + 2] = numbers[at]
    for start in range(0, len(values), len(noise)):
        part = values[start : start + len(noise)]
        for at in range(len(part)):
            noisy = np.float32(part[at]) + noise[at] + np.float32(0.5)
            part[at] = min(max(np.int32(noisy), 0), 255)
