import re
from pathlib import Path

import yaml
from snakemake.utils import update_config

from intuphys.workflow.config.schema import validate_config

ROOT = Path(__file__).parents[2]


def test_page_runs_and_its_entries_are_valid(run_page, tmp_path):
    assert run_page("tower-networks.md", tmp_path)[-1].splitlines() == ["(4, 3, 128, 128) (4, 4, 56, 56)"] * 3

    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    update_config(config, yaml.safe_load((tmp_path / "mine.yaml").read_text()))
    for entry in re.findall(r"\| `(\w+: .*)` \|", (ROOT / "docs/tower-networks.md").read_text()):
        update_config(config, {"networks": {"models": yaml.safe_load(entry)}})
    models = validate_config(config).networks.models
    assert {"mobilenet", "vit", "physnet18", "physnet_34"} <= models.keys()
    assert "googlenet_23" not in models
