"""How often the shipped de-renderer is right, refuses, or is sure and wrong, on pictures by PyBullet.

Half of each kind of tower falls, by statics, and none is within 0.03 block widths of tipping.
"""

import colorsys
import io
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from intuphys.towers.photo_answers import Derenderer
from intuphys.towers.scoring.shape_sets import score_shape_sets
from intuphys.towers.world.generation import draw_stack
from intuphys.towers.world.simulation import pybullet
from intuphys.towers.world.statics import joint_margins

COUNT = int(sys.argv[1]) if len(sys.argv) > 1 else 40  # of each kind
FACE = 64  # pixels of texture; six faces lie side by side
rng = np.random.default_rng(1)
Blocks = tuple[np.ndarray, np.ndarray, np.ndarray]  # centres, yaws and half sizes


def stack(falls: bool, sizes: float = 0, proportions: float = 0) -> Blocks:
    while True:
        count = int(rng.integers(2, 6))
        centres, yaws = draw_stack(count, rng)
        half_sizes = 0.5 * np.exp(rng.normal(0, sizes, (count, 1)) + rng.normal(0, proportions, (count, 3)))
        centres[:, 2] = 2 * half_sizes[:, 2].cumsum() - half_sizes[:, 2]
        margin = joint_margins(centres, yaws, half_sizes).min()
        if (margin < 0) == falls and 0.03 < abs(margin) < 0.5:
            return centres, yaws, half_sizes


def bridge(falls: bool) -> Blocks:
    gap, load = rng.uniform(0.52, 0.65), 0.65 if falls else rng.uniform(-0.25, 0.25)
    centres = np.array([(-gap, 0, 0.5), (gap, 0, 0.5), (0, 0, 1.5), (load, 0, 2.5)])
    return centres, np.zeros(4), np.full((4, 3), 0.5)


def jenga(falls: bool) -> Blocks:
    levels = [[(-1, 0, 1), (-1, 0, 1), (-1, 1), (0, 1)][rng.integers(4)] for _ in range(rng.integers(6, 13))]
    levels[3] = (1,) if falls else (-1, 1)
    bars = [(level, side) for level, sides in enumerate(levels) for side in sides]
    centres = [
        (side / 2 * (level % 2), side / 2 * (1 - level % 2), 0.15 + 0.3 * level) for level, side in bars
    ]
    yaws = [level % 2 * np.pi / 2 for level, _ in bars]
    return np.array(centres), np.array(yaws), np.tile((0.75, 0.245, 0.148), (len(bars), 1))


def paint(value: float = 1) -> tuple[int, ...]:
    color = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.5, 1), value * rng.uniform(0.6, 1))
    return tuple(int(255 * channel) for channel in color)


def grain(color: np.ndarray, size: tuple[int, int], blur: np.ndarray) -> Image.Image:
    noise = gaussian_filter(rng.normal(size=size), blur)[..., None]
    return Image.fromarray(np.clip(color * (1 + 0.06 * noise / noise.std()), 0, 255).astype(np.uint8))


def surface(kind: str) -> Image.Image:
    if kind == "wood":
        return grain(
            rng.uniform(0.85, 1.1) * np.array([215, 170, 115]), (FACE, 6 * FACE), rng.permutation([1, 14])
        )
    ground = {"pips": (245, 245, 240), "tape": (180, 140, 90), "letters": (225, 195, 150)}.get(kind, paint())
    faces = Image.new("RGB", (6 * FACE, FACE), ground)
    pen = ImageDraw.Draw(faces)
    for left, pips in zip(range(0, 6 * FACE, FACE), rng.permutation(6) + 1, strict=True):
        if kind == "pips":
            pairs = [(-1, -1), (1, 1), (1, -1), (-1, 1), (1, 0), (-1, 0)][: pips // 2 * 2]
            for x, y in pairs + [(0, 0)] * (pips % 2):
                pen.circle((left + 32 + 16 * x, 32 + 16 * y), 6, "black")
        elif kind == "tape":
            pen.rectangle((left + 27, 0, left + 37, rng.choice((14, FACE))), (144, 112, 72))
            pen.text((left + 6, 36), "FRAGILE" if pips < 3 else "", "black")
        elif kind == "letters":
            pen.rectangle((left + 4, 4, left + 59, 59), outline=(ink := paint(0.7)), width=3)
            pen.text((left + 32, 32), chr(64 + pips), ink, font_size=44, anchor="mm")
    return faces


def cube_mesh() -> dict[str, list]:
    mesh: dict[str, list] = {"vertices": [], "normals": [], "uvs": [], "indices": list(range(36))}
    for face, (axis, sign) in enumerate(product(range(3), (1, -1))):
        normal, across, up = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)):
            mesh["vertices"].append((normal + x * across + y * up).tolist())
            mesh["normals"].append(normal.tolist())
            mesh["uvs"].append([(face + 0.5 + 0.49 * x) / 6, 0.5 + 0.49 * y])
    return mesh


def photograph(blocks: Blocks, kind: str, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return a picture from a random camera, and which of its pixels show the tower."""
    pybullet.resetSimulation()
    floor = (0, 0, -0.1), 1, np.array([9, 9, 0.1])
    ground = grain(rng.uniform(90, 210) + rng.normal(0, 18, 3), (256, 256), rng.uniform(0.7, 5, 2))
    for centre, yaw, half_size in [floor, *zip(*blocks, strict=True)]:
        mesh = cube_mesh()
        mesh["vertices"] = (mesh["vertices"] * half_size).tolist()
        look = pybullet.createVisualShape(pybullet.GEOM_MESH, **mesh)
        body = pybullet.createMultiBody(
            0, -1, look, list(centre), pybullet.getQuaternionFromEuler([0, 0, yaw])
        )
        (surface(kind) if body else ground).save(path := folder / f"{rng.integers(2**62)}.png")
        pybullet.changeVisualShape(body, -1, textureUniqueId=pybullet.loadTexture(str(path)))
    top, field = (blocks[0] + blocks[2])[:, 2].max(), rng.uniform(28, 55)
    distance = max(top + 0.6, 3.2) * rng.uniform(1.2, 1.6) / 2 / np.tan(np.radians(field / 2))
    target, heading = (*blocks[0].mean(axis=0)[:2], top / 2), rng.uniform(-40, 40)
    view = pybullet.computeViewMatrixFromYawPitchRoll(target, distance, heading, -rng.uniform(6, 28), 0, 2)
    light = rng.uniform((-9, -9, 6), (9, -2, 12))
    projection = pybullet.computeProjectionMatrixFOV(field, 1, 0.1, 100)
    *_, rgba, _, bodies = pybullet.getCameraImage(256, 256, view, projection, shadow=1, lightDirection=light)
    pixels, bodies = np.reshape(rgba, (256, 256, 4))[..., :3].astype(np.uint8), np.reshape(bodies, (256, 256))
    pixels[bodies < 0] = rng.uniform(140, 240) + rng.normal(0, 5, 3)
    Image.fromarray(pixels).save(saved := io.BytesIO(), "JPEG", quality=90)
    return np.array(Image.open(saved)), bodies > 0


def spoiled(picture: np.ndarray, tower: np.ndarray) -> dict[str, np.ndarray]:
    (top, left), (bottom, right) = np.percentile(np.argwhere(tower), (0, 100), axis=0)
    share, angle = rng.uniform(0.1, 0.4), rng.choice((-1, 1)) * rng.uniform(8, 90)
    cuts = (
        picture[int(top + share * (bottom - top)) :],
        picture[: int(bottom - share * (bottom - top))],
        picture[:, int(left + share * (right - left)) :],
    )
    turned = Image.fromarray(picture).rotate(angle, Image.Resampling.BICUBIC, fillcolor="grey")
    return {"cut": cuts[rng.integers(3)], "turned": np.array(turned), "upside down": picture[::-1, ::-1]}


KINDS = {
    "painted cubes": (stack, "paint"),
    "unequal painted cubes": (lambda falls: stack(falls, 0.22), "paint"),
    "unequal wooden cuboids": (lambda falls: stack(falls, 0.15, 0.2), "wood"),
    "cardboard boxes": (lambda falls: stack(falls, 0.15, 0.2), "tape"),
    "dice": (stack, "pips"),
    "alphabet blocks": (stack, "letters"),
    "bridges": (bridge, "paint"),
    "Jenga": (jenga, "wood"),
}


def main() -> None:
    torch.set_num_threads(1)
    pybullet.connect(pybullet.DIRECT)
    judge, rows = Derenderer(), []
    with TemporaryDirectory() as folder:
        for (name, (build, kind)), falls in product(KINDS.items(), [False, True] * (COUNT // 2)):
            picture, tower = photograph(build(falls), kind, Path(folder))
            pictures = {name: picture} | (spoiled(picture, tower) if name == "painted cubes" else {})
            rows += [(each, falls, judge(pixels).p_fall) for each, pixels in pictures.items()]
    answers = pd.DataFrame(rows, columns=["shapes", "fell", "p_fall"]).astype({"p_fall": float})
    scores = score_shape_sets(answers.assign(model="derender", split="all")).set_index("shapes")
    print(scores[["n", "accuracy", "refused", "sure_and_wrong"]].round(3).to_string())


if __name__ == "__main__":
    main()
