"""Decode a video into frames of the 640x480 arena, whatever its own size and borders."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from intuphys.errors import InputError
from intuphys.pucks.arena import PAPER_ARENA
from intuphys.pucks.drawing import PATCH_RGB, PUCK_RGB

WIDTH, HEIGHT = PAPER_ARENA.size
MAX_BYTES = 200_000_000
MAX_FRAMES = 4_800
MAX_PIXELS = 3840 * 2160
LEAST_ARENA_WIDTH = 140
_WALL = PAPER_ARENA.wall
_PALETTE = np.vstack([PUCK_RGB, PATCH_RGB, [(255, 255, 255), (0, 0, 0)]]).astype(int)


class Frame(NamedTuple):
    time: float  # seconds
    pixels: np.ndarray  # (480, 640, 3) RGB
    zoom: float  # how many times the source was enlarged


def _lit_span(brightness: np.ndarray) -> tuple[float, float]:
    """Where a profile rises out of the black walls and sinks back, to a fraction of a pixel."""
    lit = np.flatnonzero(brightness > brightness.max() / 3)
    edges = []
    for profile, first in ((brightness, lit[0]), (brightness[::-1], len(brightness) - 1 - lit[-1])):
        ramp = profile[max(first - 2, 0) : first + 3]
        edges.append(max(first - 2, 0) + len(ramp) - ramp.sum() / ramp[-1].clip(1))
    return edges[0], len(brightness) - edges[1]


def _framing(path: Path, image: np.ndarray) -> tuple[list[int], list[int]]:
    """The height and width to scale to, and the row and column at which the arena then starts."""
    brightness = image.min(axis=2).astype(float)
    sizes, starts = [], []
    refusal = InputError(f"{path} is not a puck scene: its first frame shows no white arena in black walls")
    if np.mean(brightness > 200) < 0.03:
        raise refusal
    for axis, side in enumerate((HEIGHT, WIDTH)):
        low, high = _lit_span(np.quantile(brightness, 0.97, axis=1 - axis))
        if high - low < LEAST_ARENA_WIDTH * side / WIDTH:
            raise InputError(f"{path}: the arena is too small to track; the least is a video of 160x120 px")
        scale = (side - 2 * _WALL) / (high - low)
        size, start = round(image.shape[axis] * scale), round(low * scale) - _WALL
        if abs(size - side) <= 4 and abs(start) <= 2:
            size, start = side, 0
        if start < 0 or start + side > size:
            raise refusal
        sizes.append(size)
        starts.append(start)
    return sizes, starts


def _check_colors(path: Path, arena: np.ndarray) -> None:
    sample = arena[::8, ::8].reshape(-1, 1, 3).astype(int)
    if np.mean(np.abs(sample - _PALETTE).max(axis=2).min(axis=1) < 60) < 0.85:
        raise InputError(f"{path} is not a puck scene: its colours are not those of pucks and patches")


def read_frames(path: Path) -> Iterator[Frame]:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    too_long = InputError(f"{path} has more than the limit of {MAX_FRAMES:,} frames")
    try:
        # An open file and a list of plain containers keep FFmpeg from following names or playlists.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"format_whitelist": "mov,matroska,avi"}) as container,
        ):
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            stream = container.streams.video[0]
            stream.codec_context.thread_count = 1
            if stream.frames > MAX_FRAMES:
                raise too_long
            if stream.width * stream.height > MAX_PIXELS:
                raise InputError(f"{path} is {stream.width}x{stream.height} px; the limit is 3840x2160")
            if any(entry.pos + entry.size > size for entry in stream.index_entries):
                raise InputError(f"{path} is damaged: it ends before its last frame")
            frames = container.decode(stream)
            first = next(frames, None)
            if first is None:
                raise InputError(f"{path} holds no frames")
            (height, width), (top, left) = _framing(path, first.to_ndarray(format="rgb24"))
            scaler = VideoReformatter()
            for index, frame in enumerate(chain([first], frames)):
                if index == MAX_FRAMES:
                    raise too_long
                image = scaler.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
                arena = np.ascontiguousarray(image[top : top + HEIGHT, left : left + WIDTH])
                if index == 0:
                    _check_colors(path, arena)
                yield Frame(frame.time or 0.0, arena, max(width / frame.width, height / frame.height))
    except av.FFmpegError as error:
        raise InputError(f"{path} is damaged or is not a video ({error.strerror})") from error
