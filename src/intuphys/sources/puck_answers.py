"""The answers of the 290 participants of Ullman et al. (2014), as kept by Xu et al. (2021)."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.pucks.scene import stimulus_id
from intuphys.pucks.theory import COLOR_PAIRS, options_table
from intuphys.sources.archive import unpacked
from intuphys.storage import write_table

SCENES = tuple(stimulus_id(world, scenario) for world in range(1, 11) for scenario in range(1, 7))

# Each group of participants saw five scenes: (group size, scenes).
LATIN_SQUARE = tuple(
    (size, tuple(f"world{scene}" for scene in scenes.split()))
    for size, scenes in [
        (26, "1_1 3_3 5_5 7_2 9_4"),
        (28, "1_2 3_4 5_6 7_3 9_5"),
        (17, "1_3 3_5 5_1 7_4 9_6"),
        (19, "1_4 5_2 7_5 8_6 9_1"),
        (28, "1_5 5_3 7_6 8_1 9_2"),
        (29, "1_6 5_4 7_1 8_2 9_3"),
        (23, "2_2 4_4 6_1 8_3 10_5"),
        (26, "2_3 4_5 6_2 8_4 10_6"),
        (28, "2_4 4_6 6_3 8_5 10_1"),
        (18, "2_5 3_6 4_1 6_4 10_2"),
        (27, "2_6 3_1 4_2 6_5 10_3"),
        (21, "2_1 3_2 4_3 6_6 10_4"),
    ]
)

_SHAPES = {"Mass": (60, 3, 3), "Goo": (60, 3, 3), "Pairwise": (60, 3, 3, 3), "Global": (60, 5)}


class _ArrayUnpickler(pickle.Unpickler):
    """Builds NumPy arrays and nothing else, so that a file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
            ("numpy", "ndarray"): np.ndarray,
            ("numpy", "dtype"): np.dtype,
        }
        if (module, name) not in allowed:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return allowed[module, name]


def read_array(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    try:
        with path.open("rb") as file:
            array = _ArrayUnpickler(file, encoding="latin1").load()
    except (pickle.UnpicklingError, EOFError, ValueError) as error:
        raise InputError(f"{path} is not a pickled NumPy array: {error}") from error
    if not isinstance(array, np.ndarray) or array.shape != shape:
        raise InputError(f"{path} does not hold an array of shape {shape}")
    return array


def read_answers(files: list[Path]) -> pd.DataFrame:
    """`scene, property, item, answer, share, corrected_share, n, n_answered` for answered questions.

    `share` is as published. The authors' form codes red's light and medium the other way round
    from the other colours; `corrected_share` swaps them back. `n` people saw the scene, and
    `n_answered` gave an answer.
    """
    by_name = {path.stem.removeprefix("people"): path for path in files}
    arrays = {name: read_array(by_name[name], shape) for name, shape in _SHAPES.items()}
    arrays["Pairwise"] = np.stack([arrays["Pairwise"][:, a, b] for a, b in COLOR_PAIRS], axis=1)
    shares = np.hstack([array.reshape(len(SCENES), -1) for array in arrays.values()])
    table = options_table(dict(zip(SCENES, shares, strict=True)), "share")
    table["corrected_share"] = shares[:, [1, 0, *range(2, shares.shape[1])]].ravel()
    answered = table.groupby(["scene", "property", "item"])["share"].transform("sum") > 0
    table = table[answered].reset_index(drop=True)
    table["n"] = table["scene"].map({scene: size for size, scenes in LATIN_SQUARE for scene in scenes})
    questions = table.groupby(["scene", "property", "item"])["share"]
    counted = questions.transform(lambda group: _count_answers(group, table["n"][group.index[0]]))
    table["n_answered"] = counted.astype(int)
    return table


def _count_answers(shares: pd.Series, viewers: int) -> int:
    """The most people who can have given these shares; the other viewers said "can't tell"."""
    sizes = np.arange(1, viewers + 1)
    counts = np.outer(sizes, shares)
    return int(sizes[(abs(counts - counts.round()) < 1e-3).all(axis=1)].max())


def ingest(archive: Path, out: Path) -> None:
    with unpacked(archive) as folder:
        write_table(read_answers(list(folder.glob("*.p"))), out, "puck_answers")
