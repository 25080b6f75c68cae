"""Train any network under Lightning, so that a killed run goes on to the same weights."""

import hashlib
import json
import logging
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch.utils.data import DataLoader, Dataset, default_collate

from intuphys.code_digest import code_digest, is_followed
from intuphys.errors import RunError
from intuphys.storage import write_table
from intuphys.towers.nets.hardware import best_device, has_fast_bfloat16, without_tf32
from intuphys.towers.nets.learner import Learner, Schedule, ScratchCheckpoint
from intuphys.towers.nets.rates import CURVE_KIND
from intuphys.towers.nets.weights import tensor_digest, write_weights


@dataclass(frozen=True)
class Pace:
    """How fast one call of `train` went, from its first batch to its last, validation aside."""

    examples: int
    seconds: float
    waiting_seconds: float


def train(
    name: str,
    model: torch.nn.Module,
    examples: Dataset,
    schedule: Schedule,
    *,
    description: Mapping[str, Any],
    weights: Path,
    curve: Path,
    checkpoint: Path,
    validation: Dataset | None = None,
    seed: int = 0,
    threads: int = 1,
    checkpoint_seconds: float = 60.0,
) -> Pace:
    """Train `model`, then write its `weights` with `description`, and its learning `curve`.

    `model.losses(batch)` returns named scalars. Their sum is minimised, but for those named `metric_*`,
    which only go into the curve. Step s takes `examples[s * batch_size : (s + 1) * batch_size]`, each a
    dict of tensors or arrays that depends on its index alone. `seed` drives dropout; the caller seeds the
    initial weights.

    `checkpoint` is a scratch file, removed at the end. It is resumed only if the code, schedule, initial
    weights, first example and description are the same, so name any data file's checksum in the latter.
    """
    device = best_device()
    torch.set_num_threads(threads if device.type == "cpu" else 1)
    model.to(memory_format=torch.channels_last)
    fingerprint = _fingerprint(model, examples, schedule, description, seed)
    scratch = ScratchCheckpoint(checkpoint, fingerprint, checkpoint_seconds)
    # A GPU needs every spare core to feed it. On the CPU the network needs them more.
    workers = min(1, threads - 1) if device.type == "cpu" else max(1, threads - 1)
    learner = Learner(name, model, schedule, seed, validation, workers, scratch)

    first = learner.steps_done * schedule.batch_size
    indices = range(first, schedule.steps * schedule.batch_size)
    loader = DataLoader(
        examples,
        schedule.batch_size,
        sampler=indices,
        num_workers=workers,
        pin_memory=device.type == "cuda",
    )
    precision = "bf16-mixed" if has_fast_bfloat16(device) else "32-true"
    print(
        f"Training {name} on {device} ({precision}, {workers} loader workers), "
        f"steps {learner.steps_done} to {schedule.steps}"
    )
    _fit(learner, loader, device, precision)

    write_weights(model.state_dict(), description, weights)
    points = pd.DataFrame(learner.curve, columns=["step", "examples", "split", "measure", "value"])
    trained_on = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    points = points.assign(model=name, learning_rate=schedule.learning_rate, trained_on=trained_on)
    write_table(points, curve, CURVE_KIND)
    checkpoint.unlink(missing_ok=True)
    pace = Pace(len(indices), learner.busy_seconds + learner.waiting_seconds, learner.waiting_seconds)
    print(
        f"Trained {name}: {pace.examples / pace.seconds:,.1f} examples a second, "
        f"{pace.waiting_seconds / pace.seconds:.0%} of the time waiting for data"
    )
    return pace


def _fit(learner: Learner, loader: DataLoader, device: torch.device, precision: Any) -> None:
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    make_trainer = partial(
        pl.Trainer,
        accelerator=device.type,
        devices=1 if device.index is None else [device.index],
        precision=precision,
        max_epochs=1,
        # The workflow owns any Slurm job; Lightning must not adopt it.
        plugins=[LightningEnvironment()],
        benchmark=device.type == "cuda",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    # A confident softmax has denormal gradients, which are very slow on a CPU.
    torch.set_flush_denormal(True)
    try:
        with warnings.catch_warnings(), without_tf32():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            make_trainer().fit(learner, loader)
    except SIGTERMException:  # would exit with status 0
        raise RunError(
            f"Training {learner.name} was stopped by SIGTERM after {learner.steps_done} steps, as by a time "
            "limit. Run the same command to go on from its last checkpoint."
        ) from None
    finally:
        torch.set_flush_denormal(False)


def _fingerprint(
    model: torch.nn.Module, examples: Dataset, schedule: Schedule, description: Mapping[str, Any], seed: int
) -> str:
    modules = {type(part).__module__ for part in (examples, *model.modules())} | {__name__}
    parts = [
        code_digest(*sorted(filter(is_followed, modules))),
        tensor_digest(model.state_dict()),
        tensor_digest(default_collate([examples[0]])),
        asdict(schedule),
        description,
        seed,
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
