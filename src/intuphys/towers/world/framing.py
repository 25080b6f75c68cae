"""Random cameras that keep a whole tower in the picture."""

from dataclasses import dataclass

import numpy as np

from intuphys.towers.world.boxes import Boxes, corners
from intuphys.towers.world.camera import Camera

REFERENCE_SIZE = 224


@dataclass(frozen=True)
class Framing:
    """Ranges for a camera. Pixels are those of a REFERENCE_SIZE picture, and angles are in degrees."""

    block_pixels: tuple[float, float] = (30, 50)
    elevation: tuple[float, float] = (5, 30)
    focal_pixels: tuple[float, float] = (300, 700)
    roll: float = 2


def aim_camera(target: np.ndarray, block_pixels: float, framing: Framing, rng: np.random.Generator) -> Camera:
    """Return a camera that sees `target` near the middle of the picture, a block there being so wide."""
    focal = np.exp(rng.uniform(*np.log(framing.focal_pixels)))
    elevation = np.radians(rng.uniform(*framing.elevation))
    heading = rng.uniform(-np.pi, np.pi)
    ahead = [-np.sin(heading) * np.cos(elevation), np.cos(heading) * np.cos(elevation), -np.sin(elevation)]
    eye = target - np.multiply(ahead, focal / block_pixels)
    sideways, upwards = rng.uniform((-45, -15), (45, 50)) / focal
    roll = np.radians(rng.uniform(-framing.roll, framing.roll))
    values = [*eye, heading + sideways, elevation - upwards, roll, focal / REFERENCE_SIZE]
    return Camera(*np.array(values, dtype=np.float32).tolist())  # as a scene table will store it


def frame_tower(tower: Boxes, framing: Framing, rng: np.random.Generator) -> Camera:
    """Return a random camera that shows every corner, and every block at a width within the range."""
    points = corners(tower)
    target = (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2
    # Towers above four blocks do not fit at the usual widths.
    smallest, largest = np.multiply(framing.block_pixels, min(1, 4.5 / len(points)))
    while True:
        camera = aim_camera(target, rng.uniform(smallest, largest), framing, rng)
        view = camera.view(REFERENCE_SIZE)
        widths = view.focal / ((tower.centres - view.eye) @ view.axes[2])
        off_centre = np.abs(view.project(points) - REFERENCE_SIZE / 2).max()
        if off_centre < REFERENCE_SIZE / 2 - 3 and smallest <= widths.min() and widths.max() <= largest:
            return camera
