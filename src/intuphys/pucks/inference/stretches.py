"""Cut tracks into the stretches that a filter can follow, and measure their noise with no theory."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from intuphys.pucks.tracks import Tracks, roughness

MAX_GAP = 12  # steps for which a puck may go unseen before the forces on the others are unknown
LEAST_NOISE = 0.05
_SPEED_SD = 3.0  # pixels a step
_QUIET_SHARE = 0.3
_GONE = 1500.0  # pixels from the centre, beyond which a puck pulls on nothing
_LAST_STEPS = 5
_SPARSE_GAP, _FEW_FRAMES = 3, 8


@dataclass(frozen=True, eq=False)
class Stretch:
    """A rough state (pucks * 4) at one step, and the positions from the next step on."""

    start: np.ndarray
    start_variance: np.ndarray
    positions: np.ndarray


def stretches_of(tracks: Tracks, noise: float) -> list[Stretch]:
    """The runs of steps in which no puck is out of sight for long."""
    steps = np.arange(len(tracks.positions))[:, None]
    last = np.maximum.accumulate(np.where(tracks.seen, steps, -1))
    upcoming = np.minimum.accumulate(np.where(tracks.seen, steps, len(steps))[::-1])[::-1]
    usable = (upcoming - last <= MAX_GAP + 1).all(axis=1) & (last >= 0).all(axis=1)
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2)
    found = []
    for first, end in edges:
        before = last[first]
        after = upcoming[min(first + 1, len(steps) - 1)]
        if end - first < 3 or (after >= end).any():
            continue
        pucks = np.arange(len(before))
        origin, span = tracks.positions[before, pucks], (after - before)[:, None]
        velocity = (tracks.positions[after, pucks] - origin) / span
        drift = (first - before)[:, None] * np.ones(2)
        start = np.hstack([origin + drift * velocity, velocity / tracks.arena.time_step])
        speed_variance = np.full(origin.shape, (_SPEED_SD**2 + 4 * noise**2) / tracks.arena.time_step**2)
        variance = np.hstack([noise**2 + (drift * _SPEED_SD) ** 2, speed_variance])
        positions = np.ascontiguousarray(tracks.positions[first + 1 : end])
        found.append(Stretch(start.ravel(), variance.ravel(), positions))
    return found


def why_hard_to_follow(tracks: Tracks) -> str:
    """Why a filter may lose these pucks even under their true laws, or nothing."""
    if tracks.seen.any(axis=1).sum() < _FEW_FRAMES:
        return f"the pucks are seen in fewer than {_FEW_FRAMES} frames"
    gaps = np.concatenate([np.diff(np.flatnonzero(seen)) for seen in tracks.seen.T])
    usual = gaps[gaps <= MAX_GAP + 1].mean()
    return f"a puck is seen only about once in {usual:.0f} frames" if usual >= _SPARSE_GAP else ""


def without_escapes(tracks: Tracks) -> Tracks:
    """A violent collision can throw a puck through a wall. Keep the time before, or the others after."""
    distances = np.abs(tracks.positions - tracks.arena.centre).max(axis=2)
    escaped = distances[-1] > _GONE
    if not escaped.any() or escaped.all():
        return tracks
    outside, gone = (
        np.argmax(distances[:, escaped] > reach, axis=0) for reach in (tracks.arena.centre.max(), _GONE)
    )
    before, after = outside.min() - _LAST_STEPS, gone.max()
    if before > len(distances) - after:
        return replace(tracks, positions=tracks.positions[:before])
    return replace(tracks, positions=tracks.positions[after:, ~escaped], colors=tracks.colors[~escaped])


def noise_bounds(tracks: Tracks) -> tuple[float, float]:
    """The least noise that the source can have, and an estimate that collisions can only inflate."""
    seen = tracks.positions[tracks.seen]
    whole_pixels = len(seen) > 1 and np.allclose(seen - seen[0], np.round(seen - seen[0]), rtol=0, atol=1e-6)
    least = max(LEAST_NOISE, tracks.least_noise, 0.35 * whole_pixels)
    differences = roughness(tracks.positions)
    if len(differences) == 0:
        return least, max(least, 1.0)
    quiet = np.quantile(differences, _QUIET_SHARE) / NormalDist().inv_cdf(0.5 + _QUIET_SHARE / 2)
    return least, max(least, float(quiet) * (1 + 2 / np.sqrt(len(differences))))
