"""Read tracks as people have them: long or wide tables, and the exports of Tracker and TrackMate."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.pucks.paths import MAX_FRAMES, MAX_OBJECTS, Paths
from intuphys.spreadsheets import Sheet, read_cells

# The headings of each column, the likeliest first. TrackMate has `ID` and `LABEL` beside `TRACK_ID`.
_HEADINGS = {
    "time": ("t", "time", "position t", "timestamp", "seconds"),
    "frame": ("frame", "frames", "frame number", "step", "slice"),
    "name": (
        "track id",
        "track",
        "particle",
        "puck",
        "puck id",
        "object",
        "object id",
        "ball",
        "cart",
        "body",
        "name",
        "id",
        "label",
    ),
    "color": ("color", "colour"),
}
_UNIT = re.compile(r"[(\[/]\s*([^()\[\]/]*?)\s*[)\]]?$|[ _](px|pixels?|m|cm|mm|s|ms|sec)$")
_AXIS_FIRST = re.compile(
    r"(?:(?:position|pos|center|centre|centroid) ?)?(?P<axis>[xy])"
    r"(?: ?pos(?:ition)?)?(?P<name>\d+|[a-z]| .+|)",
    re.I,
)
_AXIS_LAST = re.compile(r"(?P<name>.+[ \d])(?P<axis>[xy])", re.I)
_NUMBER = r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?"
_SECONDS = {"ms": 1e-3, "msec": 1e-3, "min": 60.0, "frame": np.nan, "frames": np.nan}
_FARTHEST = 1e12
_NOT_TRACKS = "give columns named t or frame, x and y; or, with no header, t, x1, y1, x2, y2 and so on"


def _parsed(heading: str) -> tuple[str, str]:
    """A heading's words and its unit: `x_{mass A} (cm)` is `x mass A` in `cm`."""
    found = _UNIT.search(heading)
    words, unit = (heading[: found.start()], found[1] or found[2]) if found else (heading, "")
    return re.sub(r"[\W_]+", " ", words).strip(), unit or ""


def _axes(words: list[str]) -> list[tuple[str, int, int]]:
    """The name in each heading of x, its place, and the place of its y."""
    for pattern in (_AXIS_FIRST, _AXIS_LAST):
        found = [
            (place, one["axis"].lower(), one["name"].strip())
            for place, word in enumerate(words)
            if (one := pattern.fullmatch(word))
        ]
        ys = [(name, place) for place, axis, name in found if axis == "y"]
        pairs = []
        for place, axis, name in found:
            if axis == "x" and (y := next((y for y in ys if y[0] == name), None)):
                ys.remove(y)
                pairs.append((name, place, y[1]))
        if pairs:
            return pairs
    return []


def _block(sheet: Sheet, above: list[str], header: list[str]) -> Iterator[pd.DataFrame]:
    """The sightings under one header. Tracker names its objects above it, and TrackMate has units below."""
    words, units = map(list, zip(*map(_parsed, header), strict=True))
    axes, columns = _axes(words), list(sheet.cells.columns)
    opening = sheet.cells.iloc[:4]
    skipped = int(np.argmax([*opening.apply(lambda cells: cells.str.fullmatch(_NUMBER)).any(axis=1), True]))
    if skipped:
        units = [
            unit or _parsed(cell)[1] for unit, cell in zip(units, opening.iloc[skipped - 1], strict=True)
        ]
    headings = [f"{heading} (column {column})" for heading, column in zip(header, columns, strict=True)]
    sheet = Sheet(sheet.path, sheet.separator, sheet.cells.iloc[skipped:].set_axis(headings, axis=1))

    def place_of(kind: str, x: int) -> int | None:
        """The column of this kind that goes with an x: the last before it, if there are several."""
        for spelling in _HEADINGS[kind]:
            if places := [
                place
                for place, word in enumerate(words)
                if re.fullmatch(rf"{spelling}( \d+)?|{spelling}\d+", word.lower())
            ]:
                return max(places, key=lambda place: (place < x, -abs(place - x)))
        return None

    for number, (name, x, y) in enumerate(axes):
        time, frame, names, color = (place_of(kind, x) for kind in _HEADINGS)
        if time is None and frame is None:
            raise InputError(f"{sheet.path} has no column of times; {_NOT_TRACKS}")
        title = next(filter(None, reversed(above[axes[number - 1][2] + 1 if number else 0 : x + 1])), "")
        table = pd.DataFrame(
            {
                axis: sheet.numbers(headings[place], -_FARTHEST, _FARTHEST, blanks=True)
                for axis, place in (("x", x), ("y", y))
            }
        )
        is_long = names is not None and len(axes) == 1
        is_plain = not name or any(not other for other, *_ in axes)  # pandas renames a second `x` to `x.1`
        table["name"] = (
            sheet.columns[headings[names or 0]]
            if is_long
            else (title or str(number + 1))
            if is_plain
            else name
        )
        table["color"] = sheet.columns[headings[color]] if color is not None and is_long else ""
        table["line"], table["unit"] = sheet.lines, units[x]
        table = table[table[["x", "y"]].notna().all(axis=1) & ~table["name"].isin(["", "None"])]
        seen = sheet.rows(table.index)
        if time is not None:
            times, factor = seen.numbers(headings[time]), _SECONDS.get(units[time].lower(), 1.0)
            table = table.assign(key=times, time=times * factor)
            if np.isnan(factor):
                table["frame"] = times
        if frame is not None:
            table["key"] = table["frame"] = seen.integers(headings[frame])
        yield table


def _sightings(sheet: Sheet) -> pd.DataFrame:
    """Rows of name, color, x, y, line, unit, key (which orders the frames), and time or frame."""
    cells = sheet.cells
    numbers = sum(column.str.fullmatch(_NUMBER).to_numpy(int) for _, column in cells.items())
    texts = {int(row): cells.iloc[row].tolist() for row in np.flatnonzero(np.less(numbers, 2))[:500]}
    texts = {row: [*text[1:], ""] if text[0] == "#" else text for row, text in texts.items()}
    headers = [row for row, text in texts.items() if _axes([_parsed(cell)[0] for cell in text])]
    headers = [row for row in headers if texts[row] == texts[headers[0]]]
    if not headers:
        first = next((row for row in range(len(cells)) if row not in texts), len(cells))
        width = int(np.flatnonzero(np.append(True, (cells.iloc[first:] != "").any()))[-1])
        if width < 3 or width % 2 == 0 or all(texts.get(first - 1, [""])[:width]):
            raise InputError(f"{sheet.path} is neither a video nor a table of tracks; {_NOT_TRACKS}")
        header = [
            "t",
            *(f"{axis}{1 + place // 2}" for place, axis in zip(range(width - 1), "xy" * width, strict=False)),
        ]
        return pd.concat(_block(Sheet(sheet.path, sheet.separator, cells.iloc[first:, :width]), [], header))
    blocks: list[pd.DataFrame] = []
    for row, following in zip(headers, [*headers[1:], len(cells) + 1], strict=True):
        end = following - (following - 1 in texts)
        blocks += _block(sheet.rows(slice(row + 1, end)), texts.get(row - 1, []), texts[row])
    return pd.concat(blocks)


def read_paths(source: Path | pd.DataFrame) -> Paths:
    if isinstance(source, Path):
        sheet = read_cells(source)
    else:
        rows = [list(map(str, source.columns)), *source.astype("str").fillna("").to_numpy().tolist()]
        is_unnamed = isinstance(source.columns, pd.RangeIndex) or pd.api.types.is_integer_dtype(
            source.columns
        )
        sheet = Sheet(
            "the table", "", pd.DataFrame(rows, range(-1, len(source)), dtype="str").iloc[int(is_unnamed) :]
        )
    table = _sightings(sheet).drop_duplicates(["name", "key", "x", "y"])
    for _, row in table[table.duplicated(["name", "key"])].iterrows():
        raise sheet.error(
            sheet.lines.index(row["line"]), f"{row['name']!r} already has another position at {row['key']:g}"
        )
    table = table[table.groupby("name")["key"].transform("size") >= 3]
    if table.empty:
        raise InputError(f"{sheet.path} gives no object three positions")
    (owners, names), (frames, keys) = (
        pd.factorize(table["name"], sort=True),
        pd.factorize(table["key"], sort=True),
    )
    if np.bincount(frames).max() > MAX_OBJECTS or len(names) > 2 * MAX_OBJECTS:
        raise InputError(f"{sheet.path} has {len(names):,} objects; the limit is {MAX_OBJECTS} at once")
    if len(keys) > MAX_FRAMES:
        raise InputError(f"{sheet.path} has {len(keys):,} frames; the limit is {MAX_FRAMES:,}")
    positions, times = np.full((len(keys), len(names), 2), np.nan), np.full(len(keys), np.nan)
    positions[frames, owners], times[frames] = table[["x", "y"]], table.get("time", np.nan)
    steps = np.diff(keys)
    counted = (
        keys.to_numpy() if "frame" in table else np.r_[0, (steps / np.median(steps)).round().clip(1).cumsum()]
    )
    colors = table.groupby("name")["color"].first()
    return Paths(
        tuple(names),
        counted.astype(np.int64),
        times,
        positions,
        tuple(colors),
        table["unit"].iloc[0] or "unit",
    )
