import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import default_collate

from intuphys import towers
from intuphys.errors import InputError
from intuphys.storage import read_table, write_table
from intuphys.towers.nets import training
from intuphys.towers.nets.dataset import TowerDataset
from intuphys.towers.nets.grid import fit_network
from intuphys.towers.nets.inference import load_predictor
from intuphys.towers.nets.learner import Schedule
from intuphys.towers.nets.network import Design, Network, Outputs, build_network
from intuphys.towers.nets.rates import choose_rate, compare_rates
from intuphys.towers.nets.weights import write_weights
from intuphys.towers.world.scene import SceneTable

TINY = "timm/test_resnet"


@pytest.fixture(scope="module")
def batch(scene_file):
    towers = TowerDataset(scene_file, size=32)
    return default_collate([towers[index] for index in range(6)])


def fit(folder, scene_file, design, heights=(2, 3, 4)):
    files = {name: folder / name for name in ("weights", "curve", "checkpoint")}
    schedule = Schedule(steps=3, batch_size=4, learning_rate=0.01, curve_points=1)
    fit_network("net", design, schedule, list(heights), 36, 0, scene_file, scene_file, **files)
    return read_table(folder / "curve", "learning_curve").query("split == 'validation'").set_index("measure")


@pytest.mark.parametrize(
    "architecture", ["classifier", "physnet", "deepmask", "pixel_regression", "feature_regression"]
)
def test_every_architecture_learns_each_of_its_losses(batch, architecture):
    torch.manual_seed(0)
    network = build_network(Design(architecture, TINY, 32, joint_weight=1, skips=True))
    optimizer = torch.optim.Adam(
        network.parameters(), 0.02 if "regression" in architecture else 0.001, fused=True
    )
    history = []
    for _ in range(12):
        losses = {name: term for name, term in network.losses(batch).items() if name != "metric_accuracy"}
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        history.append({name: term.item() for name, term in losses.items()})
    assert ("masks" in losses) == network.predicts_masks
    assert all(history[-1][name] < 0.99 * history[0][name] for name in losses)


def test_feature_regression_leaves_its_trunk_alone(batch):
    network = build_network(Design("feature_regression", TINY, 32)).train()
    before = {name: value.clone() for name, value in network.trunk.state_dict().items()}
    network.losses(batch)["fall"].backward()
    torch.testing.assert_close(network.trunk.state_dict(), before, rtol=0, atol=0)
    assert all(parameter.grad is None for parameter in network.trunk.parameters())


def test_loss_of_an_undecided_network(batch):
    class Undecided(Network):
        def forward(self, images):
            return Outputs(torch.zeros(6), torch.zeros(6, 3, 3), torch.zeros(6, 4, 5, 56, 56))

    losses = Undecided(Design("", None, 32, mask_weight=0.5)).losses(batch)
    assert losses.keys() == {"fall", "masks", "metric_accuracy"}
    assert (losses["fall"], losses["masks"]) == pytest.approx((np.log(2), 0.5 * 4 * np.log(5)), rel=1e-4)


def test_physnet_at_the_papers_size_goes_from_7_to_56():
    network = build_network(Design("physnet", "timm/resnet34.tv_in1k", 224))
    assert network.trunk.shapes[-1] == (512, 7, 7)
    assert [(stage.size, stage.skip) for stage in network.stages] == [(14, None), (28, None), (56, None)]
    assert network(torch.zeros(1, 3, 224, 224)).masks.shape == (1, 4, 5, 56, 56)


def test_reloaded_weights_reproduce_the_validation_loss(scene_file, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "has_fast_bfloat16", lambda device: False)  # prediction is always float32
    curve = fit(tmp_path, scene_file, Design("physnet", TINY, 32, skips=True), heights=(2, 3))
    table = (
        towers.load_model(tmp_path / "weights").predict(scene_file).merge(SceneTable.read(scene_file).summary)
    )
    seen = table[table.n_blocks < 4]
    loss = -np.log(np.where(seen.fell, seen.p_fall, 1 - seen.p_fall)).mean()
    assert loss == pytest.approx(curve.value["fall"], abs=1e-5)


def test_bfloat16_training_stays_close_to_float32(scene_file, tmp_path, monkeypatch, capsys):
    losses = []
    for native in (False, True):
        monkeypatch.setattr(training, "has_fast_bfloat16", lambda device, native=native: native)
        design = Design("physnet", TINY, 32, joint_weight=1, skips=True)
        losses.append(fit(tmp_path, scene_file, design, heights=[2]).value["loss"])
    assert "bf16-mixed" in capsys.readouterr().out
    assert losses[0] != losses[1] and losses[0] == pytest.approx(losses[1], rel=0.05)


def test_grid_keeps_the_lowest_final_validation_loss(tmp_path):
    for name, values in {"a": [0.1, 0.5, 0.1], "b": [0.9, 0.4, 0.9], "c": [0.2, 0.6, 0.2]}.items():
        curve = {"split": ["validation", "validation", "train"], "measure": "loss", "value": values}
        write_table(pd.DataFrame(curve).assign(name=name), tmp_path / f"{name}.curve", "learning_curve")
        (tmp_path / name).write_text(name)
    candidates, curves = ([tmp_path / f"{name}{suffix}" for name in "abc"] for suffix in ("", ".curve"))
    choose_rate(candidates, curves, tmp_path / "best")
    compare_rates(curves, tmp_path / "curves")
    assert (tmp_path / "best").read_text() == "b"
    assert set(read_table(tmp_path / "curves", "learning_curve").query("chosen").name) == {"b"}


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"other": 1}, "holds no fall-prediction network"),
        (asdict(Design("os.path", None, 32)), "no architecture named os.path"),
        (asdict(Design("classifier", "timm/local-dir:somewhere", 32)), "timm/NAME"),
        (asdict(Design("classifier", TINY, 32)), "does not fit"),
    ],
)
def test_foreign_weights_are_refused(tmp_path, description, message):
    write_weights({"a": torch.ones(1)}, description, tmp_path / "w")
    with pytest.raises(InputError, match=message):
        load_predictor(tmp_path / "w")


def test_a_users_own_module_is_trained_and_its_file_runs_no_code_unasked(scene_file, tmp_path, monkeypatch):
    (tmp_path / "lab_nets.py").write_text(
        "from torch import nn\n"
        "def build(image_size): return nn.Sequential(nn.Flatten(), nn.Linear(3 * image_size**2, 1))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(training, "has_fast_bfloat16", lambda device: False)
    curve = fit(tmp_path, scene_file, Design("lab_nets:build", None, 16), heights=(2, 3, 4))
    with pytest.raises(InputError, match="needs the code of lab_nets:build"):
        towers.load_model(tmp_path / "weights")
    model = towers.load_model(tmp_path / "weights", architecture="lab_nets:build")
    assert towers.score(model, scene_file).accuracy[0] == pytest.approx(curve.value["accuracy"])


def test_jobs_run_on_a_bare_gpu_node():
    code = (
        "import sys, intuphys.towers.scoring.evaluation, intuphys.towers.nets.inference\n"
        "import intuphys.towers.nets.architectures.physnet\n"
        "assert 'pytorch_lightning' not in sys.modules\n"
        "import intuphys.towers.nets.grid\n"
        "print({'pybullet', 'snakemake', 'pymc'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
