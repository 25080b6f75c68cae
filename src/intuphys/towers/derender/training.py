"""Train the de-renderer's network, or its control, on pictures far more varied than the test set's."""

import colorsys
import hashlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch.utils.data import Dataset

from intuphys.towers.derender.marks import draw_edge_maps, encode_cells
from intuphys.towers.derender.network import CubeFinder, DirectControl
from intuphys.towers.nets.dataset import joint_targets
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.training import train
from intuphys.towers.world.boxes import Boxes, posed_boxes, upright_poses
from intuphys.towers.world.camera import REFERENCE_SIZE, Framing, View, aim_camera
from intuphys.towers.world.look import N_TEXTURES, Look, draw_look
from intuphys.towers.world.render import Stage
from intuphys.towers.world.scene import Scene, SceneTable
from intuphys.towers.world.statics import joint_margins
from intuphys.towers.world.variation import draw_colors, photograph

# Just enough to hold a tower, so that little of the training time goes on background.
WIDTH, HEIGHT = 112, 176
USUAL_FRAMING = Framing(elevation=(3, 28), focal_pixels=(300, 700), roll=3)
WIDE_FRAMING = Framing(elevation=(0, 45), focal_pixels=(220, 1400), roll=7)


class TowerWindows(Dataset):
    """An endless sequence of examples, each a function of the seed and its index."""

    def __init__(self, scenes: SceneTable, heights: Collection[int], seed: int) -> None:
        self._scenes, self._seed = scenes, seed
        self._rows = np.flatnonzero(scenes.summary["n_blocks"].isin(heights))

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self._seed, index])
        scene = self._scenes[int(rng.choice(self._rows))]
        tower = _handmade_tower(scene, rng)

        framing = WIDE_FRAMING if rng.random() < 0.3 else USUAL_FRAMING
        block_pixels = rng.triangular(23, 36, min(52, HEIGHT / (scene.n_blocks + 0.3)))
        middle = tower.centres.mean(axis=0)
        camera = aim_camera(middle, block_pixels, framing, rng)
        whole = camera.view(REFERENCE_SIZE)
        slack = np.maximum(np.array([WIDTH, HEIGHT]) - block_pixels * np.array([2, scene.n_blocks + 0.5]), 8)
        left, top = whole.project(middle) - (WIDTH / 2, HEIGHT / 2) + slack * rng.uniform(-0.5, 0.5, 2)
        has_tower = rng.random() > 0.04
        if not has_tower:
            left += rng.choice((-1, 1)) * (WIDTH + block_pixels)
        view = whole.window(float(left), float(top), WIDTH, HEIGHT)

        boxes, n_cubes = _with_strays(tower, camera.heading, rng)
        colors = draw_colors(len(boxes.centres), rng)
        stage = Stage(view, _repainted(draw_look(int(rng.integers(2**32)), colors, camera.heading), rng))
        stage.backdrop = _cluttered(stage.backdrop, view, rng)
        return {
            "image": photograph(stage.image(boxes), rng),
            "edges": draw_edge_maps(view, boxes, n_cubes),
            "cells": encode_cells(view, boxes, n_cubes),
            "fell": np.array(scene.fell, np.float32),
            "joints": joint_targets(replace(scene, camera=camera)) * (1 if has_tower else np.nan),
            "has_tower": np.array(has_tower, np.float32),
        }


def _handmade_tower(scene: Scene, rng: np.random.Generator) -> Boxes:
    """Return the tower with uneven blocks. One that falls may have begun to tip."""
    unevenness = rng.choice((0, 0.015, 0.03))
    half_sizes = scene.half_sizes * (1 + unevenness * rng.standard_normal((scene.n_blocks, 3)))
    tower = posed_boxes(half_sizes, scene.poses[0])
    centres, rotations = tower.centres, tower.rotations
    rotations += 0.7 * unevenness * rng.standard_normal(rotations.shape)  # sawn askew
    centres[:, 2] = 2 * half_sizes[:, 2].cumsum() - half_sizes[:, 2]
    if scene.fell and rng.random() < 0.4:
        yaws = np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0])
        below = int(joint_margins(centres, yaws, half_sizes).argmin())
        above = slice(below + 1, None)
        lean = (centres[above].mean(axis=0) - centres[below]) * (1, 1, 0)
        lean /= np.linalg.norm(lean)
        pivot = centres[below] + 0.5 * lean + (0, 0, half_sizes[below, 2])
        half_angle = min(rng.exponential(0.08), 0.35) / 2
        turned = [*pivot, *np.cross((0, 0, 1), lean) * np.sin(half_angle), np.cos(half_angle)]
        (tip,) = posed_boxes(half_sizes[:1], np.array([turned])).rotations
        centres[above] = pivot + (centres[above] - pivot) @ tip.T
        rotations[above] = tip @ rotations[above]
    return tower


def _with_strays(tower: Boxes, heading: float, rng: np.random.Generator) -> tuple[Boxes, int]:
    """Perhaps add a loose cube and an odd box. Return all boxes, cubes first, and the number of cubes."""
    loose_cube, other_box = rng.random(2) < 0.2
    strays = []
    if loose_cube:
        strays.append(((0.5, 0.5, 0.5), heading + rng.uniform(-np.pi, np.pi), rng.uniform(1.5, 2.3)))
    if other_box:
        shape = rng.permutation([rng.uniform(0.04, 0.25), rng.uniform(0.1, 0.7), rng.uniform(0.6, 1.3)])
        strays.append((tuple(shape), heading + rng.uniform(0, np.pi), rng.uniform(2.3, 3.2)))
    for half_size, bearing, distance in strays:
        centre = np.array([[distance * np.cos(bearing), distance * np.sin(bearing), half_size[2]]])
        stray = posed_boxes(np.array([half_size]), upright_poses(centre, rng.uniform(0, np.pi, 1)))
        tower = Boxes(*(np.concatenate(pair) for pair in zip(tower, stray, strict=True)))
    return tower, len(tower.centres) - int(other_box)


def _repainted(look: Look, rng: np.random.Generator) -> Look:
    """Half the time, give the blocks any colours at all, or all the same one, and harsher light."""
    choice, count = rng.random(), len(look.paint.colors)
    if choice < 0.5:
        return look
    hsv = rng.uniform((0, 0, 25), (1, 1, 255), (count, 3)) ** (1, 0.6, 1)
    if choice > 0.9:
        hsv = hsv[0] * rng.uniform(0.94, 1, (count, 3))
    colors = np.array([colorsys.hsv_to_rgb(*color) for color in hsv])
    paint = look.paint._replace(colors=colors)
    if rng.random() < 0.2:  # printed or patterned
        paint = paint._replace(
            textures=rng.integers(N_TEXTURES, size=count), grain=paint.grain * (0.7, 1.5, 1, 1)
        )
    light = look.light._replace(ambient=look.light.ambient * float(rng.choice((1, 1, 0.8, 0.6))))
    return look._replace(paint=paint, light=light)


def _cluttered(backdrop: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
    """Perhaps draw poles, balls and patches behind the blocks, and put the room out of focus."""
    picture = Image.fromarray(backdrop)
    pen = ImageDraw.Draw(picture, "RGBA")
    for _ in range(rng.choice((0, 0, 0, 1, 2, 5))):
        x, y = rng.uniform(0, (view.width, view.height))
        pale = rng.random() < 0.4
        rgb = rng.integers(215, 245, 3) if pale else rng.integers(0, 255, 3)
        fill = (*rgb.tolist(), int(rng.integers(90, 256)) if pale else 255)
        radius, shape = rng.uniform(5, 26), rng.integers(3)
        if shape == 0:
            pen.line([x, y, *rng.normal((x, y), 90)], fill, int(radius / 1.5))
        elif shape == 1:
            pen.ellipse([x - radius, y - radius, x + radius, y + radius * rng.uniform(0.3, 1.5)], fill)
        else:
            pen.regular_polygon((x, y, radius), int(rng.choice((3, 5, 8))), rng.uniform(0, 360), fill)
    if rng.random() < 0.3:
        picture = picture.filter(ImageFilter.BoxBlur(rng.uniform(0.4, 2)))
    return np.asarray(picture)


VALIDATION_EXAMPLES_PER_STEP = 0.01


def train_network(
    model: str,
    direct: bool,
    heights: list[int],
    schedule: Schedule,
    seed: int,
    scenes: Path,
    validation_scenes: Path,
    checkpoint: Path,
    weights: Path,
    curve: Path,
    threads: int = 1,
) -> None:
    """Train the network that finds cubes, or its `direct` control, on towers of the given `heights`."""
    torch.manual_seed(seed)
    unseen = TowerWindows(SceneTable.read(validation_scenes), heights, seed + 1)
    train(
        model,
        DirectControl() if direct else CubeFinder(),
        TowerWindows(SceneTable.read(scenes), heights, seed),
        schedule,
        description={
            "model": model,
            "architecture": (DirectControl if direct else CubeFinder).STORED_AS,
            "heights": heights,
            "steps": schedule.steps,
            "scenes_sha256": hashlib.sha256(scenes.read_bytes()).hexdigest(),
        },
        weights=weights,
        curve=curve,
        checkpoint=checkpoint,
        validation=torch.utils.data.Subset(
            unseen, range(8 + int(VALIDATION_EXAMPLES_PER_STEP * schedule.steps))
        ),
        seed=seed,
        threads=threads,
    )
