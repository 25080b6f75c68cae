"""Save what the observer saw and concluded: tracks, surfaces, a picture and an overlay video."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from intuphys.charts import BLUE, GREY, new_figure, save_figure
from intuphys.outputs import OutputFolder
from intuphys.pucks.drawing import draw_frames
from intuphys.pucks.inference.answers import CANT_TELL, NO_FIT, answers_of, describe_fit
from intuphys.pucks.inference.observer import Belief, Observation
from intuphys.pucks.theory import PROPERTIES
from intuphys.pucks.tracking.known_arena import read_frames
from intuphys.pucks.tracks import write_surfaces, write_tracks
from intuphys.video import write_video

_TRAIL_STEPS = 20
_MARK = (0, 170, 170)


def draw_posterior(belief: Belief, path: Path) -> None:
    """One bar for each answer; grey where the observer cannot tell."""
    answers = answers_of(belief)
    figure, axes = new_figure(1, len(PROPERTIES), height=5.2, sharex=True)
    for axis, name in zip(axes[0], PROPERTIES, strict=True):
        labels: list[str] = []
        places, place = [], 0.0
        for answer in (one for one in answers if one.property == name):
            is_open = answer.conclusion in (CANT_TELL, NO_FIT)
            axis.text(0, place, f" {answer.item}: {answer.conclusion}", va="center", weight="bold", size=8)
            rows = place + 1 + np.arange(len(answer.probabilities))
            axis.barh(rows, list(answer.probabilities.values()), color=GREY if is_open else BLUE)
            places += rows.tolist()
            labels += answer.probabilities
            place = rows[-1] + 1.4
        axis.set_yticks(places, labels)
        axis.set(title=name.capitalize(), xlim=(0, 1), ylim=(26, -1), xlabel="Probability")
    if sentence := describe_fit(*belief.verdict):
        figure.suptitle(sentence, size=9, wrap=True)
    save_figure(figure, path, with_svg=False)


def _marked(
    observation: Observation, frames: Iterable[np.ndarray], steps: Iterable[int]
) -> Iterator[np.ndarray]:
    positions = observation.tracks.positions
    for frame, step in zip(frames, steps, strict=True):
        image = Image.fromarray(frame)
        pen = ImageDraw.Draw(image)
        for box in observation.floor.patches:
            pen.rectangle(box.tolist(), outline=_MARK, width=2)
        for puck in np.flatnonzero(~np.isnan(positions[step, :, 0])):
            trail = positions[max(step - _TRAIL_STEPS, 0) : step + 1, puck]
            x, y = trail[-1]
            pen.line(trail[~np.isnan(trail[:, 0])].ravel().tolist(), fill=_MARK, width=2)
            pen.circle((x, y), observation.tracks.arena.radius + 1, outline=_MARK, width=2)
            pen.circle((x, y), 9, fill="white", outline=_MARK)
            pen.text((x, y), str(puck), fill="black", anchor="mm")
        yield np.asarray(image)


def save_observation(observation: Observation, source: Any, folder: OutputFolder, name: str) -> None:
    """The overlay is drawn on the source video, or on a drawing of a track file."""
    tracks, floor = observation.tracks, observation.floor
    if tracks.video_steps is None:
        steps = np.flatnonzero(tracks.seen.any(axis=1))
        frames = draw_frames(
            tracks.positions[steps], tracks.colors, floor.patches, floor.colors, tracks.arena
        )
    else:
        steps, frames = tracks.video_steps, (frame.pixels for frame in read_frames(source))
    rate = max(1, round(tracks.arena.frame_rate * len(steps) / len(tracks.positions)))
    with folder.writing(name, ["/tracks.csv", "/surfaces.csv", "/posterior.png", "/overlay.mp4"]) as paths:
        write_tracks(tracks, paths[0])
        write_surfaces(floor, paths[1])
        draw_posterior(observation.belief, paths[2])
        write_video(_marked(observation, frames, steps), paths[3], rate)
