"""Muon (Jordan et al. 2024), which makes each matrix's step orthogonal and so learns from fewer images.

The libraries' own versions always compute in bfloat16, which on a CPU that lacks it can take longer than the
rest of a training step.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch

MOMENTUM = 0.95
ITERATIONS, QUINTIC = 5, (3.4445, -4.7750, 2.0315)
ADAM_SIZE = 0.2  # the root mean square of AdamW's steps, so that both take the same learning rate
LEAST_SIDE, MOST_STRETCH = 4, 128  # a thinner matrix, such as a layer with one output, is left to AdamW


class Muon(torch.optim.AdamW):
    """AdamW for biases, scales and thin matrices, and Muon for all other weights."""

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            alike = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None and _is_wide(weight):
                    alike[weight.shape].append(weight)
            for weights in alike.values():
                self._move(weights, group["lr"], group["weight_decay"])
        super().step()
        return loss

    def _move(self, weights: list[Any], rate: float, decay: float) -> None:
        """Step weights of one shape together, and take their gradients away from AdamW."""
        gradients = torch.stack([weight.grad for weight in weights])
        state = self.state[weights[0]]
        if not state:
            # AdamW expects a `step` in every state that it loads.
            state.update(momentum=torch.zeros_like(gradients), step=torch.zeros(()))
        ahead = gradients.lerp_(state["momentum"].lerp_(gradients, 1 - MOMENTUM), MOMENTUM).flatten(2)
        size = rate * ADAM_SIZE * max(ahead.shape[1:]) ** 0.5
        for weight, step in zip(weights, orthogonal(ahead).reshape(gradients.shape), strict=True):
            weight.mul_(1 - rate * decay).sub_(step, alpha=size)
            weight.grad = None


def orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """Bring the singular values of each matrix near 1, by Newton-Schulz iteration.

    It iterates on the Gram matrix, which for a convolution is a ninth of the size. That needs float32.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    gram, (a, b, c) = matrices @ matrices.mT, QUINTIC
    factors: list[torch.Tensor] = []
    for _ in range(ITERATIONS):
        gram = factors[-1] @ gram @ factors[-1] if factors else gram
        factors.append(torch.baddbmm(gram, gram, gram, beta=b, alpha=c))
        factors[-1].diagonal(dim1=1, dim2=2).add_(a)
    return reduce(torch.matmul, reversed(factors)) @ matrices


def _is_wide(weight: torch.Tensor) -> bool:
    if weight.ndim < 2:
        return False
    short, long = sorted((len(weight), weight.numel() // len(weight)))
    return short >= LEAST_SIDE and long <= MOST_STRETCH * short
