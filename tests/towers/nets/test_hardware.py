"""The GPU path, as far as stand-ins for the cards and their driver can take it."""

import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from intuphys import gpus
from intuphys.errors import InputError, RunError
from intuphys.towers.nets import hardware
from intuphys.towers.nets.hardware import best_device, without_tf32

TWO_CARDS = "echo 'GPU 0: A (UUID: GPU-a)'; echo 'GPU 1: B (UUID: GPU-b)'"
BROKEN_DRIVER = "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """`machine(script, vendor)` installs a script as nvidia-smi, and one PCI device."""

    def install(script, vendor="0x10de"):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        (tmp_path / "card").mkdir()
        (tmp_path / "card/vendor").write_text(vendor)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv(gpus.DEVICE_VARIABLE, raising=False)
    monkeypatch.setattr(gpus, "PCI_DEVICES", tmp_path)
    monkeypatch.setattr(gpus, "_installed_gpus", gpus._installed_gpus.__wrapped__)
    monkeypatch.setattr(hardware, "_working_gpu", hardware._working_gpu.__wrapped__)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    return install


@pytest.fixture
def two_cards(machine, monkeypatch):
    machine(TWO_CARDS)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: SimpleNamespace(uuid="ab"[index]))
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.tensor(1))


def failing(message):
    def fail(*_, **__):
        raise RuntimeError(message)

    return fail


@pytest.mark.parametrize(
    ("script", "vendor", "variables", "count"),
    [
        (TWO_CARDS, "0x10de", {}, 2),
        (TWO_CARDS, "0x10de", {"CUDA_VISIBLE_DEVICES": "1"}, 1),
        (TWO_CARDS, "0x10de", {"CUDA_VISIBLE_DEVICES": ""}, 0),
        (TWO_CARDS, "0x10de", {"CUDA_VISIBLE_DEVICES": "-1"}, 0),
        (TWO_CARDS, "0x10de", {"INTUPHYS_DEVICE": "cpu"}, 0),
        ("echo No devices were found; exit 6", "0x10de", {}, 0),
        ("exit 9", "0x8086", {}, 0),
        (BROKEN_DRIVER, "0x10de", {}, 1),
    ],
)
def test_only_the_gpus_that_a_job_is_meant_to_use_count(
    machine, monkeypatch, script, vendor, variables, count
):
    machine(script, vendor)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert gpus.count_gpus() == count
    assert gpus.training_cores(1, 12) == {0: 1, 1: 12, 2: 6}[count]
    if not count:
        assert best_device() == torch.device("cpu")


@pytest.mark.parametrize("script", [TWO_CARDS, BROKEN_DRIVER])
def test_a_gpu_that_pytorch_cannot_start_is_an_error(machine, monkeypatch, script):
    machine(script)
    monkeypatch.setattr(torch.cuda, "init", failing("The NVIDIA driver on your system is too old"))
    with pytest.raises(RunError, match=r"(?s)driver on your system is too old.*device: cpu"):
        best_device()


def test_so_is_one_that_cannot_compute(two_cards, monkeypatch):
    monkeypatch.setattr(torch, "ones", failing("no kernel image is available"))
    with pytest.raises(RunError, match="no kernel image"):
        best_device()


@pytest.mark.parametrize(("name", "error"), [("cuda", RunError), ("mps", RunError), ("gpu", InputError)])
def test_a_chosen_device_is_never_replaced_by_the_cpu(machine, monkeypatch, name, error):
    monkeypatch.setenv(gpus.DEVICE_VARIABLE, name)
    monkeypatch.setattr(torch.cuda, "init", failing("Found no NVIDIA driver"))
    with pytest.raises(error):
        best_device()


def test_jobs_spread_over_the_gpus_and_a_killed_one_frees_its_own(two_cards):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    jobs = []

    def start():
        jobs.append(context.Process(target=lambda: (theirs.send(best_device().index), theirs.recv())))
        jobs[-1].start()
        assert ours.poll(60)
        return ours.recv()

    try:
        assert [start() for _ in range(3)] == [0, 1, 0]
        jobs[1].kill()
        jobs[1].join()
        assert [start(), start()] == [1, 1]
    finally:
        for job in jobs:
            job.kill()


def test_tf32_is_off_only_while_our_networks_run():
    with without_tf32():
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
        assert torch.get_float32_matmul_precision() == "highest"  # Lightning asks this on a GPU
    assert torch.backends.cudnn.allow_tf32


# Runs a script in which our own code can import only what docs/how-to/clusters.md lists.
ON_A_BARE_NODE = """
import builtins, runpy, sys
installed = {*sys.stdlib_module_names, *"intuphys torch torchvision pytorch_lightning timm safetensors PIL \
numpy scipy numba pandas pyarrow filelock lazy_loader psutil".split()}

def guarded(name, *rest, load=builtins.__import__, **named):
    if sys._getframe(1).f_globals.get("__name__", "").startswith("intuphys"):
        assert name.partition(".")[0] in installed, name
    return load(name, *rest, **named)

builtins.__import__ = guarded
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("only", [["physnet", "derender"], pytest.param([], marks=pytest.mark.slow)])
def test_the_gpu_check_passes_on_the_cpu_of_a_bare_node(scene_file, monkeypatch, only):
    monkeypatch.setenv(gpus.DEVICE_VARIABLE, "cpu")
    script = Path(__file__).parents[3] / "benchmarks/check_gpu.py"
    command = [sys.executable, "-c", ON_A_BARE_NODE, script, scene_file, *only]
    rows = map(str.split, subprocess.check_output(command, text=True).splitlines())
    architectures = script.parents[1] / "src/intuphys/towers/nets/architectures"
    every = ["derender", "derender_direct", *(path.stem for path in architectures.glob("[a-z]*.py"))]
    assert {row[0] for row in rows if row[1:4] == ["True"] * 3} == set(only or every)
