"""The 493 photos of Lerer, Gross and Fergus (2016) and their labels."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import pandas as pd

from intuphys.sources.archive import unpacked
from intuphys.sources.download import download
from intuphys.storage import write_table
from intuphys.towers.photos import Photos

METADATA = "blocks_metadata.txt"
DEV_VIDEOS = (0, 3, 302, 306)
NOT_IN_PAPER = (*range(84, 90), *range(345, 358), *range(367, 371))
# Model-labelled from the pictures: these photos show another height than the one recorded.
TRUE_HEIGHTS = {
    **dict.fromkeys(range(333, 345), 2),
    **dict.fromkeys((96, *range(305, 333), *range(358, 367), *range(400, 408), 504), 3),
    510: 4,
}


def parse_labels(records: Path) -> pd.DataFrame:
    """One row per photo, in id order: id, video, split, n_blocks, n_blocks_recorded, fell."""
    rows = np.loadtxt(records / METADATA, dtype=np.int64)
    rows = rows[~np.isin(rows[:, 0], NOT_IN_PAPER)]
    ids, videos, colours, fell = rows[:, 0], rows[:, 1], rows[:, 14:18], rows[:, 18]
    recorded = np.count_nonzero(colours, axis=1)
    return pd.DataFrame(
        {
            "id": ids.astype(str),
            "video": videos.astype(str),
            "split": np.where(np.isin(videos, DEV_VIDEOS), "dev", "test"),
            "n_blocks": [TRUE_HEIGHTS.get(i, n) for i, n in zip(ids, recorded, strict=True)],
            "n_blocks_recorded": recorded,
            "fell": fell.astype(bool),
        }
    )


def ingest(
    pictures: Path, records: Path, photos: Path, labels: Path, dev_photos: Path, dev_labels: Path
) -> None:
    """Write pixels and labels apart, once for all photos and once for the dev photos."""
    with unpacked(records) as folder:
        every = parse_labels(folder)
    dev = _dev_only(every)
    with unpacked(pictures) as folder:
        _load(folder, every["id"]).write(photos)
        _load(folder, dev["id"]).write(dev_photos)
    write_table(every, labels, "photo_labels")
    write_table(dev, dev_labels, "photo_labels")


def fetch_photos(which: Literal["dev", "all"], folder: Path) -> tuple[Photos, pd.DataFrame]:
    """Return photos and labels without the workflow, downloading what `folder` does not yet hold."""
    labels = parse_labels(download("tower_records", folder, [METADATA]))
    if which == "dev":
        labels = _dev_only(labels)
    download("tower_photos", folder, [_file_name(photo) for photo in labels["id"]])
    return _load(folder, labels["id"]), labels


def fetch_dev_photos() -> tuple[Photos, pd.DataFrame]:
    """Return the 153 dev photos and their labels, leaving no files behind."""
    with TemporaryDirectory() as folder:
        return fetch_photos("dev", Path(folder))


def _dev_only(labels: pd.DataFrame) -> pd.DataFrame:
    return labels[labels["split"] == "dev"].reset_index(drop=True)


def _file_name(photo_id: str) -> str:
    return f"img_frame1_{photo_id}.png"


def _load(folder: Path, ids: Iterable[str]) -> Photos:
    return Photos({photo: (folder / _file_name(photo)).read_bytes() for photo in ids})
