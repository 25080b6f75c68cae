"""Read the de-renderer's stored networks, including those of version 0.1.0, which knew only cubes."""

from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from intuphys.errors import InputError
from intuphys.towers.derender import marks
from intuphys.towers.derender.network import BlockFinder, DirectControl
from intuphys.towers.derender.strokes import N_KINDS
from intuphys.towers.nets.weights import read_weights

Stored = TypeVar("Stored", BlockFinder, DirectControl)
State = dict[str, torch.Tensor]

# The channels that 0.1.0 marked: a cube, stacked, x, y, log width, cos and sin of the yaw, and elevation.
CUBE_CHANNELS = [marks.IS_BLOCK, marks.IS_STACKED, *(marks.MEASURES.start + at for at in (0, 1, 2, 7, 8, 3))]
CUBE_ERRORS = 1, 1, 0.04, 0.06, 0.1, 1, 3, 0.2, 0.2, 1, 1, 0.1, 0.1  # of each measure, in its own units
NEVER = -20.0  # a logit


def load_network(path: Path, kind: type[Stored]) -> tuple[Stored, dict[str, Any]]:
    """Return the network, ready to predict, and the description stored with it."""
    state, description = read_weights(path)
    if description.get("architecture") != kind.STORED_AS:
        raise InputError(f"{path} does not hold a de-renderer's weights.")
    network = kind()
    is_current = state.keys() == network.state_dict().keys()
    network.load_state_dict(state if is_current else _widened(state, network.state_dict()))
    for layers in network.eval().modules():
        if isinstance(layers, nn.Sequential) and len(layers) > 1 and isinstance(layers[1], nn.BatchNorm2d):
            layers[0], layers[1] = fuse_conv_bn_eval(cast(nn.Conv2d, layers[0]), layers[1]), nn.Identity()
    return network.to(memory_format=torch.channels_last), description


def _widened(old: State, fresh: State) -> State:
    """Set a network of 0.1.0 into today's larger one. With zeros for the rest, it computes what it did."""
    state = {name: torch.zeros_like(tensor) for name, tensor in fresh.items()}
    for name, tensor in old.items():
        into = state[name]
        if name.startswith("cell_head.1."):
            (into[:, : tensor.shape[1]] if tensor.ndim > 1 else into)[CUBE_CHANNELS] = tensor
        elif name.startswith("edge_head."):
            into.unflatten(0, (4, N_KINDS))[:, :-1] = tensor.unflatten(0, (4, N_KINDS - 1))
        else:
            into[*map(slice, tensor.shape)] = tensor
    if "edge_head.bias" in state:
        state["edge_head.bias"].view(4, N_KINDS)[:, -1] = NEVER
        bias = state["cell_head.1.bias"]
        bias[marks.FAULTS] = bias[marks.SHAPE][1:] = NEVER
        bias[marks.DOUBTS] = (torch.tensor(CUBE_ERRORS) * torch.tensor(marks.MEASURE_SCALES)).log()
    return state
