"""Tracking and inference for one puck scene, beside what one would write first.

Run: python benchmarks/puck_inference.py
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from scipy import ndimage
from timing import print_ratio, seconds_per_call

from intuphys.pucks.drawing import PUCK_RGB, write_scene_video
from intuphys.pucks.inference.likelihood import STRICT
from intuphys.pucks.inference.observer import observe, observe_best
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.theory import distinct_theories, laws_of, sample_theories
from intuphys.pucks.tracking.known_arena import track_arena
from intuphys.pucks.tracks import read_tracks, tracks_of, write_tracks

SAMPLED_THEORIES = 40
CLIP_STEPS = 80


def centroids_with_scipy(video):
    """Threshold each colour and take centroids. It keeps no identities and finds no patches."""
    found = []
    with av.open(video) as container:
        for frame in container.decode(video=0):
            high = frame.to_ndarray(format="rgb24") > 200
            for red, green, blue in PUCK_RGB > 200:
                mask = (high[..., 0] == red) & (high[..., 1] == green) & (high[..., 2] == blue)
                labels, _ = ndimage.label(mask)
                found += [ndimage.center_of_mass(mask[box]) for box in ndimage.find_objects(labels)]
    return found


def time_tracks(scene, file):
    tracks = tracks_of(scene, 1.0, np.random.default_rng(0))
    write_tracks(tracks, file)
    ours = seconds_per_call(lambda: observe(read_tracks(file, tracks.floors[0])), 3)
    evidence = observe(read_tracks(file, tracks.floors[0])).evidence
    theories, _ = distinct_theories(scene.present)
    sampled = laws_of(theories[:: len(theories) // SAMPLED_THEORIES])
    each = seconds_per_call(lambda: [evidence.score(laws, STRICT) for laws in sampled], 1) / len(sampled)
    baseline = f"one filter for each of {len(theories):,} theories (scaled from {len(sampled)})"
    print_ratio(f"Track file, {len(scene.colors)} pucks, 400 frames", ours, each * len(theories), baseline)


def main():
    rng = np.random.default_rng(0)
    laws = laws_of(sample_theories(rng, 1)[0])
    scene = sample_scene(rng, laws)
    with TemporaryDirectory() as folder:
        tracks, video, clip = (Path(folder) / name for name in ("tracks.csv", "video.mp4", "clip.mp4"))
        time_tracks(scene, tracks)
        time_tracks(sample_scene(rng, laws, n_pucks=8), tracks)
        write_scene_video(replace(scene, states=scene.states[: CLIP_STEPS + 1]), clip)
        print_ratio(
            f"Tracking {CLIP_STEPS} frames",
            seconds_per_call(lambda: track_arena(clip), 3),
            seconds_per_call(lambda: centroids_with_scipy(clip), 3),
            "thresholds and centroids in SciPy",
        )
        write_scene_video(scene, video)
        print_ratio(
            "Video to posterior",
            seconds_per_call(lambda: observe_best(track_arena(video)), 3),
            5.0,
            "watching it",
        )


if __name__ == "__main__":
    main()
