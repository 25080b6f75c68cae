"""Compare tracks and patches with the scene that a video was drawn from."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from intuphys.pucks.drawing import draw_background
from intuphys.pucks.scene import Scene
from intuphys.pucks.tracks import Floor, Tracks

_ANOTHER_PUCK = 10.0  # pixels


def tracking_errors(tracks: Tracks, floor: Floor, scene: Scene) -> dict[str, float]:
    """Each true puck is matched to one track for the whole video, so a swap counts in every later frame."""
    truth = scene.states[1 : len(tracks.positions) + 1, :, :2]
    distances = np.linalg.norm(truth[:, :, None] - tracks.positions[:, None], axis=3)
    costs = np.nanmean(distances, axis=0) + 1e6 * (scene.colors[:, None] != tracks.colors)
    pucks, matches = linear_sum_assignment(costs)
    matched = distances[:, pucks, matches]
    true_floor = Floor(scene.patches, scene.patch_colors)
    # Drawn in reverse, each pixel shows the patch that takes precedence there.
    true, found = (draw_background(one.patches[::-1], one.colors[::-1]) for one in (true_floor, floor))
    painted = (np.ptp(true, axis=2) > 0) | (np.ptp(found, axis=2) > 0)
    return {
        "rms_error_px": float(np.sqrt(np.nanmean(matched**2))),
        "max_error_px": float(np.nanmax(matched)),
        "found": float((matched < _ANOTHER_PUCK).sum() / truth[..., 0].size),
        "patch_iou": float((true == found).all(axis=2)[painted].mean()) if painted.any() else 1.0,
        "right_patch": float(
            (
                true_floor.colors_under(truth, scene.arena.radius)
                == floor.colors_under(truth, scene.arena.radius)
            ).mean()
        ),
    }
