"""Name what is saved for each input, so that inputs of the same name do not overwrite each other's."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path


class FreePaths:
    """Hands out paths in `parent`: never one twice, one of `taken` or an existing file."""

    def __init__(self, parent: Path, taken: Iterable[Path] = ()) -> None:
        self._parent, self._taken = parent, set(map(_key, taken))

    def take(self, name: str) -> Path:
        stem = name.strip(".") or "unnamed"
        paths = (self._parent / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
        path = next(path for path in paths if _key(path) not in self._taken and not path.is_file())
        self._taken.add(_key(path))
        return path


def _key(path: Path) -> str:
    return str(path.resolve()).casefold()
