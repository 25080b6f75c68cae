"""Track whatever moves in a video from a fixed camera."""

import colorsys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.paths import MAX_FRAMES, MAX_OBJECTS, Paths, View, mapped
from intuphys.pucks.tracking.finding import RADIUS, RGB, SUPPORT
from intuphys.pucks.tracking.identities import link
from intuphys.pucks.tracking.survey import survey
from intuphys.video import Frame, read_video

_WORKING_PIXELS = 960 * 540
_SAMPLES = 20  # the survey gets between this many frames and twice as many
_HUES = {
    15: "red",
    42: "orange",
    72: "yellow",
    165: "green",
    195: "cyan",
    255: "blue",
    300: "purple",
    345: "pink",
    361: "red",
}


def color_name(rgb: np.ndarray) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb / 255)
    if saturation < 0.2 or value < 0.15:
        return "black" if value < 0.25 else "grey" if value < 0.8 else "white"
    name = next(name for end, name in _HUES.items() if 360 * hue < end)
    return "brown" if name == "orange" and value < 0.65 else name


class _Window:
    """The part of each frame that is looked at: cut out, straightened, and small enough to be quick."""

    def __init__(self, size: tuple[int, int], view: View) -> None:
        whole = np.array([(0, 0), size])
        low, high = (
            np.clip(np.sort(np.reshape(view.region, (2, 2)), axis=0), *whole) if view.region else whole
        )
        if (high - low < 16).any():
            raise InputError(f"less than 16x16 px of its {size[0]}x{size[1]} px are in view")
        extent, to_window = high - low, np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1.0]])
        if view.corners and view.size:
            area = cv2.contourArea(np.array(view.corners, np.float32).reshape(4, 2))
            scale, margin = np.sqrt(area / np.prod(view.size)), 0.03 * np.sqrt(area)
            extent = scale * np.array(view.size) + 2 * margin
            to_window = np.array([[scale, 0, margin], [0, scale, margin], [0, 0, 1]]) @ view.to_table
        shrink = min(1.0, np.sqrt(_WORKING_PIXELS / extent.prod()))
        self._decoded = round(size[0] * shrink), round(size[1] * shrink)
        self._size = tuple((extent * shrink).round().astype(int).tolist())
        self._is_whole = not (view.region or view.corners)
        to_decoded = np.diag([*np.divide(self._decoded, size), 1])
        to_window = to_decoded if self._is_whole else np.diag([shrink, shrink, 1]) @ to_window
        centres = np.array(
            [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
        )  # OpenCV counts from the first pixel's centre
        self._warp = np.linalg.inv(centres) @ to_window @ np.linalg.inv(to_decoded) @ centres
        self.to_video, self.pixel = np.linalg.inv(to_window), 1 / shrink

    def __call__(self, frame: Frame) -> np.ndarray:
        image = frame.pixels(self._decoded)
        return image if self._is_whole else cv2.warpPerspective(image, self._warp, self._size)


def _spread(frames: Iterable[Frame], window: _Window) -> list[np.ndarray]:
    """Evenly spaced frames from a video of unknown length, in bounded memory."""
    kept, every = [], 1
    for number, frame in enumerate(frames):
        if number % every == 0:
            kept.append(window(frame))
        if len(kept) == 2 * _SAMPLES:
            kept, every = kept[::2], 2 * every
    return kept


def numbered(names: Sequence[str]) -> Iterator[str]:
    for place, name in enumerate(names):
        yield name if names.count(name) == 1 else f"{name}{names[: place + 1].count(name)}"


def track_video(path: Path, view: View) -> Paths:
    """The paths of the objects that move, in the video's own pixels. Objects are named by their colours."""
    size = next(read_video(path, MAX_FRAMES)).size
    try:
        window = _Window(size, view)
    except InputError as error:
        raise InputError(f"{path} cannot be measured: {error}") from None
    samples = _spread(read_video(path, MAX_FRAMES, skim=_SAMPLES), window)
    try:
        find = survey(samples)
    except InputError as error:
        raise InputError(f"{path} cannot be measured: {error}") from None
    del samples
    times, frames = [], []
    for frame in read_video(path, MAX_FRAMES):
        times.append(frame.time)
        frames.append(find(window(frame)))
    objects = [
        (numbers, seen)
        for numbers, seen in link(frames)
        if np.ptp(np.quantile(seen[:, :2], [0.02, 0.98], axis=0), axis=0).max()
        > 0.5 * np.median(seen[:, RADIUS])
    ]
    if not objects:
        raise InputError(f"{path} cannot be measured: no disc, ball or cart can be followed as it moves")
    if (most := np.bincount(np.concatenate([numbers for numbers, _ in objects])).max()) > MAX_OBJECTS:
        raise InputError(f"{path} shows {most} moving objects at once; the limit is {MAX_OBJECTS}")
    objects = sorted(objects, key=lambda one: -len(one[0]))[: 2 * MAX_OBJECTS]
    objects.sort(key=lambda one: (one[0][0], *one[1][0, :2]))
    positions, clarity = (
        np.full((len(frames), len(objects), 2), np.nan),
        np.zeros((len(frames), len(objects))),
    )
    for place, (numbers, seen) in enumerate(objects):
        positions[numbers, place], clarity[numbers, place] = (
            mapped(seen[:, :2], window.to_video),
            seen[:, SUPPORT],
        )
    typical = np.array([np.median(seen, axis=0) for _, seen in objects])
    colors = [color_name(rgb) for rgb in typical[:, RGB]]
    return Paths(
        tuple(numbered(colors)),
        np.arange(len(frames)),
        np.array(times),
        positions,
        tuple(colors),
        "px",
        typical[:, RADIUS] * window.pixel,
        clarity,
        window.pixel,
    )
