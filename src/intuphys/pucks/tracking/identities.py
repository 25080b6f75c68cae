"""Join the discs of successive frames into one path for each puck."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from intuphys.pucks.theory import PUCK_COLORS

# A puck may have bounced since the last frame, so expect it halfway to where it was heading.
_MOMENTUM = 0.5
_LEAST_SHARE_IN_VIEW = 0.2


def _follow(sightings: list[np.ndarray], count: int) -> np.ndarray:
    """Paths (frames, count, 2) through the sightings (x, y, share in view) of one colour."""
    paths = np.full((len(sightings), count, 2), np.nan)
    last, velocity = np.full((count, 2), np.nan), np.zeros((count, 2))
    for frame, discs in enumerate(sightings):
        clearest = discs[np.argsort(-discs[:, 2], kind="stable")[:count], :2]
        distances = np.square((last + _MOMENTUM * velocity)[:, None] - clearest).sum(axis=2)
        pucks, chosen = linear_sum_assignment(np.where(np.isnan(distances), 1e7, distances))
        paths[frame, pucks] = last[pucks] = clearest[chosen]
        if frame:
            moved = paths[frame] - paths[frame - 1]
            velocity = np.where(np.isnan(moved), 0.0, moved)
    return paths


def link(discs: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Positions (frames, pucks, 2) and colours, from each frame's rows of `find_discs`."""
    paths, colors = [np.empty((len(discs), 0, 2))], []
    for color in range(len(PUCK_COLORS)):
        sightings = [found[found[:, 2] == color][:, [0, 1, 3]] for found in discs]
        count = int(np.quantile([len(found) for found in sightings], 1 - _LEAST_SHARE_IN_VIEW))
        if count:
            paths.append(_follow(sightings, count))
            colors += [color] * count
    return np.concatenate(paths, axis=1), np.array(colors, dtype=np.int64)
