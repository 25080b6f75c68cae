"""A pinhole camera. In a picture x runs right, y down, and the first pixel's centre is (0.5, 0.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.errors import InputError
from intuphys.towers.world.boxes import Boxes, corners, pixel_kernel


class View(NamedTuple):
    """A camera at one picture size, in the form that kernels take."""

    axes: np.ndarray  # rows: right, down and forward, in world coordinates
    eye: np.ndarray
    focal: float  # pixels
    centre_x: float
    centre_y: float
    width: int
    height: int

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the pixel coordinates (..., 2) of world points (..., 3)."""
        seen = (points - self.eye) @ self.axes.T
        return self.focal * seen[..., :2] / seen[..., 2:] + (self.centre_x, self.centre_y)

    def window(self, left: float, top: float, width: int, height: int) -> "View":
        """Return the view of one rectangle of this picture."""
        return View(self.axes, self.eye, self.focal, self.centre_x - left, self.centre_y - top, width, height)


@dataclass(frozen=True)
class Camera:
    """Where a camera stands and looks. Angles are in radians, and `focal` in picture widths."""

    x: float
    y: float
    z: float
    heading: float  # 0 looks along +y; positive turns left
    pitch: float  # positive looks down
    roll: float
    focal: float

    def view(self, size: int) -> View:
        """Return the view for a square picture of `size` pixels."""
        axes = camera_axes(self.heading, self.pitch, self.roll)
        eye = np.array([self.x, self.y, self.z], dtype=float)
        return View(axes, eye, float(self.focal * size), size / 2, size / 2, int(size), int(size))


@kernel
def camera_axes(heading: float, pitch: float, roll: float) -> np.ndarray:
    """Return the camera's right, down and forward directions as rows."""
    ahead_x, ahead_y = -np.sin(heading), np.cos(heading)
    right = (ahead_y, -ahead_x, 0.0)
    down = (-ahead_x * np.sin(pitch), -ahead_y * np.sin(pitch), -np.cos(pitch))
    forward = (ahead_x * np.cos(pitch), ahead_y * np.cos(pitch), -np.sin(pitch))
    axes = np.empty((3, 3))
    for axis in range(3):
        axes[0, axis] = np.cos(roll) * right[axis] + np.sin(roll) * down[axis]
        axes[1, axis] = np.cos(roll) * down[axis] - np.sin(roll) * right[axis]
        axes[2, axis] = forward[axis]
    return axes


@kernel
def project_point(view: View, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Return a world point's pixel coordinates and its depth along the optical axis."""
    x, y, z = x - view.eye[0], y - view.eye[1], z - view.eye[2]
    axes = view.axes
    depth = axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z
    scale = view.focal / depth
    return (
        view.centre_x + scale * (axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z),
        view.centre_y + scale * (axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z),
        depth,
    )


@pixel_kernel
def pixel_ray(view: View, x: float, y: float) -> tuple[float, float, float]:
    """Return the ray through a point of the picture, scaled to unit depth."""
    right, down = (x - view.centre_x) / view.focal, (y - view.centre_y) / view.focal
    axes = view.axes
    return (
        axes[0, 0] * right + axes[1, 0] * down + axes[2, 0],
        axes[0, 1] * right + axes[1, 1] * down + axes[2, 1],
        axes[0, 2] * right + axes[1, 2] * down + axes[2, 2],
    )


REFERENCE_SIZE = 224
MOST_CAMERAS = 10_000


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
    return _as_stored([*eye, heading + sideways, elevation - upwards, roll, focal / REFERENCE_SIZE])


FILLED = 0.7  # of the picture, by a tower that a camera backs away from until it fits


def facing(
    points: np.ndarray,
    angles: Sequence[float],
    field_of_view: float,
    target: Sequence[float] | None,
    distance: float | None,
) -> Camera:
    """Return a camera with this heading, pitch and roll. By default it centres and fits `points`."""
    axes, focal = camera_axes(*angles), 0.5 / np.tan(field_of_view / 2)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2 if target is None else np.array(target)
    if distance is None:
        seen = (points - middle) @ axes.T
        distance = (np.abs(seen[:, :2]).max(axis=1) * focal / (FILLED / 2) - seen[:, 2]).max()
    return _as_stored([*(middle - distance * axes[2]), *angles, focal])


def _as_stored(values: list[float]) -> Camera:
    return Camera(*np.array(values, dtype=np.float32).tolist())


def frame_tower(tower: Boxes, framing: Framing, rng: np.random.Generator) -> Camera:
    """Return a random camera that shows every corner, and every block at a width within the range."""
    points = corners(tower)
    target = (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2
    # Towers above four blocks, high or wide, do not fit at the usual widths.
    extent = round(float(np.ptp(points, axis=(0, 1)).max()), 4)
    smallest, largest = np.multiply(framing.block_pixels, min(1, 4.5 / extent))
    for _ in range(MOST_CAMERAS):
        camera = aim_camera(target, rng.uniform(smallest, largest), framing, rng)
        view = camera.view(REFERENCE_SIZE)
        widths = view.focal / ((tower.centres - view.eye) @ view.axes[2])
        off_centre = np.abs(view.project(points) - REFERENCE_SIZE / 2).max()
        if off_centre < REFERENCE_SIZE / 2 - 3 and smallest <= widths.min() and widths.max() <= largest:
            return camera
    raise InputError(f"None of {MOST_CAMERAS:,} random cameras shows the whole of this tower.")
