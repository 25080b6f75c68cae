"""The experiment of Lerer, Gross and Fergus (2016), on any towers: will this one fall?"""

import hashlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from math import isfinite
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field, create_model

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, Step, tower_judgement
from intuphys.progress import progress
from intuphys.sources.tower_photos import fetch_photos
from intuphys.study.procedure import Answer, Media
from intuphys.towers.digests import tower_digest
from intuphys.towers.photos import read_labels
from intuphys.towers.stimuli import read_stimuli
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.render import render
from intuphys.towers.world.scene import MASK_TIMES, SceneTable

PAPER_PRACTICE, PAPER_TRIALS = 50, 100
FRAME_GAP = 8  # pixels between the first and the final frame
LOSSLESS_SIDE = 512  # larger pictures travel as JPEG, which spares a phone's connection


@dataclass(frozen=True)
class Towers:
    """A set of stimuli."""

    description: str  # response files store it, so its wording must stay
    outcomes: Mapping[str, bool | None]  # by id, whether the tower fell; None if that is not known
    record: Callable[[str], dict[str, Any]]  # what is stored of a tower beside each answer
    first_frame: Callable[[str], Media]
    both_frames: Callable[[str], Media] | None = None  # with the final frame on the right


def load_towers(stimuli: str, n_practice: int | None, n_test: int | None, downloads: Path) -> Towers:
    """The stimuli that `--stimuli` names."""
    if stimuli == "synthetic":
        # The start of the workflow's test set, so that every model has predictions for them. There are
        # twice the trials, so that participants see different but overlapping samples.
        count = 2 * ((PAPER_PRACTICE if n_practice is None else n_practice) + (n_test or PAPER_TRIALS))
        print(f"Simulating {count} towers.", file=sys.stderr)
        return _simulated(SceneTable.of(progress(TowerSet("test", 0).scenes(count), "Towers", count)))
    if stimuli in ("real", "real-dev"):
        return _papers_photos("all" if stimuli == "real" else "dev", downloads)
    if Path(stimuli).is_dir():
        return _own_pictures(Path(stimuli))
    if Path(stimuli).is_file():
        return _simulated(SceneTable.read(stimuli))
    raise InputError(
        f"--stimuli must be synthetic, real, real-dev, a scene table or a picture folder, not {stimuli!r}."
    )


def _simulated(table: SceneTable) -> Towers:
    summary = table.summary[["id", "n_blocks", "fell", "margin"]]
    rows = {tower: row for row, tower in enumerate(summary["id"])}

    def record(tower: str) -> dict[str, Any]:
        scene = table[rows[tower]]
        return {
            "dataset": "synthetic",
            "digest": tower_digest(scene),
            "n_blocks": scene.n_blocks,
            "fell": scene.fell,
            "margin": scene.margin if isfinite(scene.margin) else None,
        }

    def both_frames(tower: str) -> Media:
        first, final = (render(table[rows[tower]], time=time) for time in (0, MASK_TIMES[-1]))
        return _encoded(np.hstack([first, np.full((len(first), FRAME_GAP, 3), 255, np.uint8), final]))

    checksum = _checksum(summary.to_csv(index=False, float_format="%.4f"))
    return Towers(
        f"of {len(table)} synthetic towers (checksum {checksum})",
        dict(zip(rows, summary["fell"].tolist(), strict=True)),
        cache(record),
        lambda tower: _encoded(render(table[rows[tower]])),
        both_frames,
    )


def _papers_photos(which: Literal["dev", "all"], downloads: Path) -> Towers:
    photos, labels = fetch_photos(which, downloads)
    return Towers(
        "real" if which == "all" else "real-dev",
        dict(zip(labels["id"], labels["fell"].tolist(), strict=True)),
        # The labels are outside data, so they stay out of a file that labs will share.
        lambda tower: {"dataset": "real"},
        lambda tower: _encoded(photos[tower]),
    )


def _own_pictures(folder: Path) -> Towers:
    """Every picture is read now, so that none can fail or change while people take part."""
    stimuli, labels = read_stimuli(folder), {}
    if (folder / "labels.csv").is_file():
        table = read_labels(folder / "labels.csv").set_index("id")
        labels = table[["fell", "n_blocks"]].dropna(axis="columns").to_dict("index")
    records: dict[str, dict[str, Any]] = {}
    pictures = {}
    for tower in progress(stimuli, f"Reading {folder}"):
        records[tower.id] = {"dataset": "pictures", "digest": tower.digest, **labels.get(tower.id, {})}
        pictures[tower.id] = _encoded(tower.picture)
    return Towers(
        f"of {len(records)} pictures (checksum {_checksum(' '.join(sorted(records)))})",
        {tower: record.get("fell") for tower, record in records.items()},
        records.__getitem__,
        pictures.__getitem__,
    )


def _encoded(rgb: NDArray[np.uint8]) -> Media:
    """Pictures are encoded afresh, so that they carry no metadata."""
    kind, file = "png" if max(rgb.shape) <= LOSSLESS_SIDE else "jpeg", BytesIO()
    Image.fromarray(rgb).save(file, kind, compress_level=1, quality=92, subsampling=0)
    return Media(file.getvalue(), f"image/{kind}")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Judgement(Answer):
    says_fall: bool


class TowerStudy:
    """Practice trials with feedback, then test trials. With `points`, the answer is a rating from 1 up."""

    name = "towers"
    n_groups = 1

    def __init__(
        self, towers: Towers, n_practice: int | None, n_test: int | None, points: int | None = None
    ) -> None:
        """Counts left out are the paper's, where the towers allow it; else all towers go to the test."""
        n_towers, labelled = len(towers.outcomes), None not in towers.outcomes.values()
        if n_practice is None:
            enough = n_towers >= PAPER_PRACTICE + (n_test or PAPER_TRIALS)
            n_practice = PAPER_PRACTICE if labelled and enough else 0
        n_test = n_test or max(1, min(PAPER_TRIALS, n_towers - n_practice))
        if n_practice and not labelled:
            raise InputError("Practice gives feedback, so the pictures need a labels.csv, or --practice 0.")
        if n_practice + n_test > n_towers:
            raise InputError(
                f"{n_practice} practice and {n_test} test trials need {n_practice + n_test} different "
                f"towers, but there are {n_towers}. Lower --practice or --trials."
            )
        self._towers, self._ids = towers, list(towers.outcomes)
        self._counts = {"practice": n_practice, "test": n_test}
        self._scale = {"points": points} if points else {}
        rating = create_model("Rating", __base__=Answer, rating=(int, Field(ge=1, le=points)))
        self.answers: dict[str, type[Answer]] = {"tower": rating if points else Judgement}
        self.settings: dict[str, Any] = {
            "--practice": n_practice,
            "--trials": n_test,
            "--stimuli": towers.description,
            **({"--scale": points} if points else {}),
        }
        self.summary = (
            f"Each person gets {n_practice} practice and {n_test} test trials of {n_towers} towers."
        )
        self.slow_media = [f"start/{self._ids[0]}"]  # the first drawing loads or compiles the renderer

    def plan(self, group: int, rng: np.random.Generator) -> list[Step]:
        drawn = [self._ids[i] for i in rng.choice(len(self._ids), sum(self._counts.values()), replace=False)]
        practice, test = drawn[: self._counts["practice"]], drawn[self._counts["practice"] :]
        steps: list[Step] = [{"kind": "instructions"}]
        for trial, tower in enumerate(practice, start=1):
            steps.append(self._trial("practice", trial, tower))
            steps.append({"kind": "feedback", "id": tower, "media": f"outcome/{tower}"})
        if practice:
            steps.append({"kind": "test_begins"})
        return steps + [self._trial("test", trial, tower) for trial, tower in enumerate(test, start=1)]

    def record(self, stimulus: str) -> dict[str, Any] | None:
        return self._towers.record(stimulus) if stimulus in self._towers.outcomes else None

    def view(self, step: Step, participant: Participant) -> dict[str, Any]:
        if step["kind"] == "tower":
            place = {"phase": step["phase"], "trial": step["trial"], "n_trials": self._counts[step["phase"]]}
            return place | self._scale
        if step["kind"] == "feedback":
            trial, saved = participant.answered("tower")[-1]
            fell, (_, says_fall) = self._towers.outcomes[step["id"]], tower_judgement(trial, saved.answer)
            return {
                "trial": trial["trial"],
                "n_trials": self._counts["practice"],
                "fell": fell,
                "correct": None if says_fall is None else says_fall == fell,
                "final_frame": self._towers.both_frames is not None,
            }
        return {"n_practice": self._counts["practice"], "n_test": self._counts["test"], **self._scale}

    def media(self, name: str) -> Media:
        moment, _, tower = name.partition("/")
        if moment == "outcome" and self._towers.both_frames:
            return self._towers.both_frames(tower)
        return self._towers.first_frame(tower)

    def _trial(self, phase: str, trial: int, tower: str) -> Step:
        where = {"phase": phase, "trial": trial, "id": tower, "media": f"start/{tower}"}
        return {"kind": "tower", **where, **self._scale, **self._towers.record(tower)}
