"""The machine's NVIDIA GPUs, found without loading PyTorch, and the user's choice of device."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal

DeviceName = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_VARIABLE = "INTUPHYS_DEVICE"
CLUSTER_CORES_PER_GPU, MOST_CORES_PER_GPU = 8, 16
PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA_VENDOR = "0x10de"
_NO_DEVICES_FOUND = 6  # the exit status of nvidia-smi in a job that was granted no GPU


def device_name() -> str:
    return os.environ.get(DEVICE_VARIABLE) or "auto"


def count_gpus() -> int:
    """Count the NVIDIA GPUs that this process is meant to use, whether or not PyTorch can."""
    if device_name() not in ("auto", "cuda"):
        return 0
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return _installed_gpus()
    named = [name for name in visible.split(",") if name.strip() not in ("", "-1")]
    return min(len(named), _installed_gpus())


@cache
def _installed_gpus() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False)
    if listing.returncode in (0, _NO_DEVICES_FOUND):
        return sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
    # The driver is broken, or there is no card for it, as on a cluster's CPU nodes.
    return int(any(_NVIDIA_VENDOR in path.read_text() for path in PCI_DEVICES.glob("*/vendor")))


def training_cores(configured: int, cores: int | None, on_cluster: bool = False) -> int:
    """A job on a GPU needs cores to draw its pictures, so it gets that GPU's share of the run's `cores`."""
    if on_cluster:
        return configured if device_name() == "cpu" else max(configured, CLUSTER_CORES_PER_GPU)
    if cores and count_gpus():
        return max(configured, min(cores // count_gpus(), MOST_CORES_PER_GPU))
    return configured
