"""Track a video of the paper's kind, in which the arena, the pucks' size and the colours are known."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.drawing import PATCH_RGB, PUCK_RGB
from intuphys.pucks.inputs import TRY_MEASURE
from intuphys.pucks.tracking.clock import distinct_frames
from intuphys.pucks.tracking.finding import LOOK, RADIUS, Finder, Look, circle, fit_outline
from intuphys.pucks.tracking.identities import link
from intuphys.pucks.tracking.patches import add_uncovered, find_floors
from intuphys.pucks.tracks import MAX_PUCKS, MAX_STEPS, Tracks, roughness
from intuphys.video import read_video

MAX_BYTES = 200_000_000
MAX_FRAMES = 4_800
LEAST_ARENA_WIDTH = 140
_PALETTE = np.vstack([PUCK_RGB, PATCH_RGB, [(255, 255, 255), (0, 0, 0)]]).astype(int)
# Pucks are drawn at their position rounded down: half a pixel short on average, give or take 0.3.
_ROUNDING_SHIFT, _LEAST_NOISE = 0.5, 0.35
_NOISE_PER_ZOOM = 0.8
_FRAMES_PER_SAMPLE = 8
_SAMPLES_TO_JUDGE = 4
_CLEAR_STEP = 1.5  # pixels


class ArenaFrame(NamedTuple):
    time: float  # seconds
    pixels: np.ndarray  # RGB, of the arena's size
    zoom: float  # how many times the source was enlarged


def _not_the_papers(path: Path, reason: str) -> InputError:
    return InputError(f"{path} is not a puck scene of the paper's kind: {reason}. {TRY_MEASURE}")


def _lit_span(brightness: np.ndarray) -> tuple[float, float]:
    """Where a profile rises out of the black walls and sinks back, to a fraction of a pixel."""
    lit = np.flatnonzero(brightness > brightness.max() / 3)
    edges = []
    for profile, first in ((brightness, lit[0]), (brightness[::-1], len(brightness) - 1 - lit[-1])):
        ramp = profile[max(first - 2, 0) : first + 3]
        edges.append(max(first - 2, 0) + len(ramp) - ramp.sum() / ramp[-1].clip(1))
    return edges[0], len(brightness) - edges[1]


def _framing(path: Path, image: np.ndarray, arena: Arena) -> tuple[list[int], list[int]]:
    """The height and width to scale to, and the row and column at which the arena then starts."""
    refusal = _not_the_papers(path, "its first frame shows no white arena in black walls")
    outlines, nesting = cv2.findContours(
        (image.max(axis=2) < 90).astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    holes = [outline for number, outline in enumerate(outlines) if nesting[0, number, 3] >= 0]
    if not holes:
        raise refusal
    x, y, width, height = cv2.boundingRect(max(holes, key=cv2.contourArea))
    corner = max(y - 1, 0), max(x - 1, 0)
    brightness = image[corner[0] : y + height + 1, corner[1] : x + width + 1].min(axis=2).astype(float)
    if np.mean(brightness > 200) < 0.03 or width * height < image.size / 300:
        raise refusal
    sizes, starts = [], []
    for axis, side in enumerate((arena.height, arena.width)):
        low, high = np.add(_lit_span(np.quantile(brightness, 0.97, axis=1 - axis)), corner[axis])
        if high - low < LEAST_ARENA_WIDTH * side / arena.width:
            raise _not_the_papers(path, "what its black walls enclose is smaller than 160x120 px")
        scale = (side - 2 * arena.wall) / (high - low)
        size, start = round(image.shape[axis] * scale), round(low * scale) - arena.wall
        if abs(size - side) <= 4 and abs(start) <= 2:
            size, start = side, 0
        if start < 0 or start + side > size:
            raise refusal
        sizes.append(size)
        starts.append(start)
    return sizes, starts


def _check_colors(path: Path, image: np.ndarray) -> None:
    sample = image[::8, ::8].reshape(-1, 1, 3).astype(int)
    if np.mean(np.abs(sample - _PALETTE).max(axis=2).min(axis=1) < 60) < 0.85:
        raise _not_the_papers(path, "its colours are not those of pucks and patches")


def read_frames(path: Path, arena: Arena = PAPER_ARENA) -> Iterator[ArenaFrame]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    for index, frame in enumerate(read_video(path, MAX_FRAMES)):
        if index == 0:
            (height, width), (top, left) = _framing(path, frame.pixels(), arena)
        image = frame.pixels((width, height))[top : top + arena.height, left : left + arena.width]
        if index == 0:
            _check_colors(path, image)
        zoom = max(width / frame.size[0], height / frame.size[1])
        yield ArenaFrame(frame.time, np.ascontiguousarray(image), zoom)


def _without_white(image: np.ndarray) -> np.ndarray:
    """Blur can hide a puck's black ring. With white turned black too, its edge is the same either way."""
    red, green, blue = cv2.split(image)
    return cv2.subtract(image, cv2.cvtColor(cv2.min(cv2.min(red, green), blue), cv2.COLOR_GRAY2RGB))


def _stray_area(image: np.ndarray, sightings: np.ndarray, arena: Arena) -> int:
    """How many pixels have a puck's colour but belong to no puck of the usual size."""
    small = np.ascontiguousarray(image[::4, ::4])
    stray = np.bitwise_or.reduce([cv2.inRange(small, rgb - 50.0, rgb + 50.0) for rgb in PUCK_RGB])
    for x, y in sightings[np.abs(sightings[:, RADIUS] / arena.disc_radius - 1) < 0.1, :2]:
        cv2.circle(stray, (round(x / 4), round(y / 4)), round(arena.radius / 4), 0, cv2.FILLED)
    return 16 * cv2.countNonZero(stray)


def _ring_offsets(image: np.ndarray, sightings: np.ndarray, arena: Arena) -> Iterator[tuple[float, ...]]:
    """Each disc's colour, and how far from it the centre of its black ring is, where that lies on white.

    Video stores colour more coarsely than brightness, and converters often shift it sideways.
    """
    dark = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    inwards = circle(arena.radius) * [1, 1, -1, -1, 1]
    for x, y, color in sightings[:, [0, 1, LOOK]]:
        ring_x, ring_y, _, support = fit_outline(dark, x, y, inwards, arena.radius / 3, 150.0)
        if support > 0.8:
            yield color, ring_x - x, ring_y - y


def _color_shifts(offsets: np.ndarray, colors: np.ndarray) -> np.ndarray:
    shared = np.median(offsets[:, 1:], axis=0) if len(offsets) else np.zeros(2)
    own = [offsets[offsets[:, 0] == color, 1:] for color in colors]
    return np.array([np.median(rows, axis=0) if len(rows) >= 3 else shared for rows in own])


def _at_steps(positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    spread = np.full((steps.max() + 1, *positions.shape[1:]), np.nan)
    spread[steps] = positions
    return spread


def _timings(positions: np.ndarray, times: np.ndarray, frame_rate: int) -> list[np.ndarray]:
    """The step of each frame: the next one, unless the video was converted from the arena's frame rate.

    A converter drops frames by its own rounding, which shows in how smooth the paths are.
    """
    by_clock, by_count = (times - times[0]) * frame_rate, np.arange(len(times))
    if (
        not (np.diff(by_clock) > 0).all()
        or by_clock[-1] >= MAX_STEPS
        or np.abs(by_clock - by_count).max() < 0.25
    ):
        return [by_count]
    evenly = np.polyfit(by_count, by_clock, 1)[0] * by_count  # as they were before a second conversion
    roundings = [
        (clock + phase).astype(int) for clock in (by_clock, evenly) for phase in np.arange(0.01, 1, 1 / 24)
    ]
    best = min(roundings, key=lambda steps: np.sqrt(roughness(_at_steps(positions, steps))).mean())
    return [best, by_count] if (np.diff(best) > 0).all() and (best != by_count).any() else [by_count]


def track_arena(path: Path, arena: Arena = PAPER_ARENA) -> list[Tracks]:
    """The tracks in a video: one reading, or two if its frame rate leaves the timing in doubt."""
    edge = arena.disc_radius - 0.2  # where a disc's colour has fallen by half
    empty = np.zeros((arena.height, arena.width, 3), np.uint8)
    find = Finder(empty, [Look(edge, circle(edge), rgb[None]) for rgb in PUCK_RGB], faintest=60, leeway=7)
    sums = np.zeros((arena.height, arena.width, 4), np.float32)
    frames, times, strays, offsets = [], [], [], list[tuple[float, ...]]()
    for index, frame in enumerate(read_frames(path, arena)):
        frames.append(sightings := find(_without_white(frame.pixels)))
        times.append(frame.time)
        if index % _FRAMES_PER_SAMPLE == 0:
            add_uncovered(frame.pixels, sightings[:, :2], sums, arena)
            offsets += _ring_offsets(frame.pixels, sightings, arena)
            strays.append(_stray_area(frame.pixels, sightings, arena))
        if len(strays) == _SAMPLES_TO_JUDGE and not any(map(len, frames)):
            break
    if np.median(strays) > 0.04 * np.pi * edge**2:
        raise _not_the_papers(path, "it shows pucks of another size")
    pucks = [puck for puck in link(frames, decoys=False) if len(puck[0]) > 0.2 * len(frames)]
    if not pucks:
        raise _not_the_papers(path, "it shows no red, blue or yellow puck")
    if len(pucks) > MAX_PUCKS:
        raise InputError(f"{path} shows {len(pucks)} pucks; the limit is {MAX_PUCKS}. {TRY_MEASURE}")
    pucks.sort(key=lambda puck: (np.median(puck[1][:, LOOK]), *puck[1][0, 1::-1]))
    colors = np.array([np.median(seen[:, LOOK]) for _, seen in pucks], np.int64)
    positions = np.full((len(frames), len(pucks), 2), np.nan)
    for place, (numbers, seen) in enumerate(pucks):
        positions[numbers, place] = seen[:, :2]
    positions += _color_shifts(np.reshape(offsets, (-1, 3)), colors) + _ROUNDING_SHIFT
    floors, noise = find_floors(sums), _LEAST_NOISE * max(1.0, _NOISE_PER_ZOOM * frame.zoom)
    kept = distinct_frames(positions, _CLEAR_STEP)
    shown = np.searchsorted(kept, np.arange(len(frames)), "right").clip(1) - 1
    return [
        Tracks(
            _at_steps(positions[kept], steps), colors, floors, noise, video_steps=steps[shown], arena=arena
        )
        for steps in _timings(positions[kept], np.array(times)[kept], arena.frame_rate)
    ]
