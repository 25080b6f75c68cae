import pytest
import yaml
from snakemake.utils import update_config

from intuphys.errors import InputError
from intuphys.workflow.config.schema import Config, validate_config


@pytest.fixture
def config(root):
    return yaml.safe_load((root / "config/config.yaml").read_text())


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("sede: 1", "sede: unknown key"),
        ("scenes: {trian: 6}", "scenes.trian: unknown key"),
        ("scenes: {train: 0}", "scenes.train: .*greater than 0"),
        ("scenes: {train: 100}", "scenes.train: .*multiple of 6"),
        ("scenes: null", "scenes: "),
        ("seed: -1", "seed: "),
        ("seed: many", "seed: .*integer"),
        ("preset: ../elsewhere", "preset: "),
        ("preset: external", "preset: .*outside data"),
        ("real_photos: test", "real_photos: .*'dev' or 'all'"),
        ("derender: {learning_rate: .nan}", "derender.learning_rate: "),
        ("networks: {models: {physnet: {architecture: fysnet}}}", "physnet.architecture: .*physnet"),
    ],
)
def test_a_bad_value_is_named(config, overlay, message):
    update_config(config, yaml.safe_load(overlay))
    with pytest.raises(InputError, match=message):
        validate_config(config)


def test_snakemake_names_every_mistake_before_any_job(empty_folder):
    folder = empty_folder()
    output = folder.run("snakemake", "--cores", "1", "--config", "sede=1", "scenes={test: 7}", fails=True)
    assert "sede: unknown key" in output
    assert "scenes.test: " in output
    assert "Traceback" not in output
    assert not (folder.path / "results").exists()


def test_every_setting_is_described_and_has_no_hidden_default():
    schema = Config.model_json_schema()
    for section in [schema, *schema["$defs"].values()]:
        for name, setting in section.get("properties", {}).items():
            assert "description" in setting or "$ref" in setting, f"{section['title']}.{name}"
            # A user's own entry has no counterpart in config.yaml to hold its defaults.
            is_own = section["title"] in ("OwnModel", "TowerStudy")
            assert is_own or name in section["required"], f"{section['title']}.{name}"


def test_the_quick_presets_weights_are_not_shipped(empty_folder):
    refusal = empty_folder("config").run("snakemake", "ship_derenderer", "--dry-run", fails=True)
    assert "quick preset's de-renderer is undertrained" in refusal
