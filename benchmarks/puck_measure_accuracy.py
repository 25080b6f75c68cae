"""How right `pucks.measure` is on videos from other simulators.

Run: python benchmarks/puck_measure_accuracy.py pymunk [WORLDS]
     python benchmarks/puck_measure_accuracy.py bramley FOLDER
     python benchmarks/puck_measure_accuracy.py paper [RESULTS]

RESULTS is the workflow's folder, once a run has fetched the videos of Ullman et al. (2014).
FOLDER holds the replays of Bramley et al. (2018) and a `truth.csv` with the columns
video,a_x,a_y,b_x,b_y,heavier,force. Every third row was held aside while the method was chosen.
"""

import shutil
import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from intuphys.errors import InputError
from intuphys.pucks.evaluation.tabletop import random_tabletop, write_tabletop
from intuphys.pucks.evaluation.videos import videos_of
from intuphys.pucks.measurement.results import measure_paths
from intuphys.pucks.paths import View
from intuphys.pucks.scene import read_scenes
from intuphys.pucks.theory import MASS, laws_of, true_theory
from intuphys.pucks.tracking.tracker import track_video

SEED = 2018


def measured(video, starts):
    """The rows, and for each true start the place of the object that is first seen there, or -1."""
    paths = track_video(video, View())
    first = paths.positions[np.isnan(paths.positions[..., 0]).argmin(axis=0), range(len(paths.names))]
    distances = np.linalg.norm(starts[:, None] - first, axis=2)
    places = np.where(distances.min(axis=1) < 40, distances.argmin(axis=1), -1)
    return pd.DataFrame(measure_paths(paths, View()).rows), places


def bramley(folder):
    truth = pd.read_csv(Path(folder) / "truth.csv")
    for clip in truth.itertuples():
        rows, places = measured(
            Path(folder) / clip.video, np.array([(clip.a_x, clip.a_y), (clip.b_x, clip.b_y)])
        )
        ratio = rows["estimate"][places[0]] / rows["estimate"][places[1]]
        heavier = "A" if ratio > 2**0.5 else "B" if ratio < 2**-0.5 else "same" if ratio > 0 else "cant_tell"
        force = rows.set_index("item")["answer"]["-".join(rows["item"][np.sort(places)])]
        truth.loc[clip.Index, ["mass right", "force right"]] = (
            int(heavier == clip.heavier),
            int(force == clip.force),
        )
        print(f"{clip.video}: {clip.heavier}, {clip.force}; measured {ratio:.2f}, {force}", flush=True)
    part = np.where(truth.index % 3 == 2, "held aside", "development")
    print(truth.groupby(part)[["mass right", "force right"]].agg(["sum", "size"]))


def pymunk(worlds=100):
    pairs, intervals = [], []
    for number in range(int(worlds)):
        rng = np.random.default_rng([SEED, number])
        world = random_tabletop(rng)
        with TemporaryDirectory() as folder:
            positions = write_tabletop(world, Path(folder) / "a.mp4", rng)
            masses = np.full((len(world.masses), 3), np.nan)
            try:
                rows, places = measured(Path(folder) / "a.mp4", world.starts[:, :2])
                masses[places >= 0] = rows.loc[places[places >= 0], ["estimate", "low", "high"]]
            except InputError as error:
                print(f"World {number}: {error}")
        distances = np.linalg.norm(positions[..., None, :] - positions[..., None, :, :], axis=-1).min(
            axis=(0, 1)
        )
        touches = distances < world.radii + world.radii[:, None]
        groups, errors = connected_components(touches)[1], masses[:, 0] / world.masses
        for one, other in combinations(range(len(masses)), 2):
            pairs.append(
                (abs(errors[one] / errors[other] - 1), touches[one, other], groups[one] == groups[other])
            )
        for scale in world.masses[masses[:, 1] == masses[:, 2]]:
            told = masses[:, 1] < masses[:, 2]
            intervals += list(
                ((masses[:, 1] <= world.masses / scale) & (world.masses / scale <= masses[:, 2]))[told]
            )
    table = pd.DataFrame(pairs, columns=["error", "collide", "linked"])
    parts = {
        "given": table.dropna(),
        "of pairs that collide": table.query("collide"),
        "of pairs linked by collisions": table.query("linked"),
    }
    for name, part in parts.items():
        errors = part["error"]
        print(
            f"{len(part)} ratios {name}: {(errors < 0.1).mean():.1%} within 10%, "
            f"{errors.isna().mean():.1%} not told, median error {errors.median():.2%}"
        )
    print(f"{np.mean(intervals):.1%} of {len(intervals)} intervals hold the true mass")


def paper(results="results"):
    external, ratios = Path(results, "external"), []
    truth = pd.read_parquet(external / "puck_truth.parquet")
    with TemporaryDirectory() as folder:
        shutil.unpack_archive(external / "downloads/puck_videos.zip", folder)
        for scene in read_scenes(external / "puck_stimuli.parquet"):
            masses = laws_of(true_theory(truth, scene.id))[MASS][scene.colors]
            for kind, video in videos_of(scene, Path(folder, f"{scene.id}.mp4"), Path(folder, "a.mp4"), True):
                rows, places = measured(video, scene.states[1, :, :2] / (1 + (kind == "degraded_videos")))
                found = rows.loc[places[places >= 0], ["estimate", "low", "high"]].to_numpy()
                for scale in masses[places >= 0][found[:, 1] == found[:, 2]]:
                    ratios += [(kind, *row) for row in found * scale / masses[places >= 0, None]]
    given = pd.DataFrame(ratios, columns=["videos", "ratio", "low", "high"]).query("low < high")
    error, holds = (given["ratio"] - 1).abs(), (given["low"] <= 1) & (given["high"] >= 1)
    scores = {
        "within 10%": error < 0.1,
        "interval holds": holds,
        "25% off, and missed": (error > 0.25) & ~holds,
    }
    print(pd.DataFrame({"given": 1, **scores}).groupby(given["videos"]).sum().to_string())


if __name__ == "__main__":
    {"bramley": bramley, "pymunk": pymunk, "paper": paper}[sys.argv[1]](*sys.argv[2:])
