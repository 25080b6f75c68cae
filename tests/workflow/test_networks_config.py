from pathlib import Path

import pytest
import yaml
from pydantic import ValidationError
from snakemake.utils import update_config

from intuphys.workflow.config.towers import Networks
from intuphys.workflow.tower_models import table_rows

CONFIG = Path(__file__).parents[2] / "config"


def load(preset="config", **models):
    values = {}
    for name in ("config", preset):
        update_config(values, yaml.safe_load((CONFIG / f"{name}.yaml").read_text())["networks"])
    update_config(values, {"models": models})
    return Networks.model_validate(values)


def test_one_entry_makes_a_table_row_that_names_its_trunk():
    settings = load(mine={"trunk": "torchvision/efficientnet_b0"})
    assert settings.models["mine"].steps == settings.shared.steps
    row = table_rows(settings)["mine"]
    assert (row["label"], row["group"]) == ("torchvision/efficientnet_b0", "classifier")
    assert "paper" not in row


@pytest.mark.parametrize("preset", ["standard", "paper"])
def test_models_that_are_compared_see_as_many_images(preset):
    rows = table_rows(load(preset)).values()
    assert len({row["examples"] for row in rows if row["curve"] and ("paper" in row or "base" in row)}) == 1


def test_a_longer_run_of_a_model_says_how_many_images_it_saw():
    rows = table_rows(load(longer={"like": "physnet", "steps": 1000, "batch_size": 20}))
    assert rows["longer"]["label"] == "PhysNet (ResNet-34), 20,000 images"


def test_variants_follow_their_model():
    settings = load(physnet={"batch_size": 7}, googlenet=None)
    assert (settings.models["physnet_24"].batch_size, settings.models["physnet_24"].heights) == (7, [2, 4])
    assert table_rows(settings)["physnet_24"]["base"] == "physnet"
    assert not any(name.startswith("googlenet") for name in table_rows(settings))


@pytest.mark.parametrize(("preset", "title"), [("standard", "Inception-v3"), ("paper", "GoogLeNet")])
def test_rows_name_the_trunk_that_runs(preset, title):
    rows = table_rows(load(preset))
    for name in ("googlenet", "googlenet_scratch", "googlenet_23", "feature_logreg", "feature_knn"):
        assert rows[name]["label"].startswith(title)
    assert len({row["label"] for row in rows.values()}) == len(rows)


def test_paper_preset_takes_no_shortcuts():
    for model in load("paper").models.values():
        assert (model.image_size, model.joint_weight, model.skips) == (224, 0, False)
        assert model.optimizer == "sgd" or "regression" in model.architecture
        assert len(model.learning_rates) > 1


@pytest.mark.parametrize("preset", ["config", "standard", "test"])
def test_every_trunk_is_pinned(preset):
    settings = load(preset)
    assert {model.trunk for model in settings.models.values()} - {None} <= settings.pins.keys()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"physnet": {"stepz": 3}}, "physnet.stepz"),
        ({"mine": {"steps": 3}}, "needs a trunk"),
        ({"mine": "timm/resnet18"}, "mine must hold settings"),
        ({"mine": {"trunk": "resnet18"}}, "mine.trunk"),
        ({"mine": {"like": "physnett"}}, "physnett, which is not an earlier model"),
        ({"mine": {"architecture": "unet"}}, "choose one of classifier"),
        ({"random": {"trunk": "timm/resnet18"}}, "taken by a built-in model"),
    ],
)
def test_bad_entry_is_named(models, message):
    with pytest.raises(ValidationError, match=message):
        load(**models)
