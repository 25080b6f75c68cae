"""The `paper` preset, as far as a CPU can take it."""

import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config

from intuphys.workflow.config.schema import validate_config

pytestmark = pytest.mark.slow
FEW = {"steps": 2, "batch_size": 4}


def test_every_network_takes_a_few_steps(root, empty_folder):
    """With the preset's trunks, picture sizes and optimisers, from random weights, on small batches."""
    config = yaml.safe_load((root / "config/config.yaml").read_text())
    update_config(config, yaml.safe_load((root / "config/paper.yaml").read_text()))
    models = validate_config(config).networks.models
    designs = {
        (model.architecture, model.trunk, model.image_size): name for name, model in reversed(models.items())
    }
    shortened = FEW | {"pretrained": False, "curve_points": 1}
    overlay = {
        "scenes": {"train": 24, "validation": 6},
        "networks": {
            "models": {
                name: shortened | {"learning_rates": model.learning_rates[:1]}
                for name, model in models.items()
            }
        },
        "derender": FEW,
    }
    folder = empty_folder("paper")
    (folder.path / "few.yaml").write_text(yaml.safe_dump(overlay))
    folder.options.append("few.yaml")
    curves = [
        f"results/paper/curves/{name}.parquet" for name in [*designs.values(), "derender", "derender_direct"]
    ]
    folder.run("snakemake", *curves, "--cores", "1")

    assert len(designs) >= 6
    assert {size for _, _, size in designs} == {224}
    for path in curves:
        curve = pd.read_parquet(folder.path / path)
        assert curve.step.max() == FEW["steps"]
        assert curve.value[curve.measure == "loss"].between(0, 1e6).all()
