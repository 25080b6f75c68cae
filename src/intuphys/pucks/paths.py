"""The paths of any objects through a recording, and how the camera saw them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from intuphys.errors import InputError

MAX_OBJECTS = 12
MAX_FRAMES = 36_000


@dataclass(frozen=True, eq=False)
class Paths:
    """Where each object was in each frame, in the recording's own units."""

    names: tuple[str, ...]
    frames: np.ndarray  # (frames,) their numbers
    times: np.ndarray  # (frames,) seconds; NaN if the recording does not say
    positions: np.ndarray  # (frames, objects, 2); NaN where an object was not seen
    colors: tuple[str, ...]
    unit: str = "unit"  # of length
    # Only a video gives these.
    radii: np.ndarray | None = None  # (objects,) half the least width
    clarity: np.ndarray | None = None  # (frames, objects) the share of the outline that was in view
    pixel: float = 0.0  # the size of a pixel as the tracker saw it

    @property
    def is_timed(self) -> bool:
        return bool((np.diff(self.times) > 0).all())


def mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[..., :2] / moved[..., 2:]


@dataclass(frozen=True)
class View:
    """What the user knows of how a recording was made."""

    scale: float | None = None  # units of the recording in a metre
    fps: float | None = None
    region: tuple[float, ...] | None = None  # x0, y0, x1, y1
    corners: tuple[float, ...] | None = None  # x and y of each corner of a rectangle, in order around it
    size: tuple[float, ...] | None = None  # its first and second sides, in metres

    def __post_init__(self) -> None:
        for name, count in (("region", 4), ("corners", 8), ("size", 2)):
            values = getattr(self, name)
            if values is not None and (len(values) != count or not np.isfinite(values).all()):
                raise InputError(f"{name} needs {count} numbers")
        for name in ("scale", "fps", "size"):
            if (values := getattr(self, name)) is not None and not all(
                0 < one < math.inf for one in np.ravel(values)
            ):
                raise InputError(f"{name} must be more than 0")
        if (self.corners is None) != (self.size is None):
            raise InputError(
                "corners and size go together: size is the rectangle's width and height in metres"
            )
        if self.corners and (self.scale or self.region):
            raise InputError("corners set the scale and the region, so give neither with them")
        if self.corners:
            outline = np.array(self.corners, np.float32).reshape(4, 2)
            if not cv2.isContourConvex(outline) or cv2.contourArea(outline) == 0:
                raise InputError("corners must go in order around the rectangle")

    @property
    def to_table(self) -> np.ndarray:
        """The homography from the recording's units to metres, or to the same units if no scale is known."""
        if self.corners and self.size:
            rectangle = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size
            corners = np.array(self.corners, np.float32).reshape(4, 2)
            return cv2.getPerspectiveTransform(corners, rectangle.astype(np.float32))
        return np.diag([1.0, 1.0, self.scale or 1.0])
