"""The kinds of file that a batch of towers can become. Each imports only what it needs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from intuphys.storage import replacing
from intuphys.towers.world.scene import Scene

Batch = Iterable[tuple[Scene, Path]]


class Format(NamedTuple):
    write: Callable[[Batch, int], None]
    column: str  # of labels.csv, for the file's name
    suffix: str
    towers_per_task: int  # a second or so of work


def _write_images(batch: Batch, size: int) -> None:
    from PIL import Image

    from intuphys.towers.world.render import render_image

    for scene, path in batch:
        with replacing(path) as partial:
            Image.fromarray(render_image(scene, size)).save(partial, compress_level=1)


def _write_recordings(batch: Batch, size: int) -> None:
    from intuphys.towers.export.hdf5 import write_recording
    from intuphys.towers.world.contacts import ContactSimulator

    with ContactSimulator() as simulator:
        for scene, path in batch:
            write_recording(scene, simulator, size, path)


def _write_videos(batch: Batch, size: int) -> None:
    from intuphys.towers.world.recording import Recording
    from intuphys.towers.world.simulation import FRAMES_PER_SECOND, Simulator
    from intuphys.video import write_video

    with Simulator() as simulator:
        for scene, path in batch:
            write_video(Recording(scene, simulator, size).images(), path, FRAMES_PER_SECOND)


FORMATS = {
    "images": Format(_write_images, "image", ".png", 400),
    "recordings": Format(_write_recordings, "recording", ".h5", 40),
    "videos": Format(_write_videos, "clip", ".mp4", 30),
}
