"""Train the de-renderer's network, or its control, on pictures far more varied than the test set's."""

import hashlib
import math
import random
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Dataset

from intuphys.towers.derender.dressing import dressed
from intuphys.towers.derender.marks import IS_INVERTED, IS_SIDEWAYS, encode_cells
from intuphys.towers.derender.network import COARSEST_STRIDE, OUTSIDE, BlockFinder, DirectControl
from intuphys.towers.derender.strokes import N_KINDS, draw_edge_maps
from intuphys.towers.derender.structures import any_stack, crowded, handmade, with_loose_block
from intuphys.towers.nets.dataset import joint_targets
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.training import train
from intuphys.towers.world.boxes import Boxes, corners
from intuphys.towers.world.camera import Camera, View
from intuphys.towers.world.scene import SceneTable
from intuphys.towers.world.variation import photograph
from intuphys.towers.world.visibility import NOTHING, visible_boxes

# Just enough to hold a tower, so that little of the training time goes on background.
WIDTH, HEIGHT = 112, 176
SUBJECTS = {"cubes": 0.35, "cuboids": 0.25, "mixed": 0.33, "crowded": 0.07}
TURNED, LOOSE, EMPTY, CUT = 0.05, 0.15, 0.025, 0.15  # shares of the pictures
ENLARGED = 0.45  # and the share drawn with fewer pixels, as a tower is that is small in its picture


class TowerWindows(Dataset):
    """An endless sequence of examples, each a function of the seed and its index.

    The cubes come from `scenes`. Every other column is made here, with as many blocks as one of those.
    """

    def __init__(self, scenes: SceneTable, heights: Collection[int], seed: int) -> None:
        self._scenes, self._seed = scenes, seed
        self._rows = np.flatnonzero(scenes.summary["n_blocks"].isin(heights))

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        arrays = np.random.default_rng([self._seed, index])
        rng = random.Random(int(arrays.integers(2**63)))  # far quicker than NumPy for single numbers
        scene = self._scenes[int(self._rows[rng.randrange(len(self._rows))])]
        (subject,) = rng.choices(list(SUBJECTS), list(SUBJECTS.values()))
        if subject in ("cuboids", "mixed"):
            scene = any_stack(scene, subject == "mixed", rng)
        boxes, flags = crowded(rng) if subject == "crowded" else handmade(scene, arrays, subject == "cubes")

        is_turned = rng.random() < TURNED
        roll = rng.choice((math.pi, rng.uniform(0.5, 2.1), -rng.uniform(0.5, 2.1))) if is_turned else 0
        points = corners(boxes)
        camera, view = _aim(points.reshape(-1, 3), subject == "cubes", roll, rng)
        if rng.random() < LOOSE and subject != "crowded":
            boxes, flags = with_loose_block((boxes, flags), rng)
        flags[:, IS_SIDEWAYS], flags[:, IS_INVERTED] = is_turned and roll != math.pi, roll == math.pi

        image = _picture(view, boxes, camera.heading, 0.55 if subject == "cubes" else 0.1, rng, arrays)
        is_plain = subject != "crowded" and not is_turned
        edges = draw_edge_maps(view, boxes) if is_plain else np.zeros((HEIGHT, WIDTH, N_KINDS), np.uint8)
        shown, (low, high) = visible_boxes(view, boxes), _frame(rng)
        for outside in np.s_[: low[1]], np.s_[high[1] :], np.s_[:, : low[0]], np.s_[:, high[0] :]:
            image[outside], edges[outside], shown[outside] = OUTSIDE, 0, NOTHING
        centres = view.project(points.mean(axis=1))
        has_tower = is_plain and bool(((low < centres) & (centres < high)).all())
        return {
            "image": image,
            "edges": edges,
            "cells": encode_cells(view, boxes, flags, shown),
            "is_plain": np.array(is_plain, np.float32),
            "fell": np.array(scene.fell, np.float32),
            "joints": joint_targets(replace(scene, camera=camera)) * (1 if has_tower else np.nan),
            "has_tower": np.array(has_tower, np.float32),
        }


def _aim(points: np.ndarray, is_paper: bool, roll: float, rng: random.Random) -> tuple[Camera, View]:
    """Return a camera, and a window of its picture on these points or now and then beside them."""
    low, high = points.min(axis=0), points.max(axis=0)
    middle, tall = (low + high) / 2, high[2]
    if rng.random() < 0.25:  # as at the search for a tower
        pixels = 13 * 5 ** rng.random()
    else:
        pixels = rng.triangular(26, max(min(48, HEIGHT / (tall + 0.3)), 40), 36)
    if rng.random() < (0.7 if is_paper else 0.25):
        elevation, distance, askew = rng.uniform(0.05, 0.5), 8 * 2.5 ** rng.random(), 0.03
    else:
        elevation, distance = rng.triangular(-0.15, 1, 0.15), (2.5 + 0.7 * tall) * 7 ** rng.random() ** 1.5
        askew = rng.choice((0.01, 0.04, 0.15))
    elevation = max(elevation, math.asin((0.7 - middle[2]) / distance))  # the eye stays above the floor
    heading, flat = rng.uniform(-math.pi, math.pi), distance * math.cos(elevation)
    back = flat * math.sin(heading), -flat * math.cos(heading), distance * math.sin(elevation)
    x, y, z = middle + back
    off_axis = min(2.5 / distance, 0.35)
    pan, tilt = (off_axis * rng.triangular(-1, 1) for _ in range(2))
    camera = Camera(x, y, z, heading + pan, elevation + tilt, roll + rng.gauss(0, askew), pixels * distance)
    whole = camera.view(1)
    seen = whole.project(points)
    slack = np.maximum(np.abs((WIDTH, HEIGHT) - np.ptp(seen, axis=0)), 16)
    shift = slack * (rng.uniform(-0.55, 0.55), rng.uniform(-0.55, 0.55))
    left, top = (seen.min(axis=0) + seen.max(axis=0) - (WIDTH, HEIGHT)) / 2 + shift
    if rng.random() < EMPTY:
        left += rng.choice((-1, 1)) * (WIDTH + pixels)
    return camera, whole.window(float(left), float(top), WIDTH, HEIGHT)


def _picture(
    view: View, boxes: Boxes, heading: float, as_paper: float, rng: random.Random, arrays: np.random.Generator
) -> np.ndarray:
    if rng.random() > ENLARGED:
        return photograph(dressed(view, boxes, heading, as_paper, rng), arrays)
    scale = rng.randrange(7, COARSEST_STRIDE) / COARSEST_STRIDE  # which leaves both sides whole numbers
    focal, x, y = (scale * each for each in (view.focal, view.centre_x, view.centre_y))
    small = View(view.axes, view.eye, focal, x, y, round(scale * WIDTH), round(scale * HEIGHT))
    picture = Image.fromarray(photograph(dressed(small, boxes, heading, as_paper, rng), arrays))
    return np.array(picture.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS))


def _frame(rng: random.Random) -> np.ndarray:
    """Return two corners of the part of the window that the picture covers."""
    frame = np.array([(0, 0), (WIDTH, HEIGHT)])
    if rng.random() < CUT:
        corner, axis = rng.choice(((0, 1), (0, 1), (1, 1), (0, 0), (1, 0)))
        frame[corner, axis] += (1 - 2 * corner) * int(frame[1, axis] * rng.uniform(0.03, 0.42))
    return frame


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
    """Train the network that finds blocks, or its `direct` control, on towers of the given `heights`."""
    torch.manual_seed(seed)
    unseen = TowerWindows(SceneTable.read(validation_scenes), heights, seed + 1)
    train(
        model,
        DirectControl() if direct else BlockFinder(),
        TowerWindows(SceneTable.read(scenes), heights, seed),
        schedule,
        description={
            "model": model,
            "architecture": (DirectControl if direct else BlockFinder).STORED_AS,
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
