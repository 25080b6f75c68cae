"""Weights that version 0.1.0 stored compute what they did then."""

import pytest
import torch
from torch import nn

from intuphys.errors import InputError
from intuphys.towers.derender import marks
from intuphys.towers.derender.network import BlockFinder, DirectControl, Residual, convolution
from intuphys.towers.derender.stored import load_network
from intuphys.towers.nets.network import Readout
from intuphys.towers.nets.weights import write_weights

IMAGES = torch.randint(256, (2, 48, 32, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def released(**heads):
    """Return the trunk of 0.1.0 with these heads, all with random weights, and its features."""
    stages = [
        nn.Sequential(convolution(3, 16, 4, 2), convolution(16, 16)),
        nn.Sequential(convolution(16, 48, 3, 2), Residual(48)),
        nn.Sequential(convolution(48, 80, 3, 2), Residual(80)),
        nn.Sequential(convolution(80, 112, 3, 2), Residual(112), Residual(112)),
    ]
    network = nn.ModuleDict({"trunk": nn.ModuleDict({"stages": nn.ModuleList(stages)}), **heads}).eval()
    for norm in (part for part in network.modules() if isinstance(part, nn.BatchNorm2d)):
        nn.init.uniform_(norm.weight, 1, 3), nn.init.normal_(norm.bias, std=0.2)
    features = [(IMAGES.permute(0, 3, 1, 2) - 128.0) / 64]
    for stage in stages:
        features.append(stage(features[-1]))
    return network, features[1:]


def stored(network, kind, folder):
    write_weights(network.state_dict(), {"architecture": kind.STORED_AS}, folder / "old.safetensors")
    return folder / "old.safetensors"


@torch.no_grad()
def test_a_cube_finder_marks_the_same_cubes_and_edges(tmp_path):
    merges = nn.ModuleList(
        nn.ModuleDict(
            {"enlarge": nn.ConvTranspose2d(coarse, fine, 2, 2, bias=False), "mix": convolution(fine, fine)}
        )
        for coarse, fine in ((112, 80), (80, 48), (48, 16))
    )
    cell_head = nn.Sequential(convolution(80, 80, 1), nn.Conv2d(80, 8, 1))
    old, features = released(merges=merges, cell_head=cell_head, edge_head=nn.Conv2d(16, 20, 3, padding=1))
    rising = [features.pop()]
    for merge in merges:
        rising.append(merge["mix"](merge["enlarge"](rising[-1]) + features.pop()))
    cube, stacked, x, y, width, cos, sin, elevation = cell_head(rising[1]).unbind(1)
    quads = old["edge_head"](rising[3]).unflatten(1, (2, 2, 5))

    cells, edges = load_network(stored(old, BlockFinder, tmp_path), BlockFinder)[0](IMAGES)
    close = {"atol": 1e-3, "rtol": 1e-3}
    torch.testing.assert_close(edges[..., :5], quads.permute(0, 4, 1, 5, 2, 3).reshape(2, 48, 32, 5), **close)
    torch.testing.assert_close(cells[..., :2], torch.stack([cube, stacked], -1), **close)
    measures = cells[..., marks.MEASURES]
    torch.testing.assert_close(measures[..., :4], torch.stack([x, y, width, elevation], -1), **close)
    torch.testing.assert_close(measures[..., marks.CUBOID_YAW], torch.stack([cos, sin], -1), **close)
    assert (cells[..., marks.SHAPE].argmax(-1) == 0).all() and cells[..., marks.FAULTS].max() < -10


@torch.no_grad()
def test_a_direct_control_gives_the_same_logits(tmp_path):
    head = nn.Sequential(convolution(112, 112, 3, 2), Residual(112))
    old, features = released(head=head, readout=Readout(112))
    path = stored(old, DirectControl, tmp_path)
    expected = old["readout"](head(features[-1]).amax(dim=(2, 3)))[:, 0]
    torch.testing.assert_close(load_network(path, DirectControl)[0](IMAGES).fall, expected, atol=1e-3, rtol=0)
    with pytest.raises(InputError, match="does not hold"):
        load_network(path, BlockFinder)
