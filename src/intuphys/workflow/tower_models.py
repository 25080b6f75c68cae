"""How each configured model is named and grouped in tables. Needs no torch."""

from collections.abc import Mapping
from typing import Any

from intuphys.workflow.config.towers import Derender, NetworkEntry, Networks, OwnModel

ALL_HEIGHTS = [2, 3, 4]
IN_THE_PAPER = {
    *("random", "pixel_logreg", "feature_logreg", "feature_knn", "mask_t0", "class_constant"),
    *("resnet34", "googlenet", "googlenet_scratch", "deepmask", "physnet"),
}
TRUNK_TITLES = {
    "timm/resnet34.tv_in1k": "ResNet-34",
    "timm/resnet18.a1_in1k": "ResNet-18",
    "timm/inception_v3.tv_in1k": "Inception-v3",
    "torchvision/googlenet": "GoogLeNet",
}
# The label and the group of each architecture. A further one is listed by name.
ARCHITECTURES = {
    "classifier": ("{trunk}", "classifier"),
    "physnet": ("PhysNet ({trunk})", "mask"),
    "deepmask": ("DeepMask ({trunk})", "mask"),
    "pixel_regression": ("Pixel logistic regression", "baseline"),
    "feature_regression": ("{trunk} logistic regression", "baseline"),
}


def table_rows(settings: Networks) -> dict[str, dict[str, Any]]:
    """Return each model's label, group and abilities, by name."""
    rows = {"random": _baseline("Chance"), "centroid_rule": _baseline("Centroid rule")}
    if settings.feature_knn is not None:
        rows["feature_knn"] = _baseline(f"{_title(settings.feature_knn.trunk)} 10 nearest neighbours")
    rows["mask_t0"] = _baseline("Mask at t = 0") | {"falls": False, "masks": True}
    rows["class_constant"] = _baseline("Class-constant mask") | {"falls": False, "masks": True}
    for name, model in settings.models.items():
        row = _trained(name, model, settings.models)
        if row["label"] in [earlier["label"] for earlier in rows.values()]:
            row["label"] += f" [{name}]"
        rows[name] = row
    return {name: row | {"paper": name} if name in IN_THE_PAPER else row for name, row in rows.items()}


def _title(trunk: str | None) -> str | None:
    return trunk and TRUNK_TITLES.get(trunk, trunk)


def _baseline(label: str) -> dict[str, Any]:
    abilities = {"falls": True, "masks": False, "gallery": False, "curve": False}
    return {"label": label, "group": "baseline", "heights": ALL_HEIGHTS, **abilities}


def own_rows(models: Mapping[str, OwnModel]) -> dict[str, dict[str, Any]]:
    """Return the same for a user's finished models. Any factory's model may turn out to predict masks."""
    return {
        name: _baseline(model.label or name) | {"group": "own", "gallery": model.factory is not None}
        for name, model in models.items()
    }


def _trained(name: str, model: NetworkEntry, models: Mapping[str, NetworkEntry]) -> dict[str, Any]:
    unlisted = (model.architecture + (" ({trunk})" if model.trunk else ""), "mask")
    if ":" in model.architecture:
        unlisted = (name, "own")
    pattern, group = ARCHITECTURES.get(model.architecture, unlisted)
    row = {
        "label": pattern.format(trunk=_title(model.trunk)),
        "group": group,
        "heights": model.heights,
        "falls": True,
        "masks": group != "classifier",
        "gallery": group in ("mask", "own"),
        "curve": True,
        "examples": model.steps * model.batch_size,
    }
    if model.trunk and not model.pretrained:
        row["label"] = f"{row['label']}, no pretraining"
    if model.heights != ALL_HEIGHTS:
        row["label"] = f"{row['label']}, trained on {' and '.join(map(str, model.heights))} blocks"
        if model.like and models[model.like].heights == ALL_HEIGHTS:
            row["base"] = model.like
    elif model.like and model.steps != models[model.like].steps:
        row["label"] = f"{row['label']}, {row['examples']:,} images"
    return row


def derender_rows(settings: Derender) -> dict[str, dict[str, Any]]:
    """Return each model's label, group and abilities, by name."""
    full = {
        "label": "De-renderer",
        "group": "derender",
        "heights": ALL_HEIGHTS,
        **dict.fromkeys(("falls", "masks", "gallery", "curve"), True),
        "examples": settings.steps * settings.batch_size,
    }
    rows = {
        "derender": full,
        "derender_point": full
        | {"label": "De-renderer without uncertainty", "gallery": False, "curve": False},
        "derender_direct": full
        | {"label": "Its trunk with a direct fall output", "masks": False, "gallery": False},
    }
    for heights in settings.held_out_heights:
        names = list(map(str, heights))
        rows[f"derender_{''.join(names)}"] = full | {
            "label": f"De-renderer, trained on {' and '.join(names)} blocks",
            "heights": heights,
            "base": "derender",
            "examples": settings.held_out_steps * settings.batch_size,
        }
    return rows
