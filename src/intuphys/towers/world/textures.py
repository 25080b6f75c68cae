"""A fixed bank of tiling grey patterns with values from 0 to 1, for backgrounds and wood."""

from functools import cache

import numpy as np

from intuphys.compiled import kernel

SIDE = 256  # a power of two, so that a mask wraps coordinates
CLOTH = range(0, 4)
WOOD = range(4, 8)
N_TEXTURES = 20


@cache
def texture_bank() -> np.ndarray:
    """Return (N_TEXTURES, SIDE + 1, SIDE + 1) bytes; the extra row and column repeat the first."""
    rng = np.random.default_rng(2016)
    rows, columns = np.mgrid[:SIDE, :SIDE]
    bricks = (rows % 32 > 2) & ((columns + rows // 32 * 32) % 64 > 2)
    patterns = [
        *(_cloth(rng) for _ in CLOTH),
        *(_wood(rng) for _ in WOOD),
        *(_noise(rng, slope) for slope in (0.8, 1.4, 2.0, 2.6)),
        *(_patches(rng) for _ in range(4)),
        (rows // 32 + columns // 32) % 2 + 0.03 * _noise(rng, 1),
        bricks + 0.1 * _noise(rng, 1.2),
        (rows % 64 > 1) * (columns % 64 > 1) + 0.1 * _noise(rng, 1.5),
        rng.random(SIDE // 8).repeat(8)[columns] + 0.05 * _noise(rng, 1),
    ]
    scaled = [255 * (pattern - pattern.min()) / np.ptp(pattern) for pattern in patterns]
    return np.pad(np.array(scaled).astype(np.uint8), ((0, 0), (0, 1), (0, 1)), mode="wrap")


def _noise(rng: np.random.Generator, slope: float, stretch: float = 1) -> np.ndarray:
    """Return unit-variance noise whose amplitude falls with frequency to the power `slope`."""
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], stretch * np.fft.rfftfreq(SIDE))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(np.exp(2j * np.pi * rng.random(frequency.shape)) * frequency**-slope)
    return noise / noise.std()


def _cloth(rng: np.random.Generator) -> np.ndarray:
    """Return the shading of a sheet with sharp folds, lit from one side."""
    height = sum(np.abs(np.sin(1.5 * _noise(rng, 2.5, stretch))) for stretch in (0.2, 1, 5))
    return np.tanh(2 * (height - np.roll(height, (1, 1), axis=(0, 1))))


def _wood(rng: np.random.Generator) -> np.ndarray:
    """Return grain with a few dark cracks and knots."""
    cracks = np.exp(-((_noise(rng, 2.8, 12) / 0.035) ** 2)) * (_noise(rng, 2.2) > 0.3)
    knots = np.clip(_noise(rng, 1.2) - 2.4, 0, 1)
    return np.clip(0.75 + 0.06 * _noise(rng, 1.0, 10) - 0.7 * cracks - knots, 0, 1)


def _patches(rng: np.random.Generator) -> np.ndarray:
    """Return overlapping rectangles and ellipses, like a cluttered room."""
    pattern = np.zeros((SIDE, SIDE))
    for size in np.geomspace(110, 5, 130):
        height, width = np.maximum(size * rng.uniform(0.15, 1.3, 2), 2).astype(int)
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        inside = x**2 + y**2 < (1 if rng.random() < 0.4 else 3)
        top, left = rng.integers(SIDE, size=2)
        rows, columns = np.nonzero(inside)
        pattern[(rows + top) % SIDE, (columns + left) % SIDE] = rng.random()
    return pattern + 0.02 * _noise(rng, 1.5)


@kernel(fastmath=True, inline="always")
def sample_texture(bank: np.ndarray, texture: int, u: float, v: float) -> int:
    """Return the texture's value from 0 to 255 at texel coordinates, interpolated in fixed point."""
    x, y = int(u * 256), int(v * 256)
    column, row = np.uintp((x >> 8) & (SIDE - 1)), np.uintp((y >> 8) & (SIDE - 1))
    across, down, one, page = x & 255, y & 255, np.uintp(1), np.uintp(texture)
    upper = bank[page, row, column] * (256 - across) + bank[page, row, column + one] * across
    lower = bank[page, row + one, column] * (256 - across) + bank[page, row + one, column + one] * across
    return (upper * (256 - down) + lower * down) >> 16
