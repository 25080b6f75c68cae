"""Export a scene table as a folder of pictures, recordings or videos, with a labels.csv."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import gcd
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
from isal import isal_zlib
from joblib import delayed
from PIL import Image

from intuphys.errors import InputError
from intuphys.outputs import claiming
from intuphys.process import workers
from intuphys.progress import progress
from intuphys.spreadsheets import write_sheet
from intuphys.storage import remove_abandoned, replacing
from intuphys.towers.world.camera import View
from intuphys.towers.world.recording import Recording
from intuphys.towers.world.render import render
from intuphys.towers.world.scene import Scene, Scenes, SceneTable
from intuphys.towers.world.simulation import (
    FRAMES_PER_SECOND,
    ContactEvent,
    ContactSimulator,
    Simulator,
    check_fps,
)

FORMAT_VERSION = 1
# Larger chunks are quicker to write, but the compressor loses track of repeats in long runs of floats.
ROWS_PER_CHUNK = {"rgb": 8, "masks": 32, "depth": 1, "flow": 8}
EVENT = np.dtype(list(zip(ContactEvent._fields, ("f4", "u1", "u1", "?", "f4"), strict=True)))


def write_recording(scene: Scene, simulator: ContactSimulator, size: int, fps: int, path: Path) -> None:
    recording = Recording(scene, simulator, size, fps)
    with h5py.File(path, "w") as file:
        file.attrs.update(
            format_version=FORMAT_VERSION,
            id=scene.id,
            fps=fps,
            fell=scene.fell,
            margin=scene.margin,
        )
        masks, depths = zip(*recording.geometry(), strict=True)
        _store(file, "masks", masks)
        _store(file, "depth", depths)
        _store(file, "rgb", list(recording.images()))
        _store(file, "flow", list(recording.flows()))
        file["poses"] = recording.poses.astype(np.float32)
        file["contacts"] = np.array(simulator.take_events(), EVENT)
        file["colors"] = scene.colors.astype(np.uint8)
        file["half_sizes"] = scene.half_sizes
        file["shapes"] = scene.shapes.astype(np.uint8)
        file["densities"] = scene.densities
        file["intrinsics"], file["extrinsics"] = _camera_matrices(recording.stage.view)


def _store(file: h5py.File, name: str, frames: Sequence[np.ndarray]) -> None:
    """Store frames in chunks of a few rows over all times, so that gzip finds the unchanging background."""
    height, *rest = frames[0].shape
    rows = gcd(height, ROWS_PER_CHUNK[name])
    shape = (len(frames), height, *rest)
    dataset = file.create_dataset(
        name, shape, frames[0].dtype, chunks=(len(frames), rows, *rest), compression="gzip"
    ).id
    bands = [frame.view(np.uint8).reshape(height // rows, -1) for frame in frames]
    for index, chunk in enumerate(np.concatenate(bands, axis=1)):
        if chunk.max():  # HDF5 reads a chunk that was never written as zeros
            # ISA-L writes what HDF5's own gzip filter reads, several times faster.
            dataset.write_direct_chunk((0, index * rows, *[0] * len(rest)), isal_zlib.compress(chunk.data, 1))


def _camera_matrices(view: View) -> tuple[np.ndarray, np.ndarray]:
    intrinsics = np.array([[view.focal, 0, view.centre_x], [0, view.focal, view.centre_y], [0, 0, 1]])
    return intrinsics, np.column_stack([view.axes, -view.axes @ view.eye])


Batch = Iterable[tuple[Scene, Path]]


class Format(NamedTuple):
    write: Callable[[Batch, int, int], None]
    column: str  # of labels.csv, for the file's name
    suffix: str
    towers_per_task: int  # a second or so of work
    fps: int = FRAMES_PER_SECOND


def _write_images(batch: Batch, size: int, fps: int) -> None:
    for scene, path in batch:
        Image.fromarray(render(scene, size)).save(path, compress_level=1)


def _write_recordings(batch: Batch, size: int, fps: int) -> None:
    with ContactSimulator() as simulator:
        for scene, path in batch:
            write_recording(scene, simulator, size, fps, path)


def _write_videos(batch: Batch, size: int, fps: int) -> None:
    from intuphys.video import write_video

    with Simulator() as simulator:
        for scene, path in batch:
            write_video(Recording(scene, simulator, size, fps).images(), path, fps)


FORMATS = {
    "images": Format(_write_images, "image", ".png", 400),
    "recordings": Format(_write_recordings, "recording", ".h5", 40),
    "videos": Format(_write_videos, "clip", ".mp4", 10, fps=30),
}


LABELS = "labels.csv"
_FILE_NAME = re.compile(r"\w[\w.-]*")


def export_towers(
    scenes: Scenes,
    out: Path | str,
    kind: str = "images",
    size: int = 224,
    limit: int | None = None,
    jobs: int = 1,
    fps: int | None = None,
) -> int:
    """Write the first `limit` towers, or all, into a new or empty folder, and return their number.

    `kind` is `images`, `recordings` or `videos`. The files and labels.csv appear only once all are written.
    `fps` is 8 for recordings and 30 for videos, unless it is given.
    """
    if kind not in FORMATS:
        raise InputError(f"Towers are exported as {', '.join(FORMATS)}, not as {kind!r}.")
    table, out = SceneTable.of(scenes)[:limit], Path(out)
    labels = table.labels
    for tower, repeated in zip(labels["id"], labels["id"].str.casefold().duplicated(), strict=True):
        if repeated or not _FILE_NAME.fullmatch(tower):
            raise InputError(f"The id {tower!r} is repeated or cannot be a file name.")

    write, column, suffix, per_task, usual_fps = FORMATS[kind]
    check_fps(fps := usual_fps if fps is None else fps)
    names = [f"{tower}{suffix}" for tower in labels["id"]]
    batches = [range(len(names))[start : start + per_task] for start in range(0, len(names), per_task)]
    with _filling(out) as folder:
        tasks = (
            delayed(write)([(table[row], folder / names[row]) for row in rows], size, fps) for rows in batches
        )
        with workers(min(jobs, len(batches))) as parallel:
            written = (row for _, rows in zip(parallel(tasks), batches, strict=True) for row in rows)
            count = sum(1 for _ in progress(written, f"Exporting {kind}", len(names)))
        cells = (
            labels.astype({"fell": int, "margin": float}).round(6).astype(object).where(labels.notna(), "")
        )
        with (folder / LABELS).open("w", encoding="utf-8", newline="") as stream:
            write_sheet(stream, [column, *labels], cells.set_axis(names).itertuples(name=None))
    return count


@contextmanager
def _filling(out: Path) -> Iterator[Path]:
    """Yield a folder whose files move into `out` on success. A shell may be in `out`, so it stays."""
    in_use = InputError(f"{out} exists and is not an empty folder. Choose another --out, or remove it.")
    if out.is_file():
        raise in_use
    with claiming(out / LABELS):
        remove_abandoned(out.absolute())
        if any(path.name != f".{LABELS}.lock" for path in out.iterdir()):
            raise in_use
        whole = out / "files"
        with replacing(whole) as partial:
            partial.mkdir()
            yield partial
        for path in sorted(whole.iterdir(), key=lambda path: path.name == LABELS):
            path.rename(out / path.name)
        whole.rmdir()
