"""One recording as an HDF5 file."""

from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib

from intuphys.storage import replacing
from intuphys.towers.world.camera import View
from intuphys.towers.world.contacts import ContactEvent, ContactSimulator
from intuphys.towers.world.recording import Recording, map_changes
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import FRAMES_PER_SECOND

FORMAT_VERSION = 1
EVENT = np.dtype(list(zip(ContactEvent._fields, ("f4", "u1", "u1", "?", "f4"), strict=True)))


def write_recording(scene: Scene, simulator: ContactSimulator, size: int, path: Path) -> None:
    recording = Recording(scene, simulator, size)
    n_frames = len(recording.poses)
    with replacing(path) as partial, h5py.File(partial, "w") as file:
        file.attrs.update(
            format_version=FORMAT_VERSION,
            id=scene.id,
            fps=FRAMES_PER_SECOND,
            fell=scene.fell,
            margin=scene.margin,
        )
        _store(file, "rgb", (n_frames, size, size, 3), "u1", map_changes(_deflate, recording.images()))
        masks, depths = zip(*map_changes(_deflate_each, recording.geometry()), strict=True)
        _store(file, "masks", (n_frames, size, size), "u1", masks)
        _store(file, "depth", (n_frames, size, size), "f4", depths)
        _store(file, "flow", (n_frames - 1, size, size, 2), "f4", map_changes(_deflate, recording.flows()))
        file["poses"] = recording.poses.astype(np.float32)
        file["contacts"] = np.array(simulator.take_events(), EVENT)
        file["colors"] = scene.colors.astype(np.uint8)
        file["half_sizes"] = scene.half_sizes
        file["intrinsics"], file["extrinsics"] = _camera_matrices(recording.stage.view)


def _deflate(frame: np.ndarray) -> bytes:
    """Compress as HDF5's gzip filter would, but several times faster, and a repeated frame only once."""
    return isal_zlib.compress(frame.data, 1)


def _deflate_each(frames: tuple[np.ndarray, ...]) -> list[bytes]:
    return [_deflate(frame) for frame in frames]


def _store(file: h5py.File, name: str, shape: tuple[int, ...], dtype: str, frames: Iterable[bytes]) -> None:
    dataset = file.create_dataset(name, shape, dtype, chunks=(1, *shape[1:]), compression="gzip")
    for index, frame in enumerate(frames):
        dataset.id.write_direct_chunk((index, *[0] * len(shape[1:])), frame)


def _camera_matrices(view: View) -> tuple[np.ndarray, np.ndarray]:
    intrinsics = np.array([[view.focal, 0, view.centre_x], [0, view.focal, view.centre_y], [0, 0, 1]])
    return intrinsics, np.column_stack([view.axes, -view.axes @ view.eye])
