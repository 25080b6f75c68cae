"""Textures, light, paint and background, all drawn from one seed. Colours run from 0 to 255."""

import colorsys
import math
import random
from functools import cache
from typing import NamedTuple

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


# Hue, saturation and value ranges of red, green, blue and yellow paint.
PAINTS = (
    ((-0.04, 0.025), (0.65, 1.0), (0.42, 0.95)),
    ((0.29, 0.42), (0.45, 0.95), (0.22, 0.75)),
    ((0.58, 0.67), (0.5, 0.95), (0.3, 0.9)),
    ((0.125, 0.175), (0.45, 0.95), (0.7, 1.0)),
)
SHEET_SHARE = 0.35


class Light(NamedTuple):
    direction: tuple[float, float, float]  # towards the lamp
    ambient: float
    direct: float
    sky: float  # extra light on faces that look up
    shadow: float  # how much of the background's light a shadow takes
    softness: float  # width of a shadow's edge


class Backdrop(NamedTuple):
    """The floor (row 0) and a wall (row 1)."""

    wall: tuple[float, float, float]  # its normal's x and y, and its distance from the origin
    textures: np.ndarray  # (2,)
    mappings: np.ndarray  # (2, 4): texels per unit times cos and sin, then two offsets
    palettes: np.ndarray  # (2, 4, 3): colours at evenly spaced texture values
    falloff: tuple[float, float, float]  # brightness slope along x and y of the picture, and vignette


class Paint(NamedTuple):
    """One row per box."""

    colors: np.ndarray  # (n, 3)
    textures: np.ndarray  # (n,)
    grain: np.ndarray  # (n, 4): contrast, texels per unit, and two offsets
    wear: np.ndarray  # (n, 2): width of the worn edges, and their change in brightness
    face_gains: np.ndarray  # (n, 3): the faces of real blocks take paint unevenly


class Look(NamedTuple):
    light: Light
    backdrop: Backdrop
    paint: Paint


def draw_look(seed: int, colors: np.ndarray, heading: float) -> Look:
    """Return the look of blocks with these mask classes, for a camera that faces `heading`."""
    rng = random.Random(seed)  # far quicker than NumPy for single numbers
    return Look(_draw_light(rng, heading), _draw_backdrop(rng, heading), _draw_paint(rng, colors))


def tinted(paint: Paint, tints: np.ndarray) -> Paint:
    """Return the paint with each tint (0xRRGGBB) that is not negative in place of its block's colour."""
    rgb = (tints[:, None] >> np.array([16, 8, 0])) & 255
    return paint._replace(colors=np.where(tints[:, None] < 0, paint.colors, rgb))


def enlarged(backdrop: Backdrop, room: float) -> Backdrop:
    x, y, distance = backdrop.wall
    return backdrop._replace(wall=(x, y, distance * room), mappings=backdrop.mappings / (room, room, 1, 1))


def plain_look(colors: np.ndarray, heading: float) -> Look:
    """Return a bare grey room, lit from the camera's left, and smooth blocks whose edges are darker."""
    count = len(colors)
    light = Light(
        _towards(heading - 0.7, 0.9), ambient=0.62, direct=0.42, sky=0.1, shadow=0.22, softness=0.15
    )
    greys = np.array([np.full((4, 3), 205.0), np.full((4, 3), 232.0)])
    wall = (-math.sin(heading), math.cos(heading), 9.0)
    backdrop = Backdrop(wall, np.zeros(2, int), np.zeros((2, 4)), greys, falloff=(0.0, 0.0, 0.0))
    paints = np.array([_color(sum(hues) / 2, 0.8, 0.82) for hues, _, _ in PAINTS])
    wear = np.tile((0.025, -0.2), (count, 1))
    return Look(
        light,
        backdrop,
        Paint(paints[colors - 1], np.full(count, WOOD[0]), np.zeros((count, 4)), wear, np.ones((count, 3))),
    )


def nearest_paint(rgb: tuple[int, ...]) -> int:
    """Return the mask class whose paint is nearest in hue to a colour."""
    hues = np.mean([hue for hue, _, _ in PAINTS], axis=1)
    return int(np.abs((colorsys.rgb_to_hsv(*rgb)[0] - hues + 0.5) % 1 - 0.5).argmin()) + 1


def _towards(bearing: float, height: float) -> tuple[float, float, float]:
    return math.sin(bearing) * math.cos(height), -math.cos(bearing) * math.cos(height), math.sin(height)


def _between(rng: random.Random, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def _color(hue: float, saturation: float, value: float) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(hue % 1, saturation, 255 * value)


def _draw_light(rng: random.Random, heading: float) -> Light:
    direction = _towards(heading + _between(rng, -2.0, 2.0), _between(rng, 0.35, 1.35))
    direct = _between(rng, 0.05, 0.65)
    return Light(
        direction,
        ambient=_between(rng, 0.95, 1.05) - 0.75 * direct,
        direct=direct,
        sky=_between(rng, 0, 0.25),
        shadow=direct * _between(rng, 0.3, 1.0),
        softness=0.03 * 30 ** rng.random(),
    )


def _draw_backdrop(rng: random.Random, heading: float) -> Backdrop:
    if rng.random() < SHEET_SHARE:
        hue = _between(rng, 0.02, 0.14) if rng.random() < 0.7 else rng.random()
        saturation, value = _between(rng, 0, 0.2), _between(rng, 0.55, 0.92)
        textures = [rng.choice(CLOTH), rng.choice(CLOTH)]
        palettes = [
            _shades(hue, saturation, value, _between(rng, 0.02, 0.12)),
            _shades(hue, saturation, value * _between(rng, 0.75, 1), _between(rng, 0.05, 0.3)),
        ]
    else:
        textures = [rng.randrange(N_TEXTURES), rng.randrange(N_TEXTURES)]
        palettes = [_draw_palette(rng), _draw_palette(rng)]
    mappings = []
    for _ in range(2):
        density, turn = 8 * 4 ** rng.random(), rng.choice((0, 0.1, 7)) * rng.random()
        mappings.append((density * math.cos(turn), density * math.sin(turn), *_texture_offsets(rng)))
    facing = heading + _between(rng, -0.5, 0.5)
    return Backdrop(
        wall=(-math.sin(facing), math.cos(facing), _between(rng, 4, 9)),
        textures=np.array(textures),
        mappings=np.array(mappings),
        palettes=np.array(palettes),
        falloff=(_between(rng, -0.5, 0.5), _between(rng, -0.3, 0.5), _between(rng, 0, 1)),
    )


def _texture_offsets(rng: random.Random) -> tuple[float, float]:
    return 256 * rng.random(), 256 * rng.random()


def _shades(hue: float, saturation: float, value: float, contrast: float) -> list[tuple[float, float, float]]:
    return [_color(hue, saturation, value * (1 + contrast * step)) for step in (-1, -0.33, 0.33, 1)]


def _draw_palette(rng: random.Random) -> list[tuple[float, float, float]]:
    if rng.random() < 0.25:
        return [_color(rng.random(), 0.8 * rng.random() ** 2, _between(rng, 0.15, 1)) for _ in range(4)]
    return _shades(rng.random(), 0.7 * rng.random() ** 2, _between(rng, 0.2, 0.9), _between(rng, 0.05, 0.5))


def _draw_paint(rng: random.Random, colors: np.ndarray) -> Paint:
    roughness = rng.random()
    rows = np.array(
        [
            (
                *_color(*(_between(rng, *limits) for limits in PAINTS[color - 1])),
                *(roughness * _between(rng, 0.3, 1.4), _between(rng, 25, 70), *_texture_offsets(rng)),
                *(_between(rng, 0.015, 0.06), roughness * _between(rng, -0.35, 0.3)),
                *(1 + roughness * _between(rng, -0.1, 0.1) for _ in range(3)),
            )
            for color in colors
        ]
    )
    textures = np.array([rng.choice(WOOD) for _ in colors])
    return Paint(rows[:, :3].copy(), textures, rows[:, 3:7].copy(), rows[:, 7:9].copy(), rows[:, 9:].copy())
