import pytest
import torch
from safetensors.torch import save_file

from intuphys.errors import InputError
from intuphys.towers.nets import weights
from intuphys.towers.nets.weights import read_weights, write_weights

STATE = {
    "kernel": torch.arange(24.0).reshape(1, 2, 3, 4).to(memory_format=torch.channels_last),
    "count": torch.tensor(7),
}


@pytest.fixture
def path(tmp_path):
    write_weights(STATE, {"size": 3}, tmp_path / "net.safetensors")
    return tmp_path / "net.safetensors"


def test_round_trip(path):
    state, description = read_weights(path)
    torch.testing.assert_close(state, STATE, rtol=0, atol=0)
    assert description == {"size": 3}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\x01"), "checksum"),
        (lambda path: torch.save(STATE, path), "not a safetensors file"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not written by intuphys"),
        (lambda path: path.unlink(), "no such file"),
    ],
)
def test_bad_file_is_refused_with_its_cause(path, spoil, message):
    spoil(path)
    with pytest.raises(InputError, match=message):
        read_weights(path)


def test_newer_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(weights, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1"):
        read_weights(path)


def test_eight_bits_take_a_quarter_and_round_each_channel_to_its_own_scale(tmp_path):
    scales = torch.tensor([1e-4, 1, 50, 0]).view(4, 1, 1, 1)
    state = STATE | {"large": scales * torch.randn(4, 4000, 3, 3, generator=torch.Generator().manual_seed(0))}
    write_weights(state, {}, tmp_path / "exact")
    write_weights(state, {}, tmp_path / "small", eight_bit=True)
    rounded, _ = read_weights(tmp_path / "small")

    assert (tmp_path / "small").stat().st_size < 0.26 * (tmp_path / "exact").stat().st_size
    half_steps = state["large"].abs().amax(dim=(1, 2, 3), keepdim=True) / 254
    assert ((rounded.pop("large") - state["large"]).abs() <= 1.001 * half_steps).all()
    torch.testing.assert_close(rounded, STATE, rtol=0, atol=0)
