"""Find a tower model by what a user calls it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from intuphys.errors import InputError

if TYPE_CHECKING:
    from intuphys.towers.predictions.predictor import Model, Predictor

# Named by path, so that each loads its libraries only when it is used.
BUILT_IN = {
    "derender": "intuphys.towers.photo_answers:Derenderer",
    "centroid_rule": "intuphys.towers.baselines.centroid_rule:centroid_rule",
    "random": "intuphys.towers.baselines.guesses:chance",
    "mask_t0": "intuphys.towers.baselines.guesses:InitialMask",
    "class_constant": "intuphys.towers.baselines.guesses:class_constant",
}
NETWORK = "intuphys.towers.nets.inference:load_predictor"


def load_model(
    model: "str | Path | Predictor" = "derender", name: str | None = None, **settings: Any
) -> "Model":
    """Return a tower model, whose `predict` takes scenes or pictures and gives a data frame.

    Args:
        model: One of `derender`, `centroid_rule`, `random`, `mask_t0` and `class_constant`; or a
            `.safetensors` file that the workflow trained; or a factory of your own, as `mylab.models:make`;
            or a function from RGB bytes (n, 224, 224, 3) to n chances of a fall.
        name: What tables call the model.
        settings: Passed to the factory.

    >>> from intuphys import towers
    >>> dark = towers.load_model(lambda images: 1 - images.mean(axis=(1, 2, 3)) / 255, name="dark")
    >>> list(dark.predict(towers.generate(2)))
    ['model', 'id', 'p_fall', 'digest']
    """
    from intuphys.towers.predictions.predictor import (
        Model,
    )  # Snakemake needs the names above, not the renderer

    if not isinstance(model, str | Path):
        return Model(name or getattr(model, "__name__", type(model).__name__), model)
    if isinstance(model, str) and model in BUILT_IN:
        return Model.from_factory(name or model, BUILT_IN[model], settings)
    if isinstance(model, str) and re.fullmatch(r"[\w.]+:[\w.]+", model):
        return Model.from_factory(name or model, model, settings)
    path = Path(model)
    if path.is_file() or path.suffix == ".safetensors":
        return Model.from_factory(name or path.stem, NETWORK, {"weights": path, **settings})
    raise InputError(
        f"There is no model named {model}. Choose from {', '.join(BUILT_IN)}, or name a file such as "
        "results/quick/weights/physnet.safetensors, or a factory such as mylab.models:make."
    )
