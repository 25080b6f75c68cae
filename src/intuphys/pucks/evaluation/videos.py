"""Observe the stimuli from pixels: the original videos, degraded copies, and our own drawings."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from intuphys.progress import progress
from intuphys.pucks.drawing import write_scene_video
from intuphys.pucks.evaluation.tracking_errors import tracking_errors
from intuphys.pucks.evaluation.trials import belief_rows, write_trials
from intuphys.pucks.inference.observer import observe_best
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.tracking.frames import read_frames
from intuphys.pucks.tracking.tracker import track_video
from intuphys.storage import write_table
from intuphys.video import write_video

_DEGRADED_QUALITY = 32


def _videos(scene: Scene, original: Path, scratch: Path, degrade: bool) -> Iterator[tuple[str, Path]]:
    if not original.exists():
        write_scene_video(scene, scratch)
        yield "drawn_videos", scratch
        return
    yield "original_videos", original
    if degrade:
        halved = (np.asarray(Image.fromarray(frame.pixels).reduce(2)) for frame in read_frames(original))
        write_video(halved, scratch, scene.arena.frame_rate, _DEGRADED_QUALITY)
        yield "degraded_videos", scratch


def write_beliefs(
    stimuli: Path, archive: Path, out: Path, tracking: Path, every: int, degrade_every: int
) -> None:
    rows, errors = [], []
    with TemporaryDirectory() as scratch:
        shutil.unpack_archive(archive, scratch, "zip")
        for number, scene in enumerate(progress(read_scenes(stimuli)[::every], "Videos")):
            original, degrade = Path(scratch, f"{scene.id}.mp4"), number % degrade_every == 0
            for condition, video in _videos(scene, original, Path(scratch) / "video.mp4", degrade):
                seen = observe_best(track_video(video))
                rows.append(belief_rows(condition, scene.id, seen.belief))
                errors.append(
                    {"condition": condition, "scene": scene.id}
                    | tracking_errors(seen.tracks, seen.floor, scene)
                )
    write_trials(rows, out)
    write_table(pd.DataFrame(errors), tracking, "puck_tracking")
