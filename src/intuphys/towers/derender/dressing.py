"""How the training pictures look: far more colours, surfaces, lamps and rooms than the paper has."""

import colorsys
import math
import random
import string
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter

from intuphys.towers.world.boxes import Boxes, block_at, local_point, pixel_kernel
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import N_TEXTURES, SIDE, Backdrop, Light, Paint, draw_look, texture_bank
from intuphys.towers.world.shading import cast_shadows, paint_backdrop, paint_boxes
from intuphys.towers.world.variation import blur
from intuphys.towers.world.visibility import visible_faces

STREAKS, FLOORS = range(N_TEXTURES, N_TEXTURES + 8), range(N_TEXTURES + 8, N_TEXTURES + 20)


def dressed(view: View, boxes: Boxes, heading: float, as_paper: float, rng: random.Random) -> np.ndarray:
    """Return a picture of the boxes. `as_paper` is the chance that they look like the paper's."""
    count, bank = len(boxes.centres), _textures()
    colors = np.resize(rng.sample(range(1, 5), 4), count)
    light, backdrop, paint = draw_look(rng.getrandbits(32), colors, heading)
    fill, printed = 0.0, 0.0
    if rng.random() > as_paper:
        is_alike = rng.random() < 0.33
        paint = _surfaced(paint._replace(colors=_colors(count, is_alike, rng)), rng)
        light, fill = _lamps(light, rng)
        backdrop, printed = _room(backdrop, rng), 0.55 if is_alike else 0.12
    image = _cluttered(paint_backdrop(view, backdrop, bank), rng)
    cast_shadows(image, view, boxes, light, backdrop.wall)
    paint_boxes(image, view, boxes, light, paint, bank)
    if fill:  # a second lamp, at the camera
        more, at_camera = np.zeros_like(image), tuple((-view.axes[2]).tolist())
        paint_boxes(more, view, boxes, Light(at_camera, 0.0, fill, 0.0, 0.0, NO_SHADOWS), paint, bank)
        image += np.minimum(more, 255 - image)
    if rng.random() < printed:
        faces, depths, _ = visible_faces(view, boxes)
        _print_on(image, view, boxes, faces, depths, _prints(), *_choose_prints(paint.colors, rng))
    return image


@cache
def _textures() -> np.ndarray:
    """Return the world's textures, and after them plain grains and busy floors."""
    rng = np.random.default_rng(15)

    def noise(*widths: float) -> np.ndarray:
        values = gaussian_filter(rng.standard_normal((SIDE, SIDE)), widths, mode="wrap")
        return values / values.std()

    rows, columns = np.mgrid[:SIDE, :SIDE]
    grains = [(0.5, 9), (1, 14), (0.7, 40), (2, 25)]
    pages = [0.75 + 0.06 * noise(*widths[::turn]) for widths in grains for turn in (1, -1)]
    for side in (32, 64, 128):
        tiles = rng.random((SIDE // side,) * 2)[rows // side, columns // side]
        across = np.where((rows // side + columns // side) % 2, rows, columns)
        pages += [
            0.5 + 0.25 * noise(side / 50, side / 50),  # gravel
            0.5 + 0.15 * noise(side / 100, side / 100) + 0.15 * noise(side / 12, side / 12),
            (tiles + 0.2 * noise(0.6, 0.6) * (tiles > 0.5)) * (np.minimum(rows % side, columns % side) > 1),
            (0.5 + 0.3 * tiles + 0.08 * noise(1, 3)) * (across % (side // 4) > 0),  # parquet
        ]
    extra = np.pad(255 * np.clip(pages, 0, 1), ((0, 0), (0, 1), (0, 1)), mode="wrap").astype(np.uint8)
    return np.concatenate([texture_bank(), extra])


def _any_color(rng: random.Random) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(rng.random(), rng.random() ** 0.6, 25 + 230 * rng.random() ** 0.6)


def _wooden(rng: random.Random) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(rng.uniform(0.05, 0.12), rng.uniform(0.2, 0.65), rng.uniform(110, 245))


def _colors(count: int, is_alike: bool, rng: random.Random) -> np.ndarray:
    if is_alike:
        white = colorsys.hsv_to_rgb(rng.random(), 0.08 * rng.random(), rng.uniform(190, 255))
        color, spread = rng.choice((_wooden(rng), _wooden(rng), white, _any_color(rng))), rng.random() ** 2
        return np.outer([1 - 0.25 * spread * rng.random() for _ in range(count)], color)
    if rng.random() < 0.5:
        return np.array([_any_color(rng) for _ in range(count)])
    first, hues = rng.choice((0, 6 * rng.random())), rng.sample(range(6), 6)  # the purest colours
    purity, value = 1 - 0.3 * rng.random() ** 4, rng.uniform(190, 255)
    return np.array([colorsys.hsv_to_rgb((first + hues[n % 6]) / 6 % 1, purity, value) for n in range(count)])


def _surfaced(paint: Paint, rng: random.Random) -> Paint:
    choice, count = rng.random(), len(paint.colors)
    if choice < 0.2:
        return paint
    if choice < 0.27:
        textures = np.array(rng.choices(range(N_TEXTURES), k=count))
        return paint._replace(textures=textures, grain=paint.grain * (0.7, 1.5, 1, 1))
    grain = paint.grain.copy()
    grain[:, 0] = rng.uniform(0.3, 1.8) if choice < 0.5 else 0
    wear = paint.wear * (1, rng.random() < 0.15)
    return Paint(paint.colors, np.array(rng.choices(STREAKS, k=count)), grain, wear, np.ones((count, 3)))


NO_SHADOWS = 1e3  # a softness


def _lamps(light: Light, rng: random.Random) -> tuple[Light, float]:
    """Return the main lamp, and the strength of another at the camera."""
    choice, shadow = rng.random(), rng.uniform(0.1, 0.7)
    if choice < 0.3:
        return light._replace(ambient=light.ambient * rng.uniform(0.6, 1)), 0
    if choice < 0.65:  # flat, as simple renderers shade
        softness, ambient = rng.choice((0.01, 0.1, NO_SHADOWS)), rng.uniform(0.45, 0.8)
        return Light(light.direction, ambient, rng.uniform(0.9, 1.3) - ambient, 0.0, shadow, softness), 0
    bearing, height = rng.uniform(-math.pi, math.pi), rng.uniform(0.45, 1.5)
    direction = math.cos(bearing) * math.cos(height), math.sin(bearing) * math.cos(height), math.sin(height)
    harsh = Light(direction, rng.uniform(0.03, 0.3), rng.uniform(0.3, 0.9), 0.0, shadow, 0.01)
    return harsh, rng.uniform(0.35, 0.75)


def _room(backdrop: Backdrop, rng: random.Random) -> Backdrop:
    textures, mappings, palettes = backdrop.textures, backdrop.mappings, backdrop.palettes
    for surface in range(2):
        if (choice := rng.random()) < 0.35:
            continue
        textures[surface] = rng.choice(FLOORS if choice > 0.6 else STREAKS)
        mappings[surface, :2] *= rng.uniform(0.6, 2)
        color = np.array(rng.choice((_wooden(rng), _any_color(rng), (rng.uniform(30, 255),) * 3)))
        contrast = 0 if choice < 0.48 else rng.random()
        palettes[surface] = np.outer(1 + contrast * np.array([-0.9, -0.35, 0.1, 0.5]), color).clip(0, 255)
        if choice > 0.9:
            palettes[surface, rng.randrange(4)] = _any_color(rng)
    x, y, distance = backdrop.wall
    return backdrop._replace(wall=(x, y, distance * rng.choice((1, 1, 2))))


def _cluttered(backdrop: np.ndarray, rng: random.Random) -> np.ndarray:
    """Perhaps draw poles, discs, patches and shade behind the blocks, and put the room out of focus."""
    if count := rng.choice((0, 0, 0, 1, 2, 5)):
        picture, (height, width, _) = Image.fromarray(backdrop), backdrop.shape
        pen = ImageDraw.Draw(picture, "RGBA")
        for _ in range(count):
            x, y, radius = width * rng.random(), height * rng.random(), width * rng.uniform(0.04, 0.23)
            pale = (*(rng.randrange(215, 245) for _ in range(3)), rng.randrange(90, 256))
            fill = pale if rng.random() < 0.4 else (*rng.randbytes(3), 255)
            if (shape := rng.randrange(4)) == 0:
                pen.line([x, y, rng.gauss(x, width), rng.gauss(y, width)], fill, int(radius / 1.5))
            elif shape == 1:
                pen.ellipse([x - radius, y - radius, x + radius, y + radius * rng.uniform(0.3, 1.5)], fill)
            elif shape == 2:
                pen.regular_polygon((x, y, radius), rng.choice((3, 5, 8)), rng.uniform(0, 360), fill)
            else:
                pen.regular_polygon((x, y, 7 * radius), 4, 360 * rng.random(), (0, 0, 0, rng.randrange(200)))
        backdrop = np.array(picture)
    return blur(backdrop, rng.uniform(0.4, 1.6)) if rng.random() < 0.25 else backdrop


PIPS, TAPE, LETTERS, LABELS = range(4)
PRINT_SIDE, PRINTS_OF_A_KIND = 48, 60


@cache
def _prints() -> np.ndarray:
    """Return how much ink covers each face (prints, PRINT_SIDE, PRINT_SIDE), one kind after another."""
    rng, pages = random.Random(15), []
    for kind in np.repeat(range(4), PRINTS_OF_A_KIND):
        page = Image.new("L", (96, 96))
        _draw_print(ImageDraw.Draw(page), kind, rng)
        page = page.rotate(90 * rng.randrange(4)).reduce(96 // PRINT_SIDE)
        pages.append(np.asarray(page.filter(ImageFilter.GaussianBlur(0.4))))
    return np.array(pages)


def _draw_print(pen: ImageDraw.ImageDraw, kind: int, rng: random.Random) -> None:
    def letters(most: int) -> str:
        return "".join(rng.choices(string.ascii_uppercase + string.digits, k=rng.randint(1, most)))

    if kind == PIPS:
        count, apart, radius = rng.randint(1, 6), rng.uniform(20, 28), rng.uniform(6, 11)
        pairs = [(-1, -1), (1, 1), (1, -1), (-1, 1), (1, 0), (-1, 0)][: count // 2 * 2]
        for across, down in pairs + [(0, 0)] * (count % 2):
            x, y = 48 + apart * across, 48 + apart * down
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    elif kind == TAPE:
        half, middle = rng.uniform(4, 12), rng.choice((48, 48, rng.uniform(20, 76)))
        pen.rectangle((middle - half, 0, middle + half, rng.choice((96, rng.uniform(15, 40)))), 90)
        if rng.random() < 0.5:
            pen.text(
                (rng.uniform(4, 30), rng.uniform(10, 70)), letters(8), 255, font_size=rng.randint(10, 22)
            )
    elif kind == LETTERS:
        if inset := rng.choice((0, rng.uniform(1, 12), rng.uniform(4, 9))):
            pen.rectangle((inset, inset, 95 - inset, 95 - inset), outline=255, width=rng.randint(2, 8))
        size, bold = rng.randint(45, 80), rng.randrange(3)
        pen.text((48, 48), letters(1), 255, font_size=size, anchor="mm", stroke_width=bold)
    else:
        for _ in range(rng.randint(1, 4)):
            x, y = rng.uniform(0, 70), rng.uniform(0, 70)
            draw = rng.choice((pen.rectangle, pen.ellipse))
            draw((x, y, x + rng.uniform(8, 50), y + rng.uniform(8, 50)), rng.randrange(100, 256))
            pen.text((x + 2, y + 2), letters(6), rng.choice((0, 255)), font_size=rng.randint(10, 26))


def _choose_prints(colors: np.ndarray, rng: random.Random) -> tuple[np.ndarray, np.ndarray]:
    """Return a print for every face, and the factors by which its ink changes the paint."""
    kind, faces = rng.choice((PIPS, PIPS, TAPE, TAPE, LETTERS, LABELS)), 3 * len(colors)
    pages = kind * PRINTS_OF_A_KIND + np.array(rng.choices(range(PRINTS_OF_A_KIND), k=faces))
    if kind in (LETTERS, LABELS):
        inks = np.array([_any_color(rng) for _ in range(faces)])
    else:
        is_light = rng.random() < (0.8 if colors.mean() < 120 else 0.1)
        inks = np.full((faces, 3), rng.uniform(210, 255) if is_light else rng.uniform(0, 70))
    return pages, inks / colors.max(axis=1).repeat(3)[:, None]


@pixel_kernel
def _print_on(
    image: np.ndarray,
    view: View,
    boxes: Boxes,
    faces: np.ndarray,
    depths: np.ndarray,
    prints: np.ndarray,
    pages: np.ndarray,
    inks: np.ndarray,
) -> None:
    for row in range(view.height):
        for column in range(view.width):
            face = faces[row, column]
            if face < 0:
                continue
            block, depth = block_at(boxes, face // 3), depths[row, column]
            x, y, z = pixel_ray(view, column + 0.5, row + 0.5)
            place = local_point(
                block, (view.eye[0] + depth * x, view.eye[1] + depth * y, view.eye[2] + depth * z)
            )
            first, second = (face + 1) % 3, (face + 2) % 3
            u, v = place[first] / block.half_size[first], place[second] / block.half_size[second]
            texel_u = min(max(int((u + 1) * PRINT_SIDE / 2), 0), PRINT_SIDE - 1)
            texel_v = min(max(int((v + 1) * PRINT_SIDE / 2), 0), PRINT_SIDE - 1)
            cover = prints[pages[face], texel_v, texel_u] / 255
            lit = max(image[row, column, 0], image[row, column, 1], image[row, column, 2])
            for channel in range(3):
                inked = min(lit * inks[face, channel], 255.0)
                image[row, column, channel] += int(cover * (inked - image[row, column, channel]))
