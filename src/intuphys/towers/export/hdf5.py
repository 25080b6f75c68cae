"""One recording as an HDF5 file."""

from collections.abc import Sequence
from math import gcd
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib

from intuphys.storage import replacing
from intuphys.towers.world.camera import View
from intuphys.towers.world.contacts import ContactEvent, ContactSimulator
from intuphys.towers.world.recording import Recording
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import FRAMES_PER_SECOND

FORMAT_VERSION = 1
# Larger chunks are quicker to write, but the compressor loses track of repeats in long runs of floats.
ROWS_PER_CHUNK = {"rgb": 8, "masks": 32, "depth": 1, "flow": 8}
EVENT = np.dtype(list(zip(ContactEvent._fields, ("f4", "u1", "u1", "?", "f4"), strict=True)))


def write_recording(scene: Scene, simulator: ContactSimulator, size: int, path: Path) -> None:
    recording = Recording(scene, simulator, size)
    with replacing(path) as partial, h5py.File(partial, "w") as file:
        file.attrs.update(
            format_version=FORMAT_VERSION,
            id=scene.id,
            fps=FRAMES_PER_SECOND,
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
