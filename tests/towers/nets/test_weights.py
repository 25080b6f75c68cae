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
