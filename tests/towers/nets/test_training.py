import multiprocessing
import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch

from intuphys.errors import RunError
from intuphys.storage import read_table
from intuphys.towers.nets import training
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.training import train
from intuphys.towers.nets.weights import read_weights

SCHEDULE = Schedule(steps=30, batch_size=8, learning_rate=0.05, curve_points=3, max_gradient_norm=5.0)


class Sums(torch.utils.data.Dataset):
    def __init__(self, on_example=lambda index: None):
        self.on_example = on_example

    def __len__(self):
        return 40

    def __getitem__(self, index):
        self.on_example(index)
        x = np.random.default_rng(index).normal(size=3).astype(np.float32)
        return {"x": x, "y": x.sum(keepdims=True)}


class Adder(torch.nn.Sequential):
    """Has every kind of state that a resumed run must restore: running statistics and dropout."""

    def __init__(self):
        torch.manual_seed(0)
        nn = torch.nn
        super().__init__(nn.Linear(3, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.Linear(16, 1))

    def losses(self, batch):
        error = self(batch["x"]) - batch["y"]
        return {"squared": error.square().mean(), "metric_absolute": error.abs().mean()}


def run(folder, examples=None, schedule=SCHEDULE, **options):
    files = {name: folder / name for name in ("weights", "curve", "checkpoint")}
    return train("adder", Adder(), examples or Sums(), schedule, description={"a": 1}, **files, **options)


def interrupt(folder, schedule=SCHEDULE):
    def stop(index):
        if index == 100:
            raise ConnectionAbortedError

    with pytest.raises(ConnectionAbortedError):
        run(folder, Sums(stop), schedule, checkpoint_seconds=0)


def test_learns_and_records_losses_apart_from_metrics(tmp_path):
    run(tmp_path, validation=Sums())
    curve = read_table(tmp_path / "curve", "learning_curve").pivot(
        index=["split", "examples"], columns="measure", values="value"
    )
    assert curve.loc["validation"].index.tolist() == [80, 160, 240]
    assert curve.loc[("validation", 240), "loss"] < 0.3  # the sums have variance 3
    assert curve["loss"].tolist() == curve["squared"].tolist()
    assert (curve["absolute"] > 0).all()
    assert read_weights(tmp_path / "weights")[1] == {"a": 1}


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_resumed_run_writes_the_same_bytes(tmp_path, optimizer):
    schedule = replace(SCHEDULE, optimizer=optimizer)
    run(tmp_path / "whole", schedule=schedule)
    interrupt(tmp_path / "cut", schedule)
    pace = run(tmp_path / "cut", schedule=schedule)
    assert 0 < pace.examples < 160
    for name in ("weights", "curve"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert not (tmp_path / "cut" / "checkpoint").exists()


def test_killed_process_resumes_to_the_same_weights(tmp_path):
    run(tmp_path / "whole")
    fatal = Sums(lambda index: index == 100 and os.kill(os.getpid(), signal.SIGKILL))
    child = multiprocessing.get_context("fork").Process(
        target=run, args=(tmp_path / "cut", fatal), kwargs={"checkpoint_seconds": 0}
    )
    child.start()
    child.join(60)
    assert child.exitcode == -signal.SIGKILL
    assert run(tmp_path / "cut").examples < 160
    assert (tmp_path / "cut/weights").read_bytes() == (tmp_path / "whole/weights").read_bytes()


def test_sigterm_is_an_error_that_names_it(tmp_path):
    stopping = Sums(lambda index: index == 100 and os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(RunError, match=r"adder was stopped by SIGTERM after 1\d steps"):
        run(tmp_path, stopping, checkpoint_seconds=0)
    assert not (tmp_path / "weights").exists()
    assert run(tmp_path).examples < 160


def test_checkpoint_of_other_settings_is_not_resumed(tmp_path, capsys):
    interrupt(tmp_path)
    assert run(tmp_path, schedule=replace(SCHEDULE, learning_rate=0.01)).examples == 240
    assert "other code, settings or data" in capsys.readouterr().out


def test_truncated_checkpoint_is_not_resumed(tmp_path, capsys):
    interrupt(tmp_path)
    os.truncate(tmp_path / "checkpoint", 500)
    assert run(tmp_path).examples == 240
    assert "damaged" in capsys.readouterr().out


def test_divergence_stops_with_a_message_and_no_weights(tmp_path):
    with pytest.raises(RunError, match=r"adder diverged within \d+ steps.*learning rate below 1e\+06"):
        run(tmp_path, schedule=Schedule(steps=30, batch_size=8, learning_rate=1e6, optimizer="sgd"))
    assert not (tmp_path / "weights").exists()


def test_numbers_are_not_read_from_the_device_at_each_step(tmp_path):
    class Readings(torch.overrides.TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            self.count += function.__name__ in ("item", "tolist", "numpy", "__bool__", "__float__", "__int__")
            return function(*args, **(kwargs or {}))

    counts = []
    for steps in (10, 60):
        with Readings() as readings:
            run(tmp_path, schedule=replace(SCHEDULE, steps=steps))
        counts.append(readings.count)
    assert counts[0] == counts[1] > 0


def test_a_gpu_gets_a_worker_for_each_spare_core_and_at_least_one(tmp_path, monkeypatch):
    workers, fit = [], training._fit

    def fit_on_the_cpu(learner, loader, device, precision):
        workers.append(loader.num_workers)
        fit(learner, loader, torch.device("cpu"), precision)

    monkeypatch.setattr(training, "best_device", lambda: torch.device("mps"))
    monkeypatch.setattr(training, "_fit", fit_on_the_cpu)
    for threads in (3, 1):
        run(tmp_path / str(threads), threads=threads)
    assert workers == [2, 1]
    assert (tmp_path / "3/weights").read_bytes() == (tmp_path / "1/weights").read_bytes()


def test_rate_warms_up_then_decays():
    schedule = Schedule(steps=100, batch_size=1, learning_rate=2.0, warmup_fraction=0.2)
    rates = [schedule.rate_at(step) for step in range(100)]
    assert np.all(np.diff(rates[:21]) > 0) and np.all(np.diff(rates[20:]) < 0)
    assert (rates[20], rates[60]) == pytest.approx((2.0, 1.0))
    assert 0 < rates[-1] < 0.002
