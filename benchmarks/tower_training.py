"""Training on pictures drawn on the fly, beside the usual way with ready-made PNG files, on one core.

The first baseline decodes a file and adds torchvision's camera defects, as often as we add ours. The second
is a Lightning loop with our precision, memory layout and optimiser.
"""

import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pytorch_lightning as pl
import timm
import torch
from timing import print_ratio, seconds_per_call
from torch.utils.data import DataLoader
from torchvision import datasets, transforms
from torchvision.io import decode_image, write_png
from torchvision.transforms import v2

from intuphys import towers
from intuphys.towers.nets.dataset import TowerDataset, VariedTowers
from intuphys.towers.nets.hardware import best_device, has_fast_bfloat16
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, build_network
from intuphys.towers.nets.training import Pace, train
from intuphys.towers.nets.trunks import IMAGENET_MEAN, IMAGENET_STD

TRUNK, SIZE, BATCH_SIZE, STEPS = "resnet34", 112, 16, 8
ITEMS = 256
DEFECTS = [
    v2.RandomApply([v2.GaussianBlur(3, (0.25, 0.75))], 0.7),
    v2.RandomAdjustSharpness(1.75, 0.25),
    v2.ColorJitter(brightness=0.2),
    v2.RandomApply([v2.GaussianNoise(sigma=0.01)], 0.6),
    v2.RandomApply([v2.JPEG((45, 97))], 0.5),
]


def one_item(scenes: Path, folder: Path) -> None:
    stored = TowerDataset(scenes)
    for index in range(len(stored)):
        write_png(stored[index]["image"], folder / f"{index}.png")
    varied, photograph = VariedTowers(stored, seed=0), v2.RandomApply(DEFECTS, 0.85)

    def drawn() -> None:
        for _ in DataLoader(varied, 64, sampler=range(ITEMS), collate_fn=list):
            pass

    def from_files() -> None:
        torch.manual_seed(0)
        for first in range(0, ITEMS, 64):
            paths = [folder / f"{index % len(stored)}.png" for index in range(first, first + 64)]
            list(map(photograph, list(map(decode_image, paths))))

    ours, usual = (seconds_per_call(way) / ITEMS for way in (drawn, from_files))
    print_ratio("A 224 px training item with its masks", ours, usual, "a PNG file and torchvision, no masks")


class PlainClassifier(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model(TRUNK, num_classes=1).to(memory_format=torch.channels_last)

    def training_step(self, batch, _):
        images, fell = batch[0].to(memory_format=torch.channels_last), batch[1]
        return torch.nn.functional.binary_cross_entropy_with_logits(self.network(images)[:, 0], fell.float())

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=5e-4, fused=True)

    def on_train_start(self) -> None:
        self.started = time.perf_counter()

    def on_train_end(self) -> None:
        self.seconds = time.perf_counter() - self.started


def plain_seconds_per_image(pngs: Path, steps: int, precision: str) -> float:
    prepare = transforms.Compose([transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)])
    model = PlainClassifier()
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = pl.Trainer(max_steps=steps, devices=1, precision=precision, enable_checkpointing=False, **quiet)
    trainer.fit(model, DataLoader(datasets.ImageFolder(pngs, prepare), BATCH_SIZE, shuffle=True))
    return model.seconds / (steps * BATCH_SIZE)


def our_pace(examples: VariedTowers, folder: Path, steps: int) -> Pace:
    network = build_network(Design("classifier", f"timm/{TRUNK}", SIZE, joint_weight=1))
    files = {name: folder / name for name in ("weights", "curve", "checkpoint")}
    return train(
        TRUNK, network, examples, Schedule(steps, BATCH_SIZE, 5e-4, curve_points=1), description={}, **files
    )


def whole_loop(scenes: Path, folder: Path) -> None:
    examples = VariedTowers(TowerDataset(scenes, SIZE, mask_size=None), seed=0)
    for index in range(STEPS * BATCH_SIZE):
        item = examples[index]
        path = folder / "pngs" / str(int(item["fell"])) / f"{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_png(item["image"], path)

    precision = "bf16-mixed" if has_fast_bfloat16(best_device()) else "32-true"
    for steps in (1, STEPS):  # the first round warms up
        ours = our_pace(examples, folder, steps)
        plain = plain_seconds_per_image(folder / "pngs", steps, precision)
    print_ratio(
        f"One training image ({precision})", ours.seconds / ours.examples, plain, "Lightning on files"
    )
    print(f"Waiting for data: {ours.waiting_seconds / ours.seconds:.1%} of the time")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="pytorch_lightning")
    with TemporaryDirectory() as name:
        torch.set_num_threads(1)
        table = Path(name, "scenes.parquet")
        towers.generate(24).write(table)
        one_item(table, Path(name))
        whole_loop(table, Path(name))
