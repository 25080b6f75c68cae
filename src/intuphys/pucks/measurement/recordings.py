"""Measure users' recordings: videos, tables of tracks, arrays and generated scenes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.outputs import OutputFolder
from intuphys.progress import progress
from intuphys.pucks.inputs import OnError, Recording, reporting, with_names
from intuphys.pucks.measurement.results import Row, measure_paths
from intuphys.pucks.measurement.tables import read_paths
from intuphys.pucks.paths import Paths, View
from intuphys.pucks.scene import Scene
from intuphys.pucks.tracking.tracker import track_video
from intuphys.video import is_video


def _paths(recording: Any, view: View) -> Paths:
    if isinstance(recording, Path) and is_video(recording):
        return track_video(recording, view)
    if isinstance(recording, Scene):
        recording = recording.states[..., :2]
    if isinstance(recording, np.ndarray):
        if recording.ndim != 3 or recording.shape[2] != 2:
            raise InputError(f"An array of shape {recording.shape} needs the shape (frames, objects, 2).")
        frame, name = np.indices(recording.shape[:2]).reshape(2, -1)
        x, y = recording.reshape(-1, 2).T
        recording = pd.DataFrame({"frame": frame, "name": name + 1, "x": x, "y": y})
    paths = read_paths(recording)
    if view.region:
        low, high = np.sort(np.reshape(view.region, (2, 2)), axis=0)
        is_inside = ((low <= paths.positions) & (paths.positions <= high)).all(axis=2, keepdims=True)
        paths = replace(paths, positions=np.where(is_inside, paths.positions, np.nan))
    return paths


def measure(
    recordings: Recording | Sequence[Recording] | Mapping[str, Recording],
    *,
    scale: float | None = None,
    fps: float | None = None,
    region: Sequence[float] | None = None,
    corners: Sequence[float] | Sequence[Sequence[float]] | None = None,
    size: Sequence[float] | None = None,
    mass: tuple[str, float] | None = None,
    out: Path | str | None = None,
    on_error: OnError = None,
) -> pd.DataFrame:
    """Measure masses, restitution, friction and forces in each recording, with 90% intervals.

    The columns are `file, property, item, estimate, low, high, answer, unit, note`. Where a recording
    cannot tell, `answer` is `cant_tell`, the numbers are NaN and `note` gives the reason.

    Args:
        recordings: Videos from a fixed camera, tracks (files or data frames), or arrays of positions
            (frames, objects, 2). A dictionary gives them names.
        scale: Pixels, or units of a table, in one metre.
        fps: Frames in a real second, in place of the recording's own times.
        region: Look only inside `x0, y0, x1, y1`.
        corners: For a tilted camera, x and y of four corners of a rectangle on the table, in order.
        size: The first two sides of that rectangle, in metres.
        mass: An object's name and its mass in kilograms.
        out: A folder for each recording's tracks, collisions, plot and overlay video.
        on_error: Is called with the error of a recording that cannot be measured, so that the others
            still are. Without it, the error is raised.

    >>> import numpy as np
    >>> from intuphys import pucks
    >>> t = np.arange(-20.0, 20)[:, None]  # one puck hits another at rest, and bounces back
    >>> x = np.where(t < 0, [4, 0] * t, [-2, 2] * t) + [0, 30]
    >>> table = pucks.measure(np.dstack([x, 0 * x]))
    >>> table.query("property == 'mass'")["estimate"].round(1).tolist()
    [1.0, 3.0]
    """
    lists = (
        None if values is None else tuple(np.ravel(values).tolist()) for values in (region, corners, size)
    )
    view, named, tables = View(scale, fps, *lists), with_names(recordings), []
    if mass and not 0 < mass[1] < math.inf:
        raise InputError("a known mass must be more than 0")
    folder = (
        None
        if out is None
        else OutputFolder(Path(out), [each for _, each in named if isinstance(each, Path)])
    )
    for name, recording in progress(named, "Files"):
        with reporting(on_error):
            paths = _paths(recording, view)
            try:
                measurement = measure_paths(paths, view, mass)
            except InputError as error:
                raise InputError(f"{name} cannot be measured: {error}") from None
            tables.append(pd.DataFrame(measurement.rows).assign(file=name))
            if folder:
                from intuphys.pucks.measurement.saving import save_measurement  # Matplotlib loads slowly

                save_measurement(measurement, recording if paths.pixel else None, folder, Path(name).stem)
    return (pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()).reindex(
        columns=["file", *Row._fields]
    )
