"""Read CSV files as people save them, and write CSV that spreadsheets do not run."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from intuphys.errors import InputError

MAX_BYTES = 20_000_000
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 30
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-"}
_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_WITH_ONE_MARK = re.compile(r"[+-]?[0-9]*([.,])[0-9]+([eE][+-]?[0-9]+)?")
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a user's file, as trimmed text, with each row's line number."""

    path: Path
    separator: str
    lines: list[int]
    columns: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and the line of a row (counted from 0)."""
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    def text(self, column: str) -> list[str]:
        """A column in which every cell must be filled."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(cells.index(""), f"{column} is empty")
        return cells

    def choices(self, column: str, meanings: Mapping[str, int]) -> NDArray[np.int64]:
        """Look each cell up, in any letter case, among the lower-case keys of `meanings`."""
        cells = self.text(column)
        for row, cell in enumerate(cells):
            if cell.casefold() not in meanings:
                raise self.error(row, f"{column} is {cell!r}; use one of {', '.join(meanings)}")
        return np.array([meanings[cell.casefold()] for cell in cells], dtype=np.int64)

    def numbers(
        self, column: str, low: float = -math.inf, high: float = math.inf, blanks: bool = False
    ) -> NDArray[np.float64]:
        """A column of finite numbers from `low` to `high`; with `blanks`, NaN for empty cells."""
        values = np.full(len(self), np.nan)
        marks = self._decimal_marks | {
            cell[-4]
            for cell in self.columns[column]
            if _COULD_BE_THOUSANDS.fullmatch(cell) and not low <= int(cell[:-4] + cell[-3:]) <= high
        }
        for row, cell in enumerate(self.columns[column]):
            if cell.casefold() in _BLANKS:
                if not blanks:
                    raise self.error(row, f"{column} needs a number")
                continue
            value = self._number(row, column, cell, marks)
            if not (math.isfinite(value) and low <= value <= high):
                raise self.error(row, f"{column} is {cell}, outside {low:g} to {high:g}")
            values[row] = value
        return values

    def integers(self, column: str, low: int = -(2**53), high: int = 2**53) -> NDArray[np.int64]:
        """A column of whole numbers; `3.0` counts as one."""
        values = self.numbers(column, low, high)
        for row in np.flatnonzero(values != np.round(values)):
            cell = self.columns[column][row]
            raise self.error(int(row), f"{column} is {cell}, which is not a whole number")
        return values.astype(np.int64)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that some cell uses in a way that cannot be a thousands separator."""
        return {
            match[1]
            for cells in self.columns.values()
            for cell in cells
            if (match := _WITH_ONE_MARK.fullmatch(cell)) and not _COULD_BE_THOUSANDS.fullmatch(cell)
        }

    def _number(self, row: int, column: str, cell: str, marks: set[str]) -> float:
        digits = cell.replace("\N{MINUS SIGN}", "-")
        decimal = digits.replace(",", ".")
        if not _PLAIN_NUMBER.fullmatch(decimal):
            raise self.error(row, f"{column} is {cell!r}, which is not a plain number")
        usual = {",", "."} if self.separator == ";" else {"."}
        if _COULD_BE_THOUSANDS.fullmatch(digits) and digits[-4] not in (marks or usual):
            raise self.error(
                row,
                f"{column} is {cell}, which could be {decimal} or {decimal.replace('.', '')}; "
                "save the file with one decimal mark and no thousands separators",
            )
        return float(decimal)


def read_sheet(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    max_bytes: int = MAX_BYTES,
    allow_empty: bool = False,
) -> Sheet:
    """Read the named columns of a UTF-8 CSV file; `aliases` maps other headings to those names.

    The separator, letter case, column order, other columns, blank rows, repeated headers and
    a title above the header make no difference.
    """
    lines = io.StringIO(_read_text(path, max_bytes), newline="").readlines()
    names = {_heading(name): name for name in (*required, *optional)}
    names |= {_heading(alias): name for alias, name in (aliases or {}).items()}
    try:
        start, separator, header = _find_header(path, lines, names, required)
        sheet = _read_rows(path, lines, start, separator, header, names)
    except csv.Error as error:
        raise InputError(f"{path} is not a readable CSV file: {error}") from error
    if not (sheet.lines or allow_empty):
        raise InputError(f"{path} has a header but no rows")
    return sheet


def _read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def _find_header(
    path: Path, lines: list[str], names: Mapping[str, str], required: Sequence[str]
) -> tuple[int, str, list[str | None]]:
    """The first line and separator that give the most required columns."""
    candidates = [
        (start, separator, [names.get(_heading(cell)) for cell in cells])
        for start, line in enumerate(lines[:_HEADER_SEARCH_LINES])
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True)
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]
    if not candidates:
        raise InputError(f"{path} is empty")
    start, separator, header = max(candidates, key=lambda found: len({*found[2]} & {*required}))
    place = f"{path}, line {start + 1}"
    if missing := [name for name in required if name not in header]:
        raise InputError(
            f"{place}: no column named {', '.join(missing)}; the header needs {','.join(required)}"
        )
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{place}: more than one column means {name}; keep one")
    return start, separator, header


def _read_rows(
    path: Path,
    lines: list[str],
    start: int,
    separator: str,
    header: list[str | None],
    names: Mapping[str, str],
) -> Sheet:
    places = {name: place for place, name in enumerate(header) if name}
    first, first_place = next(iter(places.items()))
    sheet = Sheet(path, separator, [], {name: [] for name in places})
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if not any(cells) or (cells[0].startswith("# ") and not any(cells[1:])):
            continue
        line = start + 1 + reader.line_num
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}; "
                "with decimal commas, separate the columns by semicolons"
            )
        cells += [""] * (len(header) - len(cells))
        if names.get(_heading(cells[first_place])) == first and all(
            names.get(_heading(cells[place])) == name for name, place in places.items()
        ):
            continue
        sheet.lines.append(line)
        for name, place in places.items():
            sheet.columns[name].append(cells[place])
    return sheet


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
