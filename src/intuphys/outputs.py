"""Places that users name for results. Nothing of theirs, or of another command, is replaced."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from intuphys.errors import InputError
from intuphys.storage import file_digest

LEDGER = ".intuphys-written.jsonl"


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Be the only command that writes to `path`. Check inside the block what is already there."""
    whole = path.resolve()
    lock = FileLock(whole.with_name(f".{whole.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another command is writing to {path}. Choose another name, or wait.") from None
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


class OutputFolder:
    """A folder for the files made from each input. Only unchanged files of an earlier run are replaced."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._ledger = folder, folder / LEDGER
        lines = self._ledger.read_text().splitlines() if self._ledger.exists() else []
        self._written: dict[str, str] = dict(map(json.loads, lines))
        self._taken: set[str] = set()

    @contextmanager
    def writing(self, name: str, endings: Sequence[str]) -> Iterator[list[Path]]:
        """Yield a free path for each ending, such as `.png` or `/tracks.csv`, numbering `name` if need be."""
        stem = name.strip(".") or "unnamed"
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        stem = next(each for each in stems if all(self._is_free(each + ending) for ending in endings))
        names = [stem + ending for ending in endings]
        self._taken.update(map(str.casefold, names))
        try:
            yield [self._folder / each for each in names]
        finally:
            for each in names:
                if (self._folder / each).is_file():
                    with self._ledger.open("a") as ledger:
                        print(json.dumps([each, file_digest(self._folder / each)]), file=ledger)

    def _is_free(self, name: str) -> bool:
        path = self._folder / name
        if name.casefold() in self._taken or path.parent.is_file():
            return False
        return not path.exists() or (path.is_file() and self._written.get(name) == file_digest(path))
