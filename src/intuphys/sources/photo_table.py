"""A set of photos as one table of ids and pixels. Labels live apart, out of the models' sight."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from intuphys.storage import read_table, write_table

KIND = "photos"


class Photos(Mapping[str, NDArray[np.uint8]]):
    """RGB arrays (height, width, 3) by id, decoded when asked for."""

    def __init__(self, pngs: Mapping[str, bytes]) -> None:
        self.pngs = pngs

    @classmethod
    def read(cls, path: Path) -> "Photos":
        table = read_table(path, KIND)
        return cls(dict(zip(table["id"], table["png"], strict=True)))

    def write(self, path: Path) -> None:
        table = pd.DataFrame({"id": list(self.pngs), "png": list(self.pngs.values())})
        write_table(table, path, KIND)

    def __getitem__(self, photo_id: str) -> NDArray[np.uint8]:
        return np.array(Image.open(BytesIO(self.pngs[photo_id])).convert("RGB"))

    def __iter__(self) -> Iterator[str]:
        return iter(self.pngs)

    def __len__(self) -> int:
        return len(self.pngs)
