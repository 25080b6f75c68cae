"""Choose the device that a network runs on, and the precision that suits it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, get_args

import torch
from filelock import FileLock, Timeout

from intuphys.errors import InputError, RunError
from intuphys.gpus import DEVICE_VARIABLE, DeviceName, count_gpus, device_name

_claims: list[FileLock] = []  # held until the process ends


def best_device() -> torch.device:
    """Return the user's choice of device. `auto` is an NVIDIA or Apple GPU if there is one, else the CPU."""
    name = device_name()
    if name not in get_args(DeviceName):
        raise InputError(f"{DEVICE_VARIABLE} is {name!r}; use one of {', '.join(get_args(DeviceName))}.")
    if name == "cuda" or (name == "auto" and (count_gpus() or torch.cuda.is_available())):
        return _working_gpu()
    if name != "cpu" and torch.backends.mps.is_available():
        return torch.device("mps")
    if name == "mps":
        raise _unusable("Apple", "PyTorch finds none")
    return torch.device("cpu")


@cache
def _working_gpu() -> torch.device:
    try:
        torch.cuda.init()
        device = torch.device("cuda", _claim_least_used_gpu())
        torch.cuda.set_device(device)
        torch.ones(1, device=device).item()  # a card that this build has no kernels for fails only now
    except (RuntimeError, AssertionError) as error:
        raise _unusable("NVIDIA", str(error).strip()) from error
    return device


def _unusable(maker: str, cause: str) -> RunError:
    return RunError(
        f"PyTorch {torch.__version__} cannot use an {maker} GPU here: {cause}\n"
        "Install a PyTorch that suits the card and its driver. To use the CPU instead, set `device: cpu` "
        f"in the config, or {DEVICE_VARIABLE}=cpu in the environment."
    )


def _claim_least_used_gpu() -> int:
    """Return a GPU that none of this user's jobs holds, or else one that the fewest do."""
    folder = Path(tempfile.gettempdir(), f"intuphys-gpus-{os.getuid()}")
    # The numbers of cards depend on CUDA_VISIBLE_DEVICES, and their UUIDs do not.
    cards = [torch.cuda.get_device_properties(index).uuid for index in range(torch.cuda.device_count())]
    for turn in count():
        seat, index = divmod(turn, len(cards))
        with suppress(Timeout):
            lock = FileLock(folder / f"{cards[index]}-{seat}")
            lock.acquire(blocking=False)
            _claims.append(lock)
            break
    return index


def has_fast_bfloat16(device: torch.device) -> bool:
    """Tell whether the device computes in bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def without_tf32() -> Iterator[None]:
    """Make float32 mean on a GPU what it means on a CPU. By default, convolutions keep 10 of its 23 bits.

    Training loses little by this, since every card with TF32 also has bfloat16, which training prefers.
    """
    backends: Any = torch.backends
    switches = backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn
    before = [switch.fp32_precision for switch in switches]
    for switch in switches:
        switch.fp32_precision = "ieee"
    try:
        yield
    finally:
        for switch, precision in zip(switches, before, strict=True):
            switch.fp32_precision = precision
