"""Training on images rendered on the fly, beside a plain float32 Lightning loop over PNG files.

Both train ResNet-34 on 112 px images with AdamW, on one core. The baseline is given its files ready-made,
at that size. Most of the gain needs a CPU with bfloat16.
"""

import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pytorch_lightning as pl
import timm
import torch
from PIL import Image
from timing import print_ratio
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

from intuphys.towers.nets.dataset import TowerDataset, VariedTowers
from intuphys.towers.nets.hardware import best_device, has_fast_bfloat16
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, build_network
from intuphys.towers.nets.training import Pace, train
from intuphys.towers.nets.trunks import IMAGENET_MEAN, IMAGENET_STD
from intuphys.towers.world.generation import write_split

TRUNK, SIZE, BATCH_SIZE, STEPS = "resnet34", 112, 16, 8


class PlainClassifier(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model(TRUNK, num_classes=1)

    def training_step(self, batch, _):
        images, fell = batch
        return torch.nn.functional.binary_cross_entropy_with_logits(self.network(images)[:, 0], fell.float())

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=5e-4)

    def on_train_start(self) -> None:
        self.started = time.perf_counter()

    def on_train_end(self) -> None:
        self.seconds = time.perf_counter() - self.started


def plain_seconds_per_image(pngs: Path, steps: int) -> float:
    prepare = transforms.Compose([transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)])
    model = PlainClassifier()
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = pl.Trainer(max_steps=steps, devices=1, enable_checkpointing=False, **quiet)
    trainer.fit(model, DataLoader(datasets.ImageFolder(pngs, prepare), BATCH_SIZE, shuffle=True))
    return model.seconds / (steps * BATCH_SIZE)


def our_pace(examples: VariedTowers, folder: Path, steps: int) -> Pace:
    network = build_network(Design("classifier", f"timm/{TRUNK}", SIZE, joint_weight=1))
    files = {name: folder / name for name in ("weights", "curve", "checkpoint")}
    return train(
        TRUNK, network, examples, Schedule(steps, BATCH_SIZE, 5e-4, curve_points=1), description={}, **files
    )


def main(folder: Path) -> None:
    write_split("train", 24, seed=0, out=folder / "scenes.parquet")
    examples = VariedTowers(TowerDataset(folder / "scenes.parquet", SIZE, mask_size=None), seed=0)
    for index in range(STEPS * BATCH_SIZE):
        item = examples[index]
        path = folder / "pngs" / str(int(item["fell"])) / f"{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(item["image"].permute(1, 2, 0).numpy()).save(path)

    for steps in (1, STEPS):  # the first round warms up
        ours, plain = our_pace(examples, folder, steps), plain_seconds_per_image(folder / "pngs", steps)
    precision = "bfloat16" if has_fast_bfloat16(best_device()) else "float32: no native bfloat16"
    print_ratio(f"One training image ({precision})", ours.seconds / ours.examples, plain, "plain Lightning")
    print(f"Waiting for data: {ours.waiting_seconds / ours.seconds:.1%} of the time")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="pytorch_lightning")
    with TemporaryDirectory() as name:
        main(Path(name))
