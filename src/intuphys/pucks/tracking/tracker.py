"""Track a whole video."""

from pathlib import Path

import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.inference.stretches import roughness
from intuphys.pucks.laws import FRAMES_PER_SECOND, HEIGHT, WIDTH
from intuphys.pucks.tracking.discs import find_discs
from intuphys.pucks.tracking.frames import read_frames
from intuphys.pucks.tracking.identities import link
from intuphys.pucks.tracking.patches import add_uncovered, find_floors
from intuphys.pucks.tracks import MAX_PUCKS, MAX_STEPS, Tracks

# Pucks are drawn at their position rounded down: half a pixel short on average, give or take 0.3.
_ROUNDING_SHIFT, _LEAST_NOISE = 0.5, 0.35
_FRAMES_PER_FLOOR_SAMPLE = 12
_FRAMES_TO_FIND_A_PUCK = 24


def _at_steps(positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    spread = np.full((steps.max() + 1, *positions.shape[1:]), np.nan)
    spread[steps] = positions
    return spread


def _timings(positions: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    """The step of each frame: the next one, unless the video was converted from 80 frames a second.

    A converter drops or repeats frames by its own rounding, which shows in how smooth the paths are.
    """
    by_clock, by_count = (times - times.min()) * FRAMES_PER_SECOND, np.arange(len(times))
    if np.abs(by_clock - by_count).max() < 0.25 or by_clock.max() >= MAX_STEPS:
        return [by_count]
    roundings = [(by_clock + phase).astype(int) for phase in np.arange(0.01, 1, 1 / 24)]
    return [min(roundings, key=lambda steps: np.sqrt(roughness(_at_steps(positions, steps))).sum()), by_count]


def track_video(path: Path) -> list[Tracks]:
    """The tracks in a video: one reading, or two if its frame rate leaves the timing in doubt."""
    sums = np.zeros((HEIGHT, WIDTH, 4), np.float32)
    discs: list[np.ndarray] = []
    times = []
    for index, (time, image) in enumerate(read_frames(path)):
        discs.append(find_discs(image))
        times.append(time)
        if index % _FRAMES_PER_FLOOR_SAMPLE == 0:
            add_uncovered(image, discs[-1], sums)
        if index == _FRAMES_TO_FIND_A_PUCK and not any(map(len, discs)):
            break
    positions, colors = link(discs)
    if len(colors) == 0:
        raise InputError(
            f"{path} is not a puck scene: it shows no red, blue or yellow puck of the usual size"
        )
    if len(colors) > MAX_PUCKS:
        raise InputError(f"{path} shows {len(colors)} pucks; the limit is {MAX_PUCKS}")
    floors = find_floors(sums)
    return [
        Tracks(_at_steps(positions + _ROUNDING_SHIFT, steps), colors, floors, _LEAST_NOISE, video_steps=steps)
        for steps in _timings(positions, np.array(times))
    ]
