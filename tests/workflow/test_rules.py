"""What every rule and every preset must have."""

import pytest
import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings

pytestmark = pytest.mark.xdist_group("stand-ins")


@pytest.fixture(scope="module")
def rules(root, tmp_path_factory):
    with SnakemakeApi() as api:
        loaded = api.workflow(
            ResourceSettings(cores=1), snakefile=root / "Snakefile", workdir=tmp_path_factory.mktemp("rules")
        )
        return [rule for rule in loaded._workflow.rules if rule.name != "all"]


def test_every_rule_has_a_description_log_benchmark_threads_and_memory(rules, root):
    text = "".join(path.read_text() for path in (root / "workflow/rules").glob("*.smk"))
    assert len(rules) > 40
    for rule in rules:
        assert rule.docstring and rule.log and rule.benchmark, rule.name
        assert "mem_mb" in rule.resources, rule.name
        # Snakemake fills in one thread, so only the text shows whether a rule chose.
        assert "threads:" in text.partition(f"rule {rule.name}:")[2].partition("shell:")[0], rule.name


def test_the_slurm_profile_asks_for_a_gpu_for_each_rule_that_uses_one(rules, root):
    default, slurm = (
        yaml.safe_load((root / f"profiles/{name}/config.yaml").read_text()) for name in ("default", "slurm")
    )
    asking = {name for name, resources in slurm["set-resources"].items() if resources.get("gpu")}
    assert asking == {rule.name for rule in rules if "gpu" in rule.resources}
    del default["resources"]
    assert default.items() <= slurm.items()


@pytest.mark.parametrize("preset", ["config", "standard", "paper"])
def test_each_preset_has_a_complete_graph(empty_folder, preset):
    outputs = {path for job in empty_folder(preset).plan() for path in job.outputs}
    results = f"results/{preset.replace('config', 'quick')}"
    assert {f"{results}/report.html", f"{results}/predictions/physnet.parquet"} < outputs
