import copy

import pytest
import torch

from intuphys.towers.nets.muon import Muon, orthogonal


@pytest.mark.parametrize("shape", [(3, 16, 144), (2, 90, 12), (1, 8, 8)])
def test_a_step_points_along_the_polar_factor(shape):
    torch.manual_seed(0)
    matrices = torch.randn(shape) * torch.logspace(0, -1, shape[2])
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    values = left.mT @ orthogonal(matrices) @ right.mT
    diagonal = values.diagonal(dim1=1, dim2=2)
    assert diagonal.min() > 0.6 and diagonal.max() < 1.25
    assert (values - diagonal.diag_embed()).abs().max() < 0.01


def test_gradients_of_low_rank_or_zero_stay_bounded():
    torch.manual_seed(0)
    steps = orthogonal(torch.stack([torch.randn(64, 2) @ torch.randn(2, 576), torch.zeros(64, 576)]))
    assert torch.linalg.matrix_norm(steps, 2).tolist() == [pytest.approx(1, abs=0.35), 0]


def test_it_follows_the_muon_of_pytorch_and_leaves_biases_to_adamw():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(24, 24), torch.nn.Tanh(), torch.nn.Linear(24, 24))
    start, theirs, inputs = copy.deepcopy(ours), copy.deepcopy(ours), torch.randn(200, 24)
    matrices, biases = ([p for p in theirs.parameters() if p.ndim == ndim] for ndim in (2, 1))
    optimizers = [
        Muon(ours.parameters(), 0.01, weight_decay=0.1),
        torch.optim.Muon(matrices, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(biases, 0.01, weight_decay=0.1),
    ]
    for _ in range(5):
        for model in (ours, theirs):
            model.zero_grad()
            (model(inputs) - inputs - 1).square().mean().backward()
        for optimizer in optimizers:
            optimizer.step()
    for before, one, other in zip(start.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (one - other).norm() < 0.06 * (other - before).norm()
