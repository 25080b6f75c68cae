"""Data goes to stdout and warnings to stderr, with users' text kept inert."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from intuphys.spreadsheets import write_sheet


def printable(text: str) -> str:
    """Return text with no characters that a terminal would act on."""
    return "".join(character if character.isprintable() else "?" for character in text)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_data(records: list[dict[str, Any]], columns: Sequence[str], output: str) -> None:
    """Print records whole as "json", or their `columns` as "csv"."""
    if output == "json":
        print(json.dumps(records, indent=2))
    else:
        write_sheet(sys.stdout, columns, ([record[column] for column in columns] for record in records))
