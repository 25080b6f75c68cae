"""Read anyone's predictions, and find the towers that they are about."""

import re
from pathlib import Path

import pandas as pd

from intuphys.errors import InputError
from intuphys.images import SUFFIXES
from intuphys.spreadsheets import Sheet, read_sheet
from intuphys.towers.photos import picture_id


class Submission:
    """A CSV file with the columns `image` (or `id`), `p_fall` and, for several models, `model`."""

    def __init__(self, path: Path) -> None:
        self.sheet: Sheet = read_sheet(
            path,
            required=["p_fall"],
            optional=["image", "id", "model"],
            aliases={"file": "image", "filename": "image", "photo": "image"},
        )
        if "image" not in self.sheet and "id" not in self.sheet:
            raise InputError(f"{path} needs a column named image or id, beside p_fall")
        names = self.sheet.text("image" if "image" in self.sheet else "id")
        self.names = [picture_id(name) for name in names]
        self.models = self.sheet.text("model") if "model" in self.sheet else path.stem
        self.p_fall = self.sheet.numbers("p_fall", 0, 1, blanks=True)

    def built_in_ids(self) -> list[str]:
        """`img_frame1_17.png` and `17` are photo 17; any other picture is named after its scene."""
        return [_built_in_id(name) for name in self.names]

    def ids_among(self, labelled: pd.Series) -> list[str]:
        """Match each name to the labelled picture whose path is its longest ending."""
        known = set(labelled)
        endings = ([name.split("/", cut)[-1] for cut in range(name.count("/") + 1)] for name in self.names)
        return [next((ending for ending in each if ending in known), each[0]) for each in endings]

    def predictions(self, ids: list[str], truth: pd.DataFrame, looked_in: str) -> pd.DataFrame:
        """Return model, dataset, id and p_fall, refusing an unknown or repeated tower."""
        rows = pd.DataFrame({"model": self.models, "id": ids, "p_fall": self.p_fall})
        rows["dataset"] = rows["id"].map(truth.set_index("id")["dataset"])
        faults = {looked_in: rows["dataset"].isna(), "is listed twice": rows.duplicated(["model", "id"])}
        for cause, found in faults.items():
            if found.any():
                raise self.sheet.error(int(found.argmax()), f"{self.names[found.argmax()]} {cause}")
        return rows


def _built_in_id(name: str) -> str:
    # A picture called 17.png is someone's own, and must not be scored as the paper's photo 17.
    if photo := re.fullmatch(r"(?:.*/)?img_frame1_(\d+)(?:\.\w+)?|(\d+)(?:[.,]0+)?", name):
        return str(int(photo[1] or photo[2]))
    path = Path(name)
    return path.stem if path.suffix.lower() in SUFFIXES and not path.stem.isdigit() else name
