"""`pucks.infer` and `pucks.measure` on videos, beside real time and beside tracking alone in OpenCV.

Run: python benchmarks/puck_inference.py
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from timing import print_ratio, seconds_per_call

from intuphys import pucks
from intuphys.pucks.drawing import PUCK_RGB, write_scene_video
from intuphys.pucks.evaluation.tabletop import film, random_tabletop
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.theory import laws_of, sample_theories
from intuphys.video import write_video


def frames_of(video):
    with av.open(video) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def centroids(mask):
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        (one["m10"] / one["m00"], one["m01"] / one["m00"])
        for one in map(cv2.moments, contours)
        if one["m00"] > 50
    ]


def by_color(video):
    return [
        [centroids(cv2.inRange(frame, rgb - 50.0, rgb + 50.0)) for rgb in PUCK_RGB]
        for frame in frames_of(video)
    ]


def by_background(video):
    subtractor, square = cv2.createBackgroundSubtractorMOG2(), np.ones((3, 3), np.uint8)
    masks = (cv2.inRange(subtractor.apply(frame), 255, 255) for frame in frames_of(video))
    return [centroids(cv2.morphologyEx(mask, cv2.MORPH_OPEN, square)) for mask in masks]


def compare(task, function, video, seconds, baseline, baseline_name):
    ours = seconds_per_call(lambda: function(video), 2)
    print_ratio(task, ours, seconds, "watching it")
    print_ratio(task, ours, seconds_per_call(lambda: baseline(video), 1), baseline_name)


def main():
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        video = Path(folder) / "video.mp4"
        write_scene_video(sample_scene(rng, laws_of(sample_theories(rng, 1)[0])), video)
        compare("infer, 5 s at 80 frames a second", pucks.infer, video, 5, by_color, "centroids by colour")
        for size, seconds in (((640, 480), 20), ((1920, 1080), 3)):
            world = replace(
                random_tabletop(rng, 4), sliding=0.0, drag=0.05, restitution=0.95, fps=30, seconds=seconds
            )
            # Bars at the sides fill a wide picture.
            width, frames = size[1] * 4 // 3, film(world, world.simulate(), rng, "wood")
            bars = ((0, 0), ((size[0] - width) // 2,) * 2, (0, 0))
            write_video(
                (np.pad(cv2.resize(frame, (width, size[1])), bars) for frame in frames), video, 30, quality=26
            )
            task = f"measure, {seconds} s at {size[0]}x{size[1]}"
            compare(task, pucks.measure, video, seconds, by_background, "centroids by MOG2")


if __name__ == "__main__":
    main()
