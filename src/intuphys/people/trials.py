"""Trials from any experiment as one tidy table, and the stimuli that they are about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.images import SUFFIXES
from intuphys.people.response_file import is_response_file, read_responses
from intuphys.pucks.theory import ANSWERS, ITEMS
from intuphys.spreadsheets import Sheet, read_sheet
from intuphys.towers.photos import OUTCOMES

Trials: TypeAlias = "Path | str | pd.DataFrame"
# The answer that means "it stays", then the one that means "it falls".
Scale: TypeAlias = tuple[float | str, float | str]

CANT_TELL = "cant_tell"
MAX_BYTES = 100_000_000
PARTICIPANT = dict.fromkeys(("participant_id", "subject", "subject_id", "subj", "sub"), "participant")
# Where a table has several of these headings, the first counts.
HEADINGS = {
    "stimulus": ("stimulus", "stimulus_id", "stim", "scene", "image", "picture", "tower", "file", "id"),
    "response": ("response", "answer", "rating", "says_fall", "choice"),
}
WORDS = OUTCOMES | {"unstable": True, "stable": False, "y": True, "n": False}
UNANSWERED = ("", "na", "n/a", "#n/a", "nan", "null", "-")
MOST_NAMED = 10


def read_trials(source: Trials, scale: Scale | None = None) -> pd.DataFrame:
    """Return a row for each answered test trial, from a response file, a CSV file or a data frame.

    A table needs the columns `participant`, `stimulus` and `response`, which the result has too. There a
    response runs from 0 (the tower stays) to 1 (it falls). A table about pucks also needs `property` and
    `item`, and gives an `answer` in place of the `response`.

    Args:
        source: A file written by `intuphys study`, or a table with a row for each trial.
        scale: The response that means "stays", then the one that means "falls", as in `(1, 7)` for ratings
            or `("j", "f")` for keys. Numbers from 0 to 1, yes and no, and falls and stays need no scale.

    >>> import pandas as pd
    >>> from intuphys import people
    >>> table = pd.DataFrame({"subject": "ann", "image": ["a.png", "b.png"], "rating": [7, 4]})
    >>> people.read_trials(table, scale=(1, 7))
      participant stimulus  response
    0         ann    a.png       1.0
    1         ann    b.png       0.5
    """
    if not isinstance(source, pd.DataFrame) and is_response_file(Path(source)):
        if scale:
            raise InputError(f"{source} records its own scale, so give none.")
        trials, place = read_responses(Path(source)), str(source)
    else:
        sheet = _answered(source if isinstance(source, pd.DataFrame) else Path(source))
        trials, place = _tidy(sheet, scale), str(sheet.path)
    if trials.empty:
        raise InputError(f"There is no answered test trial in {place} yet.")
    return trials


def find_stimuli(shown: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """For each row of `shown` (stimulus, digest), its place in `known` (id, digest), or -1.

    Where both sides have a digest, only that counts. Else a name matches an id, or failing that the one id
    that differs from it only in leading folders, a picture's file ending, letter case or leading zeros.
    """
    by_id = {name: place for place, name in enumerate(known["id"])}
    digests = known.reindex(columns=["digest"])["digest"]
    by_digest = {digest: place for place, digest in enumerate(digests) if pd.notna(digest)}
    by_ending = defaultdict(list)
    for name, place in by_id.items():
        parts = _parts(name)
        by_ending[parts[-1]].append((parts, place))

    def by_name(name: str) -> int:
        parts = _parts(name)
        alike = [place for other, place in by_ending[parts[-1]] if _ends_alike(parts, other)]
        if name not in by_id and len(alike) > 1:
            raise InputError(f"The stimulus {name} could be any of {listed(known['id'].iloc[alike])}.")
        return by_id.get(name, alike[0] if alike else -1)

    def find(name: str, digest: str) -> int:
        return by_digest.get(digest, -1) if by_digest and pd.notna(digest) else by_name(name)

    rows = shown.reindex(columns=["stimulus", "digest"])
    distinct = rows.drop_duplicates()
    distinct = distinct.assign(place=[find(*row) for row in distinct.itertuples(index=False)])
    guessed = distinct[(distinct["place"] >= 0) & distinct["digest"].isna()]
    for place, names in guessed.groupby("place")["stimulus"]:
        longest = max(map(_parts, names), key=len)
        if not all(_ends_alike(longest, _parts(name)) for name in names):
            raise InputError(f"The stimuli {listed(names)} cannot all be {known['id'].iloc[place]}.")
    return rows.merge(distinct, "left")["place"].to_numpy(int)


def listed(names: Iterable[str]) -> str:
    """Some names for a message, with a count of the rest."""
    distinct = sorted(set(names))
    rest = len(distinct) - MOST_NAMED
    return ", ".join(distinct[:MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _parts(name: str) -> tuple[str, ...]:
    *folders, last = normalize("NFC", name).casefold().replace("\\", "/").split("/")
    stem, dot, ending = last.rpartition(".")
    last = stem if dot + ending in SUFFIXES else last
    number = re.fullmatch(r"0*(\d+)([.,]0+)?", last)
    return (*(folder for folder in folders if folder not in ("", ".")), number[1] if number else last)


def _ends_alike(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _answered(source: Path | pd.DataFrame) -> Sheet:
    """The rows that hold an answer to a test trial, under our own headings."""
    others = ["digest", "phase", "property", "item"]
    sheet = read_sheet(source, ["participant"], [*chain(*HEADINGS.values()), *others], PARTICIPANT, MAX_BYTES)
    for name, headings in HEADINGS.items():
        heading = next((heading for heading in headings if heading in sheet), None)
        if heading is None:
            raise InputError(
                f"{sheet.path} needs a column named {name}, or one of {', '.join(headings[1:])}."
            )
        sheet = replace(sheet, cells=sheet.cells.assign(**{name: sheet.cells[heading]}))
    kept = ~sheet.cells["response"].str.lower().isin(UNANSWERED)
    if "phase" in sheet:
        kept &= sheet.cells["phase"].str.lower() != "practice"
    return sheet.rows(kept.to_numpy())


def _tidy(sheet: Sheet, scale: Scale | None) -> pd.DataFrame:
    trials = pd.DataFrame({name: sheet.text(name) for name in ("participant", "stimulus")}, dtype="str")
    if "property" in sheet and "item" in sheet:
        trials = trials.assign(**_puck_answers(sheet))
    else:
        trials["response"] = _responses(sheet, scale)
    if "digest" in sheet:
        trials["digest"] = sheet.cells["digest"].replace("", None).to_numpy()
    return trials


def _responses(sheet: Sheet, scale: Scale | None) -> np.ndarray:
    if scale is None:
        advice = 'is {!r}. Give the scale: the response for "stays", then that for "falls", such as 1 and 7'
        words = sheet.cells["response"].str.lower().map(WORDS).astype(float).to_numpy(copy=True)
        is_number = sheet.cells["response"].str.fullmatch(r"[-+]?[.,]?\d[\d.,eE+-]*").to_numpy(bool)
        words[is_number] = sheet.rows(is_number).numbers("response")
        sheet.refuse("response", ~((words >= 0) & (words <= 1)), advice)
        return words
    if len(scale) != 2 or str(scale[0]).lower() == str(scale[1]).lower():
        raise InputError(f'A scale is the response for "stays" and another for "falls", not {scale}.')
    stays, falls = scale
    if isinstance(stays, str) or isinstance(falls, str):
        return sheet.choices("response", {str(stays).lower(): 0, str(falls).lower(): 1}).astype(float)
    return (sheet.numbers("response", min(stays, falls), max(stays, falls)) - stays) / (falls - stays) + 0.0


def _puck_answers(sheet: Sheet) -> dict[str, np.ndarray]:
    names, items, answers = (sheet.cells[column].str.lower() for column in ("property", "item", "response"))
    turned = items.str.replace(r"^(\w+)-(\w+)$", r"\2-\1", regex=True)
    items = items.mask(turned.isin(ITEMS["pairwise"]), turned).mask(names == "global", ITEMS["global"][0])
    answers = answers.str.replace(r"^can\W?t[\W_]?tell$", CANT_TELL, regex=True)
    sheet.refuse("property", ~names.isin(ANSWERS), f"is {{!r}}; use one of {', '.join(ANSWERS)}")
    for name in ANSWERS:
        for column, cells, allowed in (
            ("item", items, ITEMS[name]),
            ("response", answers, (*ANSWERS[name], CANT_TELL)),
        ):
            wrong = (names == name) & ~cells.isin(allowed)
            sheet.refuse(column, wrong, f"is {{!r}}; for {name} use one of {', '.join(allowed)}")
    return {"property": names.to_numpy(), "item": items.to_numpy(), "answer": answers.to_numpy()}
