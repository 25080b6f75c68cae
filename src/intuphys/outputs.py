"""Places that users name for results. Nothing of theirs, or of another command, is replaced."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from intuphys.errors import InputError
from intuphys.storage import file_digest, remove_abandoned

LEDGER = ".intuphys-written.jsonl"
_LONGEST_NAME = 180  # bytes, which leaves room for endings and temporary names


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
    """A folder for the files made from each input.

    Only unchanged files of an earlier run are replaced, and never one of this run's `inputs`.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self._folder, self._ledger = folder, folder / LEDGER
        self._taken = {_identity(path) for path in inputs}
        self._written: dict[str, str] = {}
        for line in self._ledger.read_bytes().splitlines() if self._ledger.exists() else []:
            with suppress(ValueError, TypeError):  # a line cut short by a kill only spares its file
                self._written.update([json.loads(line)])

    @contextmanager
    def writing(self, name: str, endings: Sequence[str]) -> Iterator[list[Path]]:
        """Yield a free path for each ending, such as `.png` or `/tracks.csv`, numbering `name` if need be."""
        self._folder.mkdir(parents=True, exist_ok=True)
        base = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").strip(".") or "unnamed"
        for number in count(1):
            stem = base if number == 1 else f"{base}-{number}"
            names = [stem + ending for ending in endings]
            with ExitStack() as claim:
                try:
                    claim.enter_context(claiming(self._folder / stem))
                except InputError:
                    continue
                remove_abandoned((self._folder / names[0]).parent.absolute())
                if all(map(self._is_free, names)):
                    self._taken.update(_identity(self._folder / each) for each in names)
                    claim.callback(self._record, names)
                    yield [self._folder / each for each in names]
                    return

    def _is_free(self, name: str) -> bool:
        path = self._folder / name
        if _identity(path) in self._taken or path.is_symlink() or path.parent.is_file():
            return False
        return not path.exists() or (path.is_file() and self._written.get(name) == file_digest(path))

    def _record(self, names: list[str]) -> None:
        made = [name for name in names if (self._folder / name).is_file()]
        with self._ledger.open("a") as ledger:
            ledger.writelines("\n" + json.dumps([name, file_digest(self._folder / name)]) for name in made)


def _identity(path: Path) -> str:
    """Some file systems ignore letter case."""
    return str(path.resolve()).casefold()
