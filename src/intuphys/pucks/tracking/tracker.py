"""Track a whole video."""

from pathlib import Path

import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.arena import PAPER_ARENA
from intuphys.pucks.tracking.discs import find_discs, ring_offset
from intuphys.pucks.tracking.frames import read_frames
from intuphys.pucks.tracking.identities import link
from intuphys.pucks.tracking.patches import add_uncovered, find_floors
from intuphys.pucks.tracks import MAX_PUCKS, MAX_STEPS, Tracks, roughness

# Pucks are drawn at their position rounded down: half a pixel short on average, give or take 0.3.
_ROUNDING_SHIFT, _LEAST_NOISE = 0.5, 0.35
_NOISE_PER_ZOOM = 0.8
_FRAMES_PER_SAMPLE = 8
_FRAMES_TO_FIND_A_PUCK = 24


def _color_shifts(offsets: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """For each puck, how far discs of its colour sit from their rings, given rows of colour, dx, dy."""
    known = offsets[~np.isnan(offsets[:, 1])]
    shared = np.median(known[:, 1:], axis=0) if len(known) else np.zeros(2)
    own = [known[known[:, 0] == color, 1:] for color in colors]
    return np.array([np.median(rows, axis=0) if len(rows) >= 3 else shared for rows in own])


def _at_steps(positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    spread = np.full((steps.max() + 1, *positions.shape[1:]), np.nan)
    spread[steps] = positions
    return spread


def _timings(positions: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    """The step of each frame: the next one, unless the video was converted from 80 frames a second.

    A converter drops or repeats frames by its own rounding, which shows in how smooth the paths are.
    """
    by_clock, by_count = (times - times.min()) * PAPER_ARENA.frame_rate, np.arange(len(times))
    if np.abs(by_clock - by_count).max() < 0.25 or by_clock.max() >= MAX_STEPS:
        return [by_count]
    roundings = [(by_clock + phase).astype(int) for phase in np.arange(0.01, 1, 1 / 24)]
    return [min(roundings, key=lambda steps: np.sqrt(roughness(_at_steps(positions, steps))).sum()), by_count]


def track_video(path: Path) -> list[Tracks]:
    """The tracks in a video: one reading, or two if its frame rate leaves the timing in doubt."""
    sums = np.zeros((PAPER_ARENA.height, PAPER_ARENA.width, 4), np.float32)
    discs: list[np.ndarray] = []
    times, offsets, zoom = [], [], 1.0
    for index, frame in enumerate(read_frames(path)):
        discs.append(find_discs(frame.pixels))
        times.append(frame.time)
        zoom = frame.zoom
        if index % _FRAMES_PER_SAMPLE == 0:
            add_uncovered(frame.pixels, discs[-1], sums)
            offsets += [(color, *ring_offset(frame.pixels, x, y)) for x, y, color, _ in discs[-1]]
        if index == _FRAMES_TO_FIND_A_PUCK and not any(map(len, discs)):
            break
    positions, colors = link(discs)
    if len(colors) == 0:
        raise InputError(
            f"{path} is not a puck scene: it shows no red, blue or yellow puck of the usual size"
        )
    if len(colors) > MAX_PUCKS:
        raise InputError(f"{path} shows {len(colors)} pucks; the limit is {MAX_PUCKS}")
    positions += _color_shifts(np.reshape(offsets, (-1, 3)), colors) + _ROUNDING_SHIFT
    floors, noise = find_floors(sums), _LEAST_NOISE * max(1.0, _NOISE_PER_ZOOM * zoom)
    return [
        Tracks(_at_steps(positions, steps), colors, floors, noise, video_steps=steps)
        for steps in _timings(positions, np.array(times))
    ]
