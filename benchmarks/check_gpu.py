"""Check that every architecture trains, resumes and agrees with the CPU on this machine's GPU, and time it.

It needs a scene table and no Snakemake, PyBullet or download: the trunks start from random weights.
Without a GPU it runs on the CPU, at toy sizes.
"""

import argparse
import contextlib
import io
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from torch.utils.data import Dataset, default_collate

from intuphys.errors import IntuphysError
from intuphys.gpus import MOST_CORES_PER_GPU
from intuphys.towers.derender.network import BlockFinder, DirectControl
from intuphys.towers.derender.training import TowerWindows
from intuphys.towers.nets.dataset import TowerDataset, VariedTowers
from intuphys.towers.nets.hardware import best_device, without_tf32
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, build_network
from intuphys.towers.nets.training import Pace, train
from intuphys.towers.predictions.predictor import MASK_SIZE
from intuphys.towers.world.scene import SceneTable

SHORT_STEPS = 6
AGREEMENT = 1e-3  # relative to the size of the outputs


class Interruption(Exception):
    pass


class OneBatch(Dataset):
    """The same batch at every step, up to an interruption."""

    def __init__(self, items: list, steps: int = SHORT_STEPS) -> None:
        self.items, self.steps = items, steps

    def __getitem__(self, index: int) -> dict:
        step, place = divmod(index, len(self.items))
        if step >= self.steps:
            raise Interruption
        return self.items[place]


@dataclass(frozen=True)
class Trial:
    """Trains one architecture, always from the same initial weights."""

    build: Callable[[], torch.nn.Module]
    batch_size: int
    folder: Path

    def fresh(self) -> torch.nn.Module:
        torch.manual_seed(0)
        return self.build()

    def run(self, examples: Dataset, steps: int, points: int, **options) -> tuple[torch.nn.Module, Pace]:
        files = {name: self.folder / name for name in ("weights", "curve", "checkpoint")}
        schedule = Schedule(steps, self.batch_size, 1e-4, curve_points=points)
        model = self.fresh()
        with contextlib.redirect_stdout(io.StringIO()):
            pace = train("the check", model, examples, schedule, description={}, **files, **options)
        return model.cpu(), pace


def distance(first: torch.nn.Module, second: torch.nn.Module) -> float:
    pairs = zip(first.parameters(), second.parameters(), strict=True)
    return float(torch.stack([(a - b).detach().norm() for a, b in pairs]).norm())


@torch.no_grad()
def outputs(model: torch.nn.Module, images: torch.Tensor, device: torch.device) -> list[torch.Tensor]:
    with without_tf32():
        return [part.cpu() for part in model.eval().to(device)(images.to(device)) if part is not None]


def check(trial: Trial, examples: Dataset, steps: int, cores: int) -> dict[str, object]:
    device, items = best_device(), [examples[index] for index in range(trial.batch_size)]
    short = partial(trial.run, steps=SHORT_STEPS, points=SHORT_STEPS)
    whole, _ = short(OneBatch(items))
    losses = pd.read_parquet(trial.folder / "curve").query("measure == 'loss'")["value"]

    with contextlib.suppress(Interruption):
        short(OneBatch(items, steps=1), checkpoint_seconds=0)
    resumed, rest = short(OneBatch(items))
    allowed = 0.0
    if device.type != "cpu":  # a GPU's sums vary in order, so even two unbroken runs differ
        allowed = 3 * distance(whole, short(OneBatch(items))[0]) + 0.02 * distance(whole, trial.fresh())
    resumes = rest.examples < SHORT_STEPS * trial.batch_size and distance(whole, resumed) <= allowed

    images = default_collate(items[:4])["image"]
    pairs = zip(outputs(whole, images, torch.device("cpu")), outputs(whole, images, device), strict=True)
    gap = max(float((there - here).norm() / here.norm()) for here, there in pairs)

    _, pace = trial.run(examples, steps, points=1, threads=cores)
    return {
        "trains": bool(losses.iloc[-1] < losses.iloc[0]),
        "resumes": resumes,
        "agrees": gap < AGREEMENT,
        "gap to CPU": f"{gap:.0e}",
        "images/s": f"{pace.examples / pace.seconds:,.0f}",
        "waiting for data": f"{pace.waiting_seconds / pace.seconds:.0%}",
    }


def architectures(scenes: Path, size: int, trunk: str) -> dict[str, tuple[Callable, Dataset]]:
    found = {}
    for name in ("classifier", "physnet", "deepmask", "pixel_regression", "feature_regression"):
        towers = TowerDataset(scenes, size, None if name == "classifier" else MASK_SIZE)
        found[name] = partial(build_network, Design(name, trunk, size)), VariedTowers(towers, seed=0)
    windows = TowerWindows(SceneTable.read(scenes), (2, 3, 4), seed=0)
    return found | {"derender": (BlockFinder, windows), "derender_direct": (DirectControl, windows)}


def main() -> bool:
    device = best_device()
    on_cpu = device.type == "cpu"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="A table from `intuphys towers generate`.")
    parser.add_argument("only", nargs="*", help="Architectures to check, such as physnet. By default, all.")
    parser.add_argument("--trunk", default="timm/test_resnet" if on_cpu else "timm/resnet34")
    parser.add_argument("--size", type=int, default=32 if on_cpu else 224, help="Of the images, in pixels.")
    parser.add_argument("--batch-size", type=int, default=4 if on_cpu else 64)
    parser.add_argument("--steps", type=int, default=2 if on_cpu else 300, help="Of each timed run.")
    parser.add_argument("--cores", type=int, default=1 if on_cpu else min(cores, MOST_CORES_PER_GPU))
    asked = parser.parse_args()

    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(
        f"{card}, PyTorch {torch.__version__}, {asked.cores} cores: "
        f"{asked.trunk} at {asked.size} px, in batches of {asked.batch_size}"
    )
    known, rows = architectures(asked.scenes, asked.size, asked.trunk), {}
    if unknown := set(asked.only) - set(known):
        parser.error(f"there is no {min(unknown)}; choose among {', '.join(known)}")
    for name in asked.only or known:
        build, examples = known[name]
        print(f"Checking {name}", file=sys.stderr)
        with TemporaryDirectory() as folder:
            trial = Trial(build, asked.batch_size, Path(folder))
            rows[name] = check(trial, examples, asked.steps, asked.cores)
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.to_string())
    return bool(table[["trains", "resumes", "agrees"]].all(axis=None))


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else "A check failed.")
    except IntuphysError as error:
        sys.exit(f"Error: {error}")
