"""What `intuphys towers predict` does with its files."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
from tabulate import tabulate

from intuphys.cli.naming import FreePaths
from intuphys.cli.printing import print_data, printable, warn
from intuphys.errors import InputError
from intuphys.images import find_images, read_image
from intuphys.progress import progress
from intuphys.towers.photo_answers import LONGEST_SIDE, Answer, Derenderer, network_judge

COLUMNS = ("image", *(field.name for field in fields(Answer)))


def run(paths: list[Path], output: str | None, out: Path | None, checkpoint: Path | None) -> bool:
    """Print a row for every picture, and return whether all of them could be read."""
    files, complete = [], True
    for path in paths:
        try:
            files += find_images([path])
        except InputError as error:
            warn(f"Error: {error}")
            complete = False
    if checkpoint is None:
        torch.set_num_threads(1)  # one small picture at a time gains nothing from more
    judge = network_judge(checkpoint) if checkpoint else Derenderer()
    records, drawings = [], FreePaths(out) if out else None
    for file in progress(files, "Pictures"):
        try:
            answer = judge(read_image(file, LONGEST_SIDE), drawings.take(file.stem) if drawings else None)
        except InputError as error:
            warn(f"Error: {error}")
            answer, complete = Answer(status="unreadable"), False
        records.append({"image": str(file), **asdict(answer)})
    if output:
        print_data(records, COLUMNS, output)
    elif records:
        headers = ("Image", "Blocks", "Chance of falling", "Weakest joint")
        print(tabulate(map(_for_people, records), headers, disable_numparse=True))
    return complete


def _for_people(record: dict[str, Any]) -> tuple[str, object, str, str]:
    p_fall, joint = record["p_fall"], record["weakest_joint"]
    return (
        printable(record["image"]),
        record["n_blocks"] or "",
        record["status"] if p_fall is None else f"{p_fall:.0%}",
        f"between blocks {joint} and {joint + 1} from the bottom" if joint else "",
    )
