"""Read tables as people save them, and write CSV that spreadsheets do not run."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from intuphys.errors import InputError

MAX_BYTES = 20_000_000
_OPENING_ROWS = 30
_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "-"]
_FRACTION = r"[+-]?[0-9]*[.,][0-9]+([eE][+-]?[0-9]+)?"
_COULD_BE_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

Rows = dict[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """A user's table as trimmed text. The index of `cells` holds a file's lines or a data frame's rows."""

    path: Path | str
    separator: str
    cells: pd.DataFrame

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @cached_property
    def lines(self) -> list[int]:
        return self.cells.index.tolist()

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        return {name: self.cells[name].tolist() for name in self.cells.columns}

    def rows(self, kept: Any) -> "Sheet":
        """The rows that a slice or a Boolean array picks, as for leaving out a row of units."""
        return replace(self, cells=self.cells.iloc[kept])

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the table and the place of a row (counted from 0)."""
        return InputError(f"{self.path}, {'line' if self.separator else 'row'} {self.lines[row]}: {cause}")

    def refuse(self, column: str, faulty: ArrayLike, cause: str) -> None:
        """Raise an error at the first faulty row, if any. In `cause`, `{}` stands for its cell."""
        for row in np.flatnonzero(faulty):
            raise self.error(int(row), f"{column} {cause.format(self.columns[column][row])}")

    def text(self, column: str) -> list[str]:
        """A column in which every cell must be filled."""
        self.refuse(column, self.cells[column] == "", "is empty")
        return self.cells[column].tolist()

    def choices(self, column: str, meanings: Mapping[str, int]) -> NDArray[np.int64]:
        """Look each cell up, in any letter case, among the lower-case keys of `meanings`. `1.0` is `1`."""
        self.text(column)
        cells = self.cells[column].str.lower().str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)
        self.refuse(column, ~cells.isin(list(meanings)), f"is {{!r}}; use one of {', '.join(meanings)}")
        return cells.map(dict(meanings)).to_numpy(np.int64, copy=True)

    def numbers(
        self, column: str, low: float = -math.inf, high: float = math.inf, blanks: bool = False
    ) -> NDArray[np.float64]:
        """A column of finite numbers from `low` to `high`; with `blanks`, NaN for empty cells."""
        cells = self.cells[column].str.replace("\N{MINUS SIGN}", "-")
        filled = ~cells.str.lower().isin(_BLANKS)
        self.refuse(column, ~(filled | blanks), "needs a number")
        decimals = cells.where(filled).str.replace(",", ".")
        plain = decimals.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
        self.refuse(column, filled & ~plain, "is {!r}, which is not a plain number")
        values = decimals.astype(float).to_numpy(copy=True)
        doubtful = cells.str.fullmatch(_COULD_BE_THOUSANDS)
        if self.separator and doubtful.any():
            # 1,234 is a fraction if the bounds, another cell or the separator says so.
            marks = cells.str.slice(-4, -3)
            decimal = {*marks[doubtful & ((1000 * values < low) | (1000 * values > high))], *self._marks}
            self.refuse(
                column,
                doubtful & ~marks.isin(decimal or ({".", ","} if self.separator == ";" else {"."})),
                "is {}, whose mark could be decimal or for thousands; "
                "save the file with one decimal mark and no thousands separators",
            )
        inside = np.isfinite(values) & (low <= values) & (values <= high)
        self.refuse(column, filled & ~inside, f"is {{}}, outside {low:g} to {high:g}")
        return values

    def integers(self, column: str, low: int = -(2**53), high: int = 2**53) -> NDArray[np.int64]:
        """A column of whole numbers; `3.0` counts as one."""
        values = self.numbers(column, low, high)
        self.refuse(column, values != np.round(values), "is {}, which is not a whole number")
        return values.astype(np.int64)

    @cached_property
    def _marks(self) -> list[str]:
        """The marks that some cell uses in a way that cannot be a thousands separator."""
        cells = pd.concat(column for _, column in self.cells.items())
        fractions = cells[cells.str.fullmatch(_FRACTION) & ~cells.str.fullmatch(_COULD_BE_THOUSANDS)]
        return [mark for mark in ".," if fractions.str.contains(mark, regex=False).any()]


def read_sheet(
    source: Path | pd.DataFrame,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    max_bytes: int = MAX_BYTES,
    allow_empty: bool = False,
) -> Sheet:
    """Read the named columns of a UTF-8 CSV file or a data frame; `aliases` maps other headings to them.

    The separator, letter case, column order, other columns, blank rows, repeated headers and
    a title above the header make no difference.
    """
    spellings = {**{name: name for name in (*required, *optional)}, **(aliases or {})}
    names = {_heading(spelling): name for spelling, name in spellings.items()}

    @cache
    def meaning(cell: object) -> str:
        return names.get(_heading(str(cell)), "")

    def found(row: list[str]) -> int:
        return len({*map(meaning, row)} & {*required})

    if isinstance(source, pd.DataFrame):
        place, header = "the table", list(source.columns)
        sheet = Sheet(place, "", source.astype("str").fillna("").reset_index(drop=True))
    else:
        separator, rows = _read(source, max_bytes, ",;\t|", lambda top: max((found(r), len(r)) for r in top))
        start, header = max(islice(rows.items(), _OPENING_ROWS), key=lambda row: found(row[1]))
        place = f"{source}, line {start}"
        rows = {line: row for line, row in rows.items() if line > start}
        sheet = _sheet(source, separator, rows, len(header), max_bytes)

    meanings = list(map(meaning, header))
    if missing := [name for name in required if name not in meanings]:
        raise InputError(
            f"{place}: no column named {', '.join(missing)}; the header needs {','.join(required)}"
        )
    for name in filter(None, meanings):
        if meanings.count(name) > 1:
            raise InputError(f"{place}: more than one column means {name}; keep one")
    for row in np.flatnonzero((sheet.cells.iloc[:, len(header) :] != "").any(axis=1)):
        raise sheet.error(
            int(row),
            f"more cells than the header's {len(header)}; "
            "with decimal commas, separate the columns by semicolons",
        )
    cells = pd.DataFrame(
        {name: sheet.cells.iloc[:, i].str.strip() for i, name in enumerate(meanings) if name}
    )
    repeats = cells
    for name in cells.columns:
        repeats = repeats[repeats[name].map(meaning) == name]
    if len(cells) == len(repeats) and not allow_empty:
        raise InputError(f"{sheet.path} has a header but no rows")
    return replace(sheet, cells=cells.drop(repeats.index))


def read_cells(path: Path, max_bytes: int = MAX_BYTES) -> Sheet:
    """Read a file with no header, or with several, into columns named "1", "2" and so on.

    The separator is the first of tab, semicolon, bar, comma and space that splits half of the opening rows.
    """
    separator, rows = _read(path, max_bytes, "\t;|, ", lambda top: np.mean([len(r) > 1 for r in top]) >= 0.5)
    return _sheet(path, separator, rows, 0, max_bytes)


def _read(path: Path, max_bytes: int, separators: str, fit: Callable[[Any], Any]) -> tuple[str, Rows]:
    """The first separator under which the opening rows `fit` best, and the rows that are not blank."""

    def rows(text: str, separator: str, most: int | None = None) -> Rows:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        trimmed = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        return dict(islice((row for row in trimmed if any(row[1])), most))

    try:
        with path.open("rb") as stream:
            content = stream.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
        text = content.decode("utf-8-sig")
        opening = text[: csv.field_size_limit()]
        if not re.search(r"\w", opening):
            raise InputError(f"{path} is empty")
        separator = max(separators, key=lambda mark: fit(rows(opening, mark, _OPENING_ROWS).values()))
        return separator, rows(text, separator)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise InputError(f"{path} is not a readable CSV file: {error}") from error


def _sheet(path: Path, separator: str, rows: Rows, width: int, max_cells: int) -> Sheet:
    rows = {line: row for line, row in rows.items() if not row[0].startswith("# ") or any(row[1:])}
    width = max([width, *map(len, rows.values())])
    if len(rows) * width > max_cells:
        raise InputError(f"{path} spans more than the limit of {max_cells:,} cells")
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    names = [str(place + 1) for place in range(width)]
    return Sheet(path, separator, pd.DataFrame(padded, list(rows), names, dtype="str"))


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def write_sheet(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which text that a spreadsheet would take for a formula starts with `'`.

    Numbers are written as they are, and None and NaN as empty cells.
    """
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: object) -> object:
    if isinstance(value, float | np.floating) and math.isnan(value):
        return None
    if isinstance(value, str | Path):
        text = str(value)
        is_formula = text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS)
        return f"'{text}" if is_formula else text
    return value
