"""Try the observer on pixels: the original videos, and degraded copies of them."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy.optimize import linear_sum_assignment

from intuphys.progress import progress
from intuphys.pucks.drawing import draw_background
from intuphys.pucks.evaluation.trials import belief_rows, write_trials
from intuphys.pucks.inference.observer import observe_best
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.tracking.known_arena import read_frames, track_arena
from intuphys.pucks.tracks import Floor, Tracks
from intuphys.storage import write_table
from intuphys.video import write_video

_ANOTHER_PUCK = 10.0  # pixels
_DEGRADED_QUALITY = 32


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


def videos_of(scene: Scene, original: Path, scratch: Path, degrade: bool) -> Iterator[tuple[str, Path]]:
    yield "original_videos", original
    if degrade:
        halved = (np.asarray(Image.fromarray(frame.pixels).reduce(2)) for frame in read_frames(original))
        write_video(halved, scratch, scene.arena.frame_rate, _DEGRADED_QUALITY)
        yield "degraded_videos", scratch


def observe_videos(
    stimuli: Path, archive: Path, out: Path, tracking: Path, every: int, degrade_every: int
) -> None:
    rows, errors = [], []
    with TemporaryDirectory() as scratch:
        shutil.unpack_archive(archive, scratch, "zip")
        for number, scene in enumerate(progress(read_scenes(stimuli)[::every], "Videos")):
            original, degrade = Path(scratch, f"{scene.id}.mp4"), number % degrade_every == 0
            for condition, video in videos_of(scene, original, Path(scratch) / "video.mp4", degrade):
                seen = observe_best(track_arena(video))
                rows.append(belief_rows(condition, scene.id, seen.belief))
                errors.append(
                    {"condition": condition, "scene": scene.id}
                    | tracking_errors(seen.tracks, seen.floor, scene)
                )
    write_trials(rows, out)
    write_table(pd.DataFrame(errors), tracking, "puck_tracking")
