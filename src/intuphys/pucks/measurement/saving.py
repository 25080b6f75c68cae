"""Save what was measured: tracks, collisions, an overlay video, and a plot of momentum and energy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from matplotlib.colors import to_rgb

from intuphys.charts import BLACK, GREY, PALETTE, REFERENCE, new_figure, save_figure
from intuphys.outputs import OutputFolder
from intuphys.pucks.measurement.results import Measurement
from intuphys.pucks.paths import MAX_FRAMES
from intuphys.spreadsheets import write_sheet
from intuphys.storage import replacing
from intuphys.video import read_video, write_video

_TRAIL = 20  # frames
_SIDE = 640  # of the drawing of a table
_INKS = [ink for ink in PALETTE if ink != BLACK]


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_sheet(stream, header, rows)


def _collision_rows(measurement: Measurement) -> np.ndarray:
    """The row of the paths that is nearest to each collision."""
    times = measurement.motion.times
    return measurement.kept[
        np.interp([one.time for one in measurement.collisions], times, range(len(times))).round().astype(int)
    ]


def draw_balance(measurement: Measurement, path: Path) -> None:
    """Each object's momentum and energy, and their totals. Without masses, the same per unit of mass."""
    motion, units, names = measurement.motion, measurement.units, measurement.paths.names
    is_weighed = int(np.count_nonzero(~np.isnan(measurement.masses))) > min(1, len(names) - 1)
    masses = measurement.masses if is_weighed else np.ones(len(names))
    velocities, times = motion.velocities / units.period, motion.times * units.period
    speed, mass = f"{units.length}/{units.time}", f"{units.mass} " * is_weighed
    momentum, energy = ("Momentum", "Kinetic energy") if is_weighed else ("Velocity", "Energy per mass")
    panels = {
        f"{momentum} along x\n({mass}{speed})": masses * velocities[..., 0],
        f"{momentum} along y\n({mass}{speed})": masses * velocities[..., 1],
        f"{energy}\n({mass}({speed})^2)": masses * np.square(velocities).sum(axis=2) / 2,
    }
    figure, axes = new_figure(3, 1, height=7, sharex=True)
    shown, disturbed = (
        np.flatnonzero(~np.isnan(masses)),
        measurement.forces.bends.spans[measurement.forces.is_disturbed],
    )
    for axis, (label, values) in zip(axes[:, 0], panels.items(), strict=True):
        for one in shown:
            axis.plot(
                times,
                values[:, one],
                color=_INKS[one % len(_INKS)],
                linestyle="-" if one < len(_INKS) else "--",
                linewidth=1,
                label=f" {names[one]}",
            )
        if is_weighed and len(shown) > 1:
            axis.plot(times, values[:, shown].sum(axis=1), color=BLACK, linewidth=2, label=" their total")
        marks = {"transform": axis.get_xaxis_transform()}
        if measurement.collisions:
            axis.vlines(
                [one.time * units.period for one in measurement.collisions],
                0,
                1,
                label=" collision",
                **marks,
                **REFERENCE | {"color": BLACK},
            )
        if len(disturbed):
            spans = np.c_[times[disturbed.starts], times[disturbed.ends - 1] - times[disturbed.starts]]
            axis.broken_barh(spans, (0, 1), color=GREY, alpha=0.15, linewidth=0, label=" disturbed", **marks)
        axis.set_ylabel(label)
    axes[-1, 0].set_xlabel(f"Time ({units.time})")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right upper")
    save_figure(figure, path)


def _overlay(measurement: Measurement, video: Path | None) -> Iterator[np.ndarray]:
    """Each object's outline, name and trail, with a line between two that collide."""
    paths = measurement.paths
    positions, radii = paths.positions, np.full(len(paths.names), 8.0) if paths.radii is None else paths.radii
    if video:
        images: Iterable[np.ndarray] = (frame.pixels() for frame in read_video(video, MAX_FRAMES))
    else:
        positions = positions - np.nanmin(positions, axis=(0, 1))
        positions = 40 + positions * (_SIDE - 80) / np.nanmax(positions)
        width, height = np.nanmax(positions, axis=(0, 1)).astype(int) + 40
        images = (np.full((height, width, 3), 255, np.uint8) for _ in positions)
    inks = [tuple(255 * part for part in to_rgb(ink)) for ink in _INKS]
    rows, seen, points = (
        _collision_rows(measurement),
        ~np.isnan(positions[..., 0]),
        np.nan_to_num(positions).astype(np.int32),
    )
    for row, image in enumerate(images):
        zoom, recent = max(1, round(image.shape[1] / _SIDE)), slice(max(row - _TRAIL, 0), row + 1)
        for one, ink in zip(range(len(radii)), cycle(inks)):
            if seen[row, one]:
                (x, y), radius = points[row, one].tolist(), round(radii[one]) + 2 * zoom
                cv2.polylines(image, [points[recent, one][seen[recent, one]]], False, ink, zoom, cv2.LINE_AA)
                cv2.circle(image, (x, y), radius, ink, 2 * zoom, cv2.LINE_AA)
                cv2.putText(
                    image,
                    paths.names[one],
                    (x - radius, y - radius - 5 * zoom),
                    cv2.FONT_HERSHEY_SIMPLEX,
                    0.5 * zoom,
                    ink,
                    zoom,
                    cv2.LINE_AA,
                )
        for number in np.flatnonzero(np.abs(rows - row) <= 2):
            pair = list(measurement.collisions[number][:2])
            cv2.polylines(
                image, [points[row, pair][seen[row, pair]]], False, (255, 0, 255), 3 * zoom, cv2.LINE_AA
            )
        yield image


def save_measurement(measurement: Measurement, video: Path | None, folder: OutputFolder, name: str) -> None:
    paths, names = measurement.paths, measurement.paths.names
    files = ["/tracks.csv", "/collisions.csv", "/momentum.png", "/overlay.mp4"]
    with folder.writing(name, files) as (tracks, collisions, plot, overlay):
        sightings = (
            (
                paths.frames[row],
                names[one],
                paths.colors[one],
                *(float(f"{value:.8g}") for value in paths.positions[row, one]),
            )
            for row, one in np.argwhere(~np.isnan(paths.positions[..., 0]))
        )
        _write_csv(tracks, ("frame", "puck", "color", "x", "y"), sightings)
        events = (
            (
                frame,
                names[one.one],
                names[one.other],
                *np.round([np.exp(one.log_ratio), one.log_ratio_sd, one.restitution], 4),
            )
            for frame, one in zip(
                paths.frames[_collision_rows(measurement)], measurement.collisions, strict=True
            )
        )
        _write_csv(
            collisions, ("frame", "puck", "other", "mass_ratio", "relative_error", "restitution"), events
        )
        draw_balance(measurement, plot)
        rate = (len(paths.times) - 1) / (np.ptp(paths.times) or np.nan)
        write_video(
            _overlay(measurement, video), overlay, int(np.nan_to_num(rate, nan=30).round().clip(1, 120))
        )
