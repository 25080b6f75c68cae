"""A tower and its camera as one vector of numbers, with their prior.

The bottom block stands at the origin, and the camera looks at the tower along +y.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.derender.marks import BLOCK_PIXELS
from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.camera import View, camera_axes
from intuphys.towers.world.shapes import CUBOID, ROUND
from intuphys.towers.world.statics import joint_margins
from intuphys.towers.world.visibility import visible_boxes

# First the camera. PAN is roughly how far the tower lies from the optical axis, in pixels, and GLOW is how
# far outlines seem to lie outside the blocks, through bleeding colour or rounded edges.
PAN_X, PAN_Y, LOG_SCALE, LOG_DISTANCE, ELEVATION, ROLL, GLOW = range(7)
N_CAMERA = 7
# Then each block, from the bottom up. Offset and tilt are relative to the block below.
OFFSET, YAW, LOG_SIZE, TILT, SKEW = slice(0, 2), 2, slice(3, 6), slice(6, 8), slice(8, 11)
PER_BLOCK = 11
FIXED = 1e-5


def blocks_of(layout: np.ndarray) -> np.ndarray:
    """Return a view (..., blocks, PER_BLOCK) of one or more layouts."""
    return layout[..., N_CAMERA:].reshape(*layout.shape[:-1], -1, PER_BLOCK)


@dataclass(frozen=True)
class Make:
    """How alike a set of blocks is, as standard deviations. The first three are of log lengths."""

    unevenness: float  # of each side, and in radians of each angle, through rough work
    sizes: float = 0  # from block to block
    proportions: float = 0  # between the sides of a block
    offsets: float = 0.4  # from the block below, in block widths
    glow: float = 0.1  # pixels
    roll: float = 0.05  # of the camera, in radians


class Prior(NamedTuple):
    """A Gaussian over layouts, in the form that kernels take."""

    mean: np.ndarray
    precision: np.ndarray
    free: np.ndarray  # the indices of the numbers that are not as good as fixed


@lru_cache(maxsize=512)
def prior(shapes: tuple[int, ...], make: Make, tilts: tuple[float, ...] | float) -> Prior:
    """Return the prior of a stack of these shapes, given the standard deviations of its joints' tilts."""
    mean, spread = np.zeros((2, N_CAMERA + len(shapes) * PER_BLOCK))
    mean[:N_CAMERA] = 0, 0, np.log(BLOCK_PIXELS), np.log(14), 0.28, 0, 0
    spread[:N_CAMERA] = 1e4, 1e4, 1, 0.5, 0.3, make.roll, make.glow
    blocks = blocks_of(spread)
    blocks[:, OFFSET], blocks[:, YAW] = make.offsets, np.where(ROUND[list(shapes), 0], FIXED, 10)
    blocks[:, LOG_SIZE] = blocks[:, SKEW] = make.unevenness
    blocks[1:, TILT] = np.reshape(tilts, (-1, 1))
    blocks[0, OFFSET] = blocks[0, TILT] = FIXED
    precision = np.diag(spread**-2.0)
    for shape, sides in zip(shapes, blocks_of(np.arange(len(mean)))[:, LOG_SIZE], strict=True):
        tied = np.outer(ROUND[shape], ROUND[shape]) | np.eye(3, dtype=bool)  # a round face has one radius
        covariance = make.sizes**2 + make.proportions**2 * tied + make.unevenness**2 * np.eye(3)
        precision[np.ix_(sides, sides)], spread[sides] = np.linalg.inv(covariance), np.sqrt(covariance[0, 0])
    return Prior(mean, precision, np.flatnonzero(spread > 100 * FIXED))


def upright_stack(layouts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centres, yaws and half sizes of one or more layouts, as they were before any tilt."""
    blocks = blocks_of(layouts)
    half_sizes = 0.5 * np.exp(blocks[..., LOG_SIZE])
    heights = 2 * half_sizes[..., 2:].cumsum(axis=-2) - half_sizes[..., 2:]
    centres = np.concatenate([blocks[..., OFFSET].cumsum(axis=-2), heights], axis=-1)
    return centres, blocks[..., YAW], half_sizes


def margins_of(layouts: np.ndarray, shapes: np.ndarray | int = CUBOID) -> np.ndarray:
    """Return each joint's margin, with every block moved sideways by the tilts below it."""
    centres, yaws, half_sizes = upright_stack(layouts)
    tilts, heights = blocks_of(layouts)[..., TILT], centres[..., 2:]
    undersides = heights - half_sizes[..., 2:]
    centres[..., :2] += tilts.cumsum(axis=-2) * heights - (tilts * undersides).cumsum(axis=-2)
    return joint_margins(centres, yaws, half_sizes, shapes)


def frame_of(centre_x: float, centre_y: float, width: int, height: int) -> View:
    """Return a view that says only how large a picture is and where its optical centre lies."""
    return View(np.eye(3), np.zeros(3), 1.0, float(centre_x), float(centre_y), width, height)


@kernel
def view_of(layout: np.ndarray, frame: View) -> View:
    """Return the layout's camera, with the size and the optical centre of `frame`."""
    middle = (len(layout) - N_CAMERA) / PER_BLOCK / 2
    distance, elevation = np.exp(layout[LOG_DISTANCE]), layout[ELEVATION]
    focal = np.exp(layout[LOG_SCALE]) * distance
    eye = np.array([0.0, -distance * np.cos(elevation), middle + distance * np.sin(elevation)])
    heading, pitch = np.arctan(layout[PAN_X] / focal), elevation - np.arctan(layout[PAN_Y] / focal)
    axes = camera_axes(heading, pitch, layout[ROLL])
    return View(axes, eye, focal, frame.centre_x, frame.centre_y, frame.width, frame.height)


@kernel
def boxes_of(layout: np.ndarray, shapes: np.ndarray) -> Boxes:
    """Return the blocks' boxes. A joint's tilt turns all above it about a point under their weight."""
    blocks = layout[N_CAMERA:].reshape(-1, PER_BLOCK)
    count = len(blocks)
    centres, rotations, half_sizes = np.empty((count, 3)), np.zeros((count, 3, 3)), np.empty((count, 3))
    x = y = top = 0.0
    for block in range(count):
        for axis in range(3):
            half_sizes[block, axis] = 0.5 * np.exp(blocks[block, 3 + axis])
        x, y, top = x + blocks[block, 0], y + blocks[block, 1], top + 2 * half_sizes[block, 2]
        centres[block, 0], centres[block, 1], centres[block, 2] = x, y, top - half_sizes[block, 2]
        cos, sin = np.cos(blocks[block, YAW]), np.sin(blocks[block, YAW])
        rotations[block, 0, 0], rotations[block, 0, 1], rotations[block, 2, 2] = cos, -sin, 1.0
        rotations[block, 1, 0], rotations[block, 1, 1] = sin, cos
        # Skew leans the sides and shears the footprint; top and bottom stay level.
        rotations[block, 2, 0], rotations[block, 2, 1] = blocks[block, 8], blocks[block, 9]
        rotations[block, 0, 1] += cos * blocks[block, 10]
        rotations[block, 1, 1] += sin * blocks[block, 10]
    for joint in range(count - 1, 0, -1):
        joint_height = centres[joint - 1, 2] + half_sizes[joint - 1, 2]
        for axis in range(2):  # a positive tilt leans the top towards +x or +y
            cos, sin = np.cos(blocks[joint, 6 + axis]), np.sin(blocks[joint, 6 + axis])
            pivot = centres[joint:, axis].mean()
            for block in range(joint, count):
                along, up = centres[block, axis] - pivot, centres[block, 2] - joint_height
                centres[block, axis] = pivot + cos * along + sin * up
                centres[block, 2] = joint_height + cos * up - sin * along
                for column in range(3):
                    along, up = rotations[block, axis, column], rotations[block, 2, column]
                    rotations[block, axis, column] = cos * along + sin * up
                    rotations[block, 2, column] = cos * up - sin * along
    return Boxes(centres, rotations, half_sizes, shapes)


@dataclass(frozen=True)
class PlacedTower:
    layout: np.ndarray
    zoom: float  # the layout's pixels per pixel of the picture
    width: int
    height: int
    shapes: np.ndarray | int = CUBOID

    @property
    def boxes(self) -> Boxes:
        return boxes_of(self.layout, np.zeros(len(blocks_of(self.layout)), np.int64) + self.shapes)

    @property
    def block_pixels(self) -> float:
        """The width of a typical block in the picture."""
        return float(np.exp(self.layout[LOG_SCALE] + blocks_of(self.layout)[:, LOG_SIZE].mean()) / self.zoom)

    def view(self, scale: float = 1) -> View:
        """Return the camera for the whole picture, resized by `scale`."""
        width, height = self.width * scale, self.height * scale
        view = view_of(self.layout, frame_of(width / 2, height / 2, round(width), round(height)))
        return view._replace(focal=view.focal * scale / self.zoom)

    def block_colors(self, image: np.ndarray) -> np.ndarray:
        """Return each block's median RGB in the picture, or grey for a block that is wholly hidden."""
        step = max(1, int(1 / self.zoom))
        pixels = image[step // 2 :: step, step // 2 :: step]
        boxes = self.boxes
        seen = visible_boxes(self.view(1 / step).window(0, 0, pixels.shape[1], pixels.shape[0]), boxes)
        blocks = (pixels[seen == block] for block in range(len(boxes.centres)))
        return np.array([np.median(block, axis=0) if len(block) else np.full(3, 128.0) for block in blocks])
