"""How long and how fast a network is trained, counted in steps."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    """A linear warm-up over `warmup_fraction` of the steps, then a cosine decay to zero.

    The learning curve has `curve_points` points. SGD has momentum 0.9.
    """

    steps: int
    batch_size: int
    learning_rate: float
    optimizer: Literal["adamw", "sgd"] = "adamw"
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
