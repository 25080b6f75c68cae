"""Infer the laws behind users' recordings: videos, tables of tracks, arrays and generated scenes."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.errors import InputError, RunError
from intuphys.outputs import OutputFolder
from intuphys.progress import progress
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.inference import observer
from intuphys.pucks.inference.answers import answers_table
from intuphys.pucks.inference.observer import Observation, observe, observe_best, why_surfaces_disagree
from intuphys.pucks.inputs import TRY_MEASURE, OnError, Recording, Table, reporting, with_names
from intuphys.pucks.scene import Scene
from intuphys.pucks.tracks import Floor, read_surfaces, read_tracks, tracks_of
from intuphys.video import is_video

POOLED = "pooled"
_DRAWS = 250  # a chain


def _floors_for(recordings: Sequence[Any], surfaces: Sequence[Any], arena: Arena) -> list[Floor | None]:
    """Each recording's floor: one table of surfaces serves all tracks, or each has its own, in order."""
    has_own = [isinstance(each, Scene) or (isinstance(each, Path) and is_video(each)) for each in recordings]
    wanted = has_own.count(False)
    if surfaces and not wanted:
        raise InputError("surfaces go with tracks; a video or a scene shows its own patches")
    if len(surfaces) not in (0, 1, wanted):
        raise InputError(
            f"give the surfaces once, or for each of the {wanted} sets of tracks, not {len(surfaces)} times"
        )
    floors = iter([read_surfaces(each, arena) for each in surfaces] * wanted)
    return [None if own else next(floors, None) for own in has_own]


def _as_table(positions: np.ndarray, colors: Sequence[str] | None) -> pd.DataFrame:
    if colors is None or positions.shape[1:] != (len(colors), 2):
        raise InputError(
            f"An array of shape {positions.shape} needs the shape (frames, pucks, 2), "
            "and `colors` with a colour for each puck."
        )
    frame, puck = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).T
    return pd.DataFrame({"frame": frame, "puck": puck, "color": np.take(colors, puck), "x": x, "y": y})


def _observe(
    name: str, recording: Any, floor: Floor | None, colors: Sequence[str] | None, arena: Arena
) -> Observation:
    if isinstance(recording, Scene):
        return observe(tracks_of(recording))
    if isinstance(recording, Path) and is_video(recording):
        from intuphys.pucks.tracking.known_arena import track_arena  # OpenCV and SciPy load slowly

        if arena != PAPER_ARENA:
            raise InputError(f"{name} is a video, and videos are read in the paper's arena only.")
        return observe_best(track_arena(recording))
    table = _as_table(recording, colors) if isinstance(recording, np.ndarray) else recording
    seen = observe(read_tracks(table, floor, arena))
    if floor and (reason := why_surfaces_disagree(seen)):
        raise InputError(
            f"{name} and its surfaces disagree: {reason}. "
            "Correct them, or leave the surfaces out to get every answer but friction."
        )
    if seen.floor.unseen_friction and seen.evidence:
        warnings.warn(f"{name}: something may be slowing the pucks; list the surfaces.", stacklevel=3)
    return seen


def _estimates(
    worlds: Sequence[tuple[str, list[Observation]]], seed: int, on_error: OnError
) -> Iterator[pd.DataFrame]:
    from intuphys.pucks.inference.continuous import estimate, fit_world

    for name, observations in worlds:
        with reporting(on_error):
            try:
                table = estimate(fit_world(observations), _DRAWS, seed)
            except RunError as error:
                raise RunError(f"{name}: {error}. {TRY_MEASURE}") from None
            yield table.assign(file=name)[["file", *table]]


def infer(
    recordings: Recording | Sequence[Recording] | Mapping[str, Recording],
    *,
    surfaces: Table | Sequence[Table] | None = None,
    colors: Sequence[str] | None = None,
    pool: bool = False,
    continuous: bool = False,
    arena: Arena = PAPER_ARENA,
    seed: int = 0,
    out: Path | str | None = None,
    on_error: OnError = None,
) -> pd.DataFrame:
    """Answer the 13 questions about the laws behind each recording, with a row for every possible answer.

    The columns are `file, property, item, answer, probability`, then each question's `conclusion` and
    `note`, then the recording's `fit` and its `reason`.

    Args:
        recordings: Videos, tracks (a CSV file or data frame with `frame, puck, color, x, y`), arrays
            of positions (frames, pucks, 2) or generated scenes. A dictionary gives them names.
        surfaces: The patches (`color, x0, y0, x1, y1`) under all tracks and arrays, or under each.
        colors: The colour of each puck in an array.
        pool: Give one answer from recordings of one world.
        continuous: Estimate the laws as real numbers instead, as `estimate, low, high, measured`.
        arena: The arena of tracks and arrays.
        seed: Seeds the sampler of `continuous`.
        out: A folder for each recording's tracks, surfaces, posterior and overlay video.
        on_error: Is called with the error of a recording that gets no answer, so that the others
            still get theirs. Without it, the error is raised.

    >>> from intuphys import pucks
    >>> world = pucks.generate({"global": "up"}, steps=100)
    >>> answers = pucks.infer(world.tracks(0, noise=1), surfaces=world.surfaces(0))
    >>> answers.query("property == 'global'")["conclusion"].iloc[0]
    'up'
    """
    named, patches = (
        with_names(recordings),
        [table for _, table in with_names([] if surfaces is None else surfaces)],
    )
    if not named:
        raise InputError("There are no recordings to infer from.")
    sources = [recording for _, recording in named]
    observed = []
    for (name, recording), floor in zip(
        progress(named, "Files"), _floors_for(sources, patches, arena), strict=True
    ):
        with reporting(on_error):
            observed.append((name, recording, _observe(name, recording, floor, colors, arena)))
    if not observed or (pool and len(observed) < len(named)):
        return pd.DataFrame()
    worlds = [(name, [seen]) for name, _, seen in observed]
    beliefs = [seen.belief for *_, seen in observed]
    if pool:
        distinct = {seen.tracks.positions.tobytes(): seen for *_, seen in observed}  # a copy is no evidence
        worlds = [(POOLED, list(distinct.values()))]
        beliefs = [observer.pool([seen.belief for seen in distinct.values()])]
    if continuous:
        tables = list(_estimates(worlds, seed, on_error))
    else:
        tables = [answers_table(name, belief) for (name, _), belief in zip(worlds, beliefs, strict=True)]
    if out is not None:
        from intuphys.pucks.inference.saving import draw_posterior, save_observation

        folder = OutputFolder(Path(out), [each for each in (*sources, *patches) if isinstance(each, Path)])
        with reporting(on_error):
            for name, recording, seen in progress(observed, "Saving"):
                save_observation(seen, recording, folder, Path(name).stem)
            if pool:
                with folder.writing(POOLED, ["/posterior.png"]) as (picture,):
                    draw_posterior(beliefs[0], picture)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
