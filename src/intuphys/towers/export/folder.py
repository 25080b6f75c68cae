"""Export a scene table as a folder with a file per tower and a labels.csv."""

import re
from pathlib import Path

from joblib import Parallel, delayed

from intuphys.errors import InputError
from intuphys.progress import progress
from intuphys.spreadsheets import write_sheet
from intuphys.storage import replacing
from intuphys.towers.export.formats import FORMATS
from intuphys.towers.world.scene_table import SceneTable

_FILE_NAME = re.compile(r"\w[\w.-]*")


def export_towers(
    scenes: Path, out: Path, kind: str = "images", size: int = 224, limit: int | None = None, jobs: int = 1
) -> int:
    """Write the first `limit` towers, or all, and return their number. labels.csv is written last."""
    table = SceneTable.read(scenes)
    labels = table.summary[:limit]
    for tower, repeated in zip(labels["id"], labels["id"].duplicated(), strict=True):
        if repeated or not _FILE_NAME.fullmatch(tower):
            raise InputError(f"The id {tower!r} in {scenes} is repeated or cannot be a file name.")
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another --out, or remove it.")

    write, column, suffix, per_task = FORMATS[kind]
    names = [f"{tower}{suffix}" for tower in labels["id"]]
    batches = [range(len(names))[start : start + per_task] for start in range(0, len(names), per_task)]
    tasks = (delayed(write)([(table[row], out / names[row]) for row in rows], size) for rows in batches)
    with Parallel(max(min(jobs, len(batches)), 1), return_as="generator") as parallel:
        written = (row for _, rows in zip(parallel(tasks), batches, strict=True) for row in rows)
        count = sum(1 for _ in progress(written, f"Exporting {kind}", len(names)))

    rows = zip(names, labels.itertuples(index=False), strict=True)
    with replacing(out / "labels.csv") as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_sheet(
            stream,
            [column, "id", "n_blocks", "fell", "margin"],
            ((name, row.id, row.n_blocks, int(row.fell), round(row.margin, 6)) for name, row in rows),
        )
    return count
