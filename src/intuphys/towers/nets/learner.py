"""The Lightning module: its schedule, one step, the learning curve and the running checkpoint."""

import math
import pickle
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, Dataset

from intuphys.errors import RunError
from intuphys.progress import progress
from intuphys.storage import replacing
from intuphys.towers.nets.muon import Muon


@dataclass(frozen=True)
class Schedule:
    """A linear warm-up over `warmup_fraction` of the steps, then a cosine decay to zero.

    The learning curve has `curve_points` points. SGD has momentum 0.9.
    """

    steps: int
    batch_size: int
    learning_rate: float
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    weight_decay: float = 0.01
    warmup_fraction: float = 0.05
    max_gradient_norm: float | None = None
    curve_points: int = 10

    def rate_at(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0."""
        warmup = int(self.steps * self.warmup_fraction)
        if step < warmup:
            return self.learning_rate * (step + 1) / (warmup + 1)
        return self.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (self.steps - warmup))) / 2

    def is_curve_point(self, steps_done: int) -> bool:
        """Tell whether the curve gets a point now. The last step always does."""
        points = self.curve_points
        return steps_done * points // self.steps > (steps_done - 1) * points // self.steps


class ScratchCheckpoint:
    """A file that is saved now and then, and loaded only by a run with the same `fingerprint`."""

    def __init__(self, path: Path, fingerprint: str, seconds_between: float) -> None:
        self._path, self._fingerprint, self._seconds_between = path, fingerprint, seconds_between
        self._last_saved = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._last_saved >= self._seconds_between

    def save(self, state: dict[str, Any]) -> None:
        with replacing(self._path) as partial, partial.open("wb") as file:
            torch.save({"fingerprint": self._fingerprint, "state": state}, file)
        self._last_saved = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        """Return the last state that this run saved, if any."""
        for half_written in self._path.parent.glob(f".partial-*-{self._path.name}"):
            half_written.unlink()
        if not self._path.exists():
            return None
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            print(f"Starting afresh: {self._path} is damaged.")
            return None
        if saved["fingerprint"] != self._fingerprint:
            print(f"Starting afresh: {self._path} comes from other code, settings or data.")
            return None
        return saved["state"]


METRIC_PREFIX = "metric_"
VALIDATION_BATCH_SIZE = 32
# Reading a number from a GPU waits for all its queued work, so losses are read many steps at a time.
STEPS_PER_READING = 100

Terms = dict[str, torch.Tensor]


@dataclass
class Means:
    """Running weighted means of named values."""

    sums: dict[str, float] = field(default_factory=dict)
    count: int = 0

    def add(self, values: dict[str, float], weight: int) -> None:
        self.count += weight
        for name, value in values.items():
            self.sums[name] = self.sums.get(name, 0.0) + weight * value


class Learner(pl.LightningModule):
    """Everything that a step does depends on `steps_done`, so that a restored run is the same run."""

    def __init__(
        self,
        name: str,
        model: Any,
        schedule: Schedule,
        seed: int,
        validation: Dataset | None,
        workers: int,
        checkpoint: ScratchCheckpoint,
    ) -> None:
        super().__init__()
        self.name, self.model, self.schedule, self.seed = name, model.train(), schedule, seed
        self.validation, self.workers, self.checkpoint = validation, workers, checkpoint
        self.steps_done = 0
        self.curve: list[tuple[int, int, str, str, float]] = []
        self.since_last_point = Means()
        self.unread: list[tuple[Terms, int]] = []
        self.saved_optimizer: dict[str, Any] | None = None
        self.busy_seconds = self.waiting_seconds = 0.0
        if (state := checkpoint.load()) is not None:
            self._restore(state)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": self.schedule.weight_decay},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer: torch.optim.Optimizer
        if self.schedule.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, momentum=0.9, foreach=True)
        else:
            kind = Muon if self.schedule.optimizer == "muon" else torch.optim.AdamW
            optimizer = kind(groups, betas=(0.9, 0.99), fused=True)
        if self.saved_optimizer is not None:
            optimizer.load_state_dict(self.saved_optimizer)
        return optimizer

    def on_train_start(self) -> None:
        steps = range(self.steps_done, self.schedule.steps)
        self._progress = progress(steps, f"Training {self.name}, steps")
        self._last_lap = time.perf_counter()

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        waited = self._lap()
        # The first wait is for starting workers and loading compiled code.
        self.waiting_seconds += waited if batch_idx else 0.0
        next(self._progress)
        torch.manual_seed(self.seed * 1_000_003 + self.steps_done)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.schedule.rate_at(self.steps_done)

    def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        return self._measure(batch, self.schedule.batch_size)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.schedule.max_gradient_norm is not None:
            torch.nn.utils.clip_grad_norm_(self.parameters(), self.schedule.max_gradient_norm)

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        self.steps_done += 1
        is_point = self.schedule.is_curve_point(self.steps_done)
        saves = self.steps_done < self.schedule.steps and self.checkpoint.is_due()
        if is_point or saves or len(self.unread) == STEPS_PER_READING:
            self._read_into(self.since_last_point)
        self.busy_seconds += self._lap()
        if is_point:
            if not all(parameter.isfinite().all() for parameter in self.parameters()):
                raise self._diverged("a weight is not finite")
            self._add_point("train", self.since_last_point)
            self.since_last_point = Means()
            if self.validation is not None:
                self._add_point("validation", self._validate(self.validation))
        if saves:
            self.checkpoint.save(self._state())
        self._lap()

    def _state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimizer": self.trainer.optimizers[0].state_dict(),
            "steps_done": self.steps_done,
            "curve": self.curve,
            "since_last_point": asdict(self.since_last_point),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.saved_optimizer = state["optimizer"]
        self.steps_done, self.curve = state["steps_done"], state["curve"]
        self.since_last_point = Means(**state["since_last_point"])

    def _validate(self, examples: Dataset) -> Means:
        means = Means()
        self.model.eval()
        with torch.no_grad(), self.trainer.precision_plugin.forward_context():
            for batch in DataLoader(examples, VALIDATION_BATCH_SIZE, num_workers=self.workers):
                size = len(next(iter(batch.values())))
                self._measure(self.transfer_batch_to_device(batch, self.device, 0), size)
        self._read_into(means)
        self.model.train()
        return means

    def _measure(self, batch: Any, size: int) -> torch.Tensor:
        """Return the loss, and leave it and its terms on the device for `_read_into`."""
        terms = self.model.losses(batch)
        minimised = [term.float() for name, term in terms.items() if not name.startswith(METRIC_PREFIX)]
        loss = torch.stack(minimised).sum()
        self.unread.append(({name: term.detach() for name, term in (terms | {"loss": loss}).items()}, size))
        return loss

    def _read_into(self, means: Means) -> None:
        numbers = iter(torch.stack([term for terms, _ in self.unread for term in terms.values()]).tolist())
        for terms, size in self.unread:
            values = {name.removeprefix(METRIC_PREFIX): next(numbers) for name in terms}
            if not math.isfinite(values["loss"]):
                raise self._diverged(f"the loss is {values['loss']}")
            means.add(values, size)
        self.unread.clear()

    def _add_point(self, split: str, means: Means) -> None:
        examples = self.steps_done * self.schedule.batch_size
        for measure, total in means.sums.items():
            self.curve.append((self.steps_done, examples, split, measure, total / means.count))

    def _diverged(self, symptom: str) -> RunError:
        return RunError(
            f"Training {self.name} diverged within {self.steps_done} steps: {symptom}. "
            f"Try a learning rate below {self.schedule.learning_rate:g}."
        )

    def _lap(self) -> float:
        previous, self._last_lap = self._last_lap, time.perf_counter()
        return self._last_lap - previous
