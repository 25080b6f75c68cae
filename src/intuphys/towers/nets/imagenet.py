"""Fetch a trunk's ImageNet weights, or take them from a local folder, and check them."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from intuphys.errors import InputError
from intuphys.storage import file_digest, replacing

FOLDER_VARIABLE = "INTUPHYS_WEIGHTS"


@dataclass(frozen=True)
class Pin:
    """A commit of a Hugging Face repository, and the checksum of its `model.safetensors`."""

    revision: str
    sha256: str


def fetch_trunk(trunk: str, pin: Pin | None, out: Path) -> None:
    """Write the weights of `timm/NAME` or `torchvision/NAME` as safetensors."""
    library, _, name = trunk.partition("/")
    with replacing(out) as partial:
        if library == "timm":
            shutil.copyfile(_timm_file(name, pin), partial)
        else:
            _convert_torchvision(name, partial)


def _timm_file(name: str, pin: Pin | None) -> Path:
    from huggingface_hub import hf_hub_download

    relative = f"timm/{name}/model.safetensors"
    path = _local_copy(relative)
    if path is None:
        repository, revision = (f"timm/{name}", pin.revision) if pin else (_timm_repository(name), None)
        try:
            path = Path(hf_hub_download(repository, "model.safetensors", revision=revision))
        except Exception as error:  # the hub's client raises many unrelated kinds
            raise _unreachable(relative, "Hugging Face", error) from error
    found = file_digest(path)
    if pin is None:
        print(f"timm/{name} has no entry in networks.pins. Using {path}, with SHA-256 {found}.")
    elif found != pin.sha256:
        raise InputError(f"{path} has SHA-256 {found}, but networks.pins expects {pin.sha256}.")
    return path


def _timm_repository(name: str) -> str:
    import timm

    # A name without a tag stands for its default tag.
    known = name in timm.list_pretrained() or timm.is_model_pretrained(name)
    repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None) if known else None
    if not repository:
        raise InputError(f"timm has no pretrained model named {name}.")
    return repository


def _convert_torchvision(name: str, out: Path) -> None:
    import torch
    import torchvision
    from safetensors.torch import save

    if name not in torchvision.models.list_models(torchvision.models):
        raise InputError(f"torchvision has no classifier named {name}.")
    url = torchvision.models.get_model_weights(name)["DEFAULT"].url
    file_name = url.rpartition("/")[2]
    relative = f"torchvision/{file_name}"
    with TemporaryDirectory() as folder:
        path = _local_copy(relative)
        if path is None:
            path = Path(folder, file_name)
            try:
                torch.hub.download_url_to_file(url, str(path), progress=False)
            except OSError as error:
                raise _unreachable(relative, url, error) from error
        # torchvision pins each file by the start of its SHA-256, in its name.
        if not file_digest(path).startswith(Path(file_name).stem.rpartition("-")[2]):
            raise InputError(f"{path} does not have the SHA-256 that its name promises.")
        state = torch.load(path, map_location="cpu", weights_only=True)
    if name.startswith("densenet"):  # published under layer names that torchvision has since changed
        state = {re.sub(r"\.(norm|conv)\.([12])\.", r".\1\2.", key): value for key, value in state.items()}
    out.write_bytes(save({key: value.contiguous().clone() for key, value in state.items()}))


def _local_copy(relative: str) -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return None
    path = Path(folder, relative).expanduser()
    if not path.is_file():
        raise InputError(f"{FOLDER_VARIABLE} is set, but {path} does not exist.")
    return path


def _unreachable(relative: str, source: str, error: Exception) -> InputError:
    return InputError(
        f"Could not get {relative} from {source}: {error}\n"
        f"Set {FOLDER_VARIABLE} to a folder that holds a copy at that path."
    )
