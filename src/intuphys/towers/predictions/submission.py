"""Read anyone's predictions from a spreadsheet, and find the towers that they are about."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from intuphys.errors import InputError
from intuphys.images import SUFFIXES
from intuphys.spreadsheets import read_sheet
from intuphys.storage import write_table
from intuphys.towers.photos import picture_id
from intuphys.towers.predictions.predictor import KIND
from intuphys.towers.stimuli import read_stimuli

PAPER_PHOTOS = "real"
# A picture called 17.png is someone's own, and must not be scored as the paper's photo 17.
PAPER_PHOTO = re.compile(r"(?:.*/)?img_frame1_(\d+)(?:\.\w+)?|(\d{1,5})(?:[.,]0+)?")


class Submission:
    """A CSV file with the columns `image` (or `id`), `p_fall` and, if need be, `model` and `dataset`."""

    def __init__(self, path: Path) -> None:
        self.sheet = read_sheet(
            path,
            required=["p_fall"],
            optional=["image", "id", "model", "dataset"],
            aliases={"file": "image", "filename": "image", "photo": "image"},
        )
        if "image" not in self.sheet and "id" not in self.sheet:
            raise InputError(f"{path} needs a column named image or id, beside p_fall")
        names = self.sheet.text("image" if "image" in self.sheet else "id")
        self.names = [picture_id(name) for name in names]
        self.models = self.sheet.text("model") if "model" in self.sheet else [path.stem] * len(names)
        self.p_fall = self.sheet.numbers("p_fall", 0, 1, blanks=True)

    def are_paper_photos(self) -> list[bool]:
        return [PAPER_PHOTO.fullmatch(name) is not None for name in self.names]

    def predictions(self, towers: Mapping[str, Collection[str]], if_unknown: str) -> pd.DataFrame:
        """Return model, dataset, id and p_fall, given the ids of each data set."""
        known = {dataset: _by_name(dataset, ids) for dataset, ids in towers.items()}
        places = [self._place(row, known, if_unknown) for row in range(len(self.names))]
        rows = pd.DataFrame(places, columns=["dataset", "id"]).assign(p_fall=self.p_fall)
        rows.insert(0, "model", self.models)
        if (twice := rows.duplicated(["model", "dataset", "id"])).any():
            raise self.sheet.error(int(twice.argmax()), f"{self.names[twice.argmax()]} is listed twice")
        return rows

    def _place(self, row: int, known: Mapping[str, dict[str, str]], if_unknown: str) -> tuple[str, str]:
        name = self.names[row]
        found = {
            dataset: tower
            for dataset, ids in known.items()
            if (tower := next((ids[each] for each in _spellings(name, dataset) if each in ids), None))
        }
        stated = self.sheet.columns["dataset"][row] if "dataset" in self.sheet else None
        for dataset in (stated, PAPER_PHOTOS):
            if dataset in found:
                return dataset, found[dataset]
        if len(found) != 1:
            in_several = f"is in {' and in '.join(found)}; say which in a column named dataset"
            raise self.sheet.error(row, f"{name} {in_several if found else if_unknown}")
        return found.popitem()


def _by_name(dataset: str, ids: Collection[str]) -> dict[str, str]:
    """Towers by id, and by their bare names: a picture's without its ending, a test tower's number."""
    bare = defaultdict(list)
    for tower in ids:
        if Path(tower).suffix.lower() in SUFFIXES:
            bare[tower.rpartition(".")[0]].append(tower)
        elif dataset == "synthetic":
            bare[tower.rpartition("-")[2]].append(tower)
    return {name: found[0] for name, found in bare.items() if len(found) == 1} | {each: each for each in ids}


def _spellings(name: str, dataset: str) -> list[str]:
    """The ids that a name may stand for: its endings from the longest, then a picture's scene."""
    if dataset == PAPER_PHOTOS:
        return [str(int(photo[1] or photo[2]))] if (photo := PAPER_PHOTO.fullmatch(name)) else []
    endings, path = [name.split("/", cut)[-1] for cut in range(name.count("/") + 1)], Path(name)
    return [*endings, path.stem] if path.suffix.lower() in SUFFIXES else endings


def take_predictions(
    model: str,
    file: Path,
    known: list[str],
    known_sets: list[Path],
    wanted: list[str],
    test_sets: list[Path],
    out: Path,
) -> None:
    """Store a file's rows about `test_sets`. Its other rows must be about `known_sets`."""
    submission = Submission(file)
    ids = {name: read_stimuli(path).ids for name, path in zip(known, known_sets, strict=True)}
    rows = submission.predictions(ids, f"is in none of the test sets, so the model {model} cannot be scored")
    if rows["model"].nunique() > 1:
        if model not in submission.models:
            raise InputError(f"{file} holds several models, and none is named {model}.")
        rows = rows[rows["model"] == model]
    asked = [
        (name, tower)
        for name, path in zip(wanted, test_sets, strict=True)
        for tower in read_stimuli(path).ids
    ]
    rows = pd.DataFrame(asked, columns=["dataset", "id"], dtype=str).merge(rows.assign(model=model))
    write_table(
        rows.reindex(columns=["model", "dataset", "id", "p_fall", "mask_iou", "mask_log_likelihood"]),
        out,
        KIND,
    )
