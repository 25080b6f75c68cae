"""Trained weights as safetensors, which cannot run code, with a format version and a description."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from intuphys.errors import InputError, refuse_newer_format
from intuphys.storage import replacing

FORMAT_VERSION = 2  # adds 8-bit tensors; a file without them is written as version 1
SCALE_SUFFIX = "@scale"
SMALLEST_ROUNDED = 10_000  # numbers; smaller tensors, such as the first and last layers, stay exact
# One key, since safetensors writes several in an order that changes from run to run.
HEADER_KEY = "intuphys"


def write_weights(
    state: Mapping[str, torch.Tensor], description: Mapping[str, Any], path: Path, *, eight_bit: bool = False
) -> None:
    """Store a state dict with a JSON description of how to rebuild its network.

    With `eight_bit`, each output channel of a large matrix or kernel is stored as bytes and one scale.
    """
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in state.items()}
    for name, tensor in list(tensors.items()):
        if (
            eight_bit
            and tensor.is_floating_point()
            and tensor.ndim > 1
            and tensor.numel() >= SMALLEST_ROUNDED
        ):
            scale = tensor.abs().amax(dim=tuple(range(1, tensor.ndim)), keepdim=True).clamp(min=1e-30) / 127
            tensors |= {name: (tensor / scale).round().to(torch.int8), name + SCALE_SUFFIX: scale}
    version = FORMAT_VERSION if eight_bit else 1
    header = {"format_version": version, "sha256": tensor_digest(tensors), "description": description}
    with replacing(path) as partial:
        partial.write_bytes(save(tensors, {HEADER_KEY: json.dumps(header, sort_keys=True)}))


def read_weights(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """Return the state dict and the description, refusing a damaged, foreign or newer file."""
    if not path.is_file():
        raise InputError(f"{path}: no such file of weights.")
    try:
        with safe_open(path, framework="pt") as stored:
            header = json.loads((stored.metadata() or {}).get(HEADER_KEY, "{}"))
            state = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except (SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is truncated, damaged or not a safetensors file ({error}).") from error
    if "format_version" not in header:
        raise InputError(f"{path} holds weights that were not written by intuphys.")
    refuse_newer_format(path, header["format_version"], FORMAT_VERSION)
    if header.get("sha256") != tensor_digest(state):
        raise InputError(f"{path} is damaged: its weights do not match their checksum.")
    for name in [name for name in state if name + SCALE_SUFFIX in state]:
        state[name] = state[name] * state.pop(name + SCALE_SUFFIX)
    return state, header["description"]


def tensor_digest(tensors: Mapping[str, torch.Tensor]) -> str:
    """Return the SHA-256 of named tensors, whatever their order and memory layout."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
