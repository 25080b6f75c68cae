import hashlib
from types import SimpleNamespace

import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from torchvision.transforms.functional import normalize

from intuphys.errors import InputError
from intuphys.towers.nets.imagenet import Pin, fetch_trunk
from intuphys.towers.nets.trunks import Trunk

IMAGES = torch.randint(256, (2, 3, 64, 64), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
TINY = "timm/test_resnet.r160_in1k"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("INTUPHYS_WEIGHTS", str(tmp_path))
    return tmp_path


def publish_timm(folder, trunk):
    published = timm.create_model(trunk.removeprefix("timm/")).eval()
    (folder / trunk).mkdir(parents=True)
    save_file(published.state_dict(), folder / trunk / "model.safetensors")
    return published, Pin(
        "0" * 40, hashlib.sha256((folder / trunk / "model.safetensors").read_bytes()).hexdigest()
    )


def test_timm_trunk_gives_the_published_networks_features(folder):
    published, pin = publish_timm(folder, TINY)
    fetch_trunk(TINY, pin, folder / "out.safetensors")
    inputs = normalize(IMAGES / 255, published.pretrained_cfg["mean"], published.pretrained_cfg["std"])
    coarsest = published.forward_features(inputs)
    pooled, maps = (
        Trunk(TINY, 64, folder / "out.safetensors", maps=maps).eval()(IMAGES) for maps in (False, True)
    )
    torch.testing.assert_close(pooled, coarsest.mean(dim=(2, 3)))
    torch.testing.assert_close(maps[-1], coarsest)


def test_transformer_is_adapted_to_the_image_size(folder):
    publish_timm(folder, "timm/test_vit.r160_in1k")
    fetch_trunk("timm/test_vit.r160_in1k", None, folder / "out.safetensors")
    assert Trunk("timm/test_vit.r160_in1k", 64, folder / "out.safetensors")(IMAGES).shape == (2, 64)


def test_googlenet_gives_torchvisions_features(folder, monkeypatch):
    published = torchvision.models.googlenet(transform_input=True, init_weights=False)
    torch.save(published.state_dict(), folder / "saved")
    name = f"googlenet-{hashlib.sha256((folder / 'saved').read_bytes()).hexdigest()[:8]}.pth"
    (folder / "torchvision").mkdir()
    (folder / "saved").rename(folder / "torchvision" / name)
    listing = {"DEFAULT": SimpleNamespace(url=f"models/{name}")}
    monkeypatch.setattr(torchvision.models, "get_model_weights", lambda _: listing)
    fetch_trunk("torchvision/googlenet", None, folder / "out.safetensors")
    published.fc = torch.nn.Identity()
    expected = published.eval()(normalize(IMAGES / 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
    found = Trunk("torchvision/googlenet", 64, folder / "out.safetensors").eval()(IMAGES)
    torch.testing.assert_close(found, expected)

    (folder / "torchvision" / name).write_bytes(b"cut off")
    with pytest.raises(InputError, match="SHA-256"):
        fetch_trunk("torchvision/googlenet", None, folder / "again.safetensors")


def test_wrong_checksum_is_refused(folder):
    publish_timm(folder, TINY)
    with pytest.raises(InputError, match=r"networks\.pins expects"):
        fetch_trunk(TINY, Pin("0" * 40, "1" * 64), folder / "out.safetensors")
    assert not (folder / "out.safetensors").exists()


def test_missing_local_file_is_not_downloaded_instead(folder):
    with pytest.raises(InputError, match=r"INTUPHYS_WEIGHTS is set, but .*model\.safetensors"):
        fetch_trunk(TINY, None, folder / "out.safetensors")


def test_failed_download_names_the_way_out(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.delenv("INTUPHYS_WEIGHTS", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=r"(?s)timm/resnet18/model\.safetensors.*no route.*INTUPHYS_WEIGHTS"):
        fetch_trunk("timm/resnet18", None, tmp_path / "out.safetensors")
    for trunk in ("timm/resnet19", "timm/resnet18.no_such_tag", "torchvision/resnet19"):
        with pytest.raises(InputError, match="has no"):
            fetch_trunk(trunk, None, tmp_path / "out.safetensors")


@pytest.mark.parametrize(
    ("trunk", "maps", "message"),
    [
        ("timm/resnet19", False, "Could not build the trunk timm/resnet19"),
        ("torchvision/resnet18", True, "needs the feature maps of a timm trunk"),
        ("torchvision/squeezenet1_0", False, "cannot take images of 16 px"),
    ],
)
def test_unusable_trunk_is_explained(trunk, maps, message):
    with pytest.raises(InputError, match=message):
        Trunk(trunk, 16, None, maps=maps)
