"""Sets of photos as tables of ids and pixels. Labels live apart, out of the models' sight."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from intuphys.errors import InputError
from intuphys.images import find_images, read_image
from intuphys.progress import progress
from intuphys.spreadsheets import read_sheet
from intuphys.storage import read_table, write_table

PHOTOS_KIND = "photos"


class Photos(Mapping[str, NDArray[np.uint8]]):
    """RGB arrays (height, width, 3) by id, decoded when asked for."""

    def __init__(self, pngs: Mapping[str, bytes]) -> None:
        self.pngs = pngs

    @classmethod
    def read(cls, path: Path) -> "Photos":
        table = read_table(path, PHOTOS_KIND)
        return cls(dict(zip(table["id"], table["png"], strict=True)))

    def write(self, path: Path) -> None:
        table = pd.DataFrame({"id": list(self.pngs), "png": list(self.pngs.values())})
        write_table(table, path, PHOTOS_KIND)

    def __getitem__(self, photo_id: str) -> NDArray[np.uint8]:
        return np.array(Image.open(BytesIO(self.pngs[photo_id])).convert("RGB"))

    def __iter__(self) -> Iterator[str]:
        return iter(self.pngs)

    def __len__(self) -> int:
        return len(self.pngs)


# Larger pictures are shrunk to this: the smallest block that is searched for keeps all useful detail.
MAX_SIDE = 1440
OUTCOMES = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "fall", "falls", "fell"), True),
    **dict.fromkeys(
        ("0", "0.0", "false", "no", "stay", "stays", "stayed", "stand", "stands", "stood"), False
    ),
}


def picture_id(path: Path | str) -> str:
    """One spelling of a path, whatever its slashes, and whether or not macOS split its accents."""
    return normalize("NFC", Path(str(path).replace("\\", "/")).as_posix())


def ingest_photos(folder: Path, pictures: list[Path], out: Path) -> None:
    """Store every picture under its path within the folder. Labels play no part."""
    pngs = {}
    for picture in progress(pictures, f"Reading {folder}"):
        png = BytesIO()
        Image.fromarray(read_image(picture, MAX_SIDE)).save(png, "PNG", compress_level=1)
        pngs[picture_id(picture.relative_to(folder))] = png.getvalue()
    Photos(pngs).write(out)


def read_labels(path: Path, pictures: list[Path] | None = None) -> pd.DataFrame:
    """Read `image,fell[,n_blocks][,video]`, which must label each picture beside it once."""
    folder = path.parent
    unlabelled = {picture_id(picture.relative_to(folder)) for picture in pictures or find_images([folder])}
    sheet = read_sheet(
        path,
        required=["image", "fell"],
        optional=["n_blocks", "video"],
        aliases={"file": "image", "filename": "image", "photo": "image", "group": "video"},
    )
    ids = [picture_id(name) for name in sheet.text("image")]
    for row, name in enumerate(ids):
        if name not in unlabelled:
            cause = "is labelled twice" if name in ids[:row] else f"is not a picture in {folder}"
            raise sheet.error(row, f"{name} {cause}")
        unlabelled.remove(name)
    if unlabelled:
        raise InputError(f"{path} has no row for {min(unlabelled)} ({len(unlabelled)} unlabelled in all)")
    return pd.DataFrame(
        {
            "id": ids,
            "video": sheet.text("video") if "video" in sheet else None,
            "n_blocks": sheet.integers("n_blocks", 1, 99) if "n_blocks" in sheet else float("nan"),
            "fell": sheet.choices("fell", OUTCOMES).astype(bool),
        }
    )


def ingest_labels(labels: Path, pictures: list[Path], out: Path) -> None:
    write_table(read_labels(labels, pictures), out, "photo_labels")
