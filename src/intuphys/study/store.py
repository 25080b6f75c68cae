"""The SQLite file that holds a study's participants and answers."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from intuphys.errors import InputError, refuse_newer_format

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"iphy")
_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE study (name TEXT NOT NULL, settings TEXT NOT NULL)",
    f"""CREATE TABLE participants (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, "group" INTEGER NOT NULL,
        consented INTEGER NOT NULL, status TEXT NOT NULL DEFAULT 'started',
        started_at TEXT NOT NULL DEFAULT ({_NOW}), plan TEXT NOT NULL)""",
    f"""CREATE TABLE answers (
        participant INTEGER NOT NULL REFERENCES participants, step INTEGER NOT NULL, answer TEXT NOT NULL,
        rt_ms REAL NOT NULL, saved_at TEXT NOT NULL DEFAULT ({_NOW}), PRIMARY KEY (participant, step))""",
)
# People who were excluded, or who left over an hour ago, give their place in a group to the next.
_GROUP_SIZES = """SELECT "group", count(*) FROM participants
    WHERE status = 'finished' OR (status = 'started' AND julianday(started_at) > julianday('now', '-1 hour'))
    GROUP BY "group" """


@dataclass(frozen=True)
class Response:
    answer: dict[str, Any]
    rt_ms: float
    saved_at: str


@dataclass(frozen=True)
class Participant:
    """One person's plan, and their responses to its first steps."""

    number: int
    name: str
    group: int
    consented: bool
    status: str  # started, finished or excluded
    started_at: str
    plan: list[dict[str, Any]]
    responses: list[Response]


class ResponseStore:
    """An open response file. Every write is on disk by the time its method returns."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._connection = connection
        if self._pragma("application_id") != _APPLICATION_ID:
            raise InputError(f"{path} is not a response file written by `intuphys study`.")
        refuse_newer_format(path, self._pragma("user_version"), FORMAT_VERSION)
        self.study, settings = connection.execute("SELECT name, settings FROM study").fetchone()
        self.settings: dict[str, Any] = json.loads(settings)

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Self]:
        """Open an existing file, which a server may be writing to meanwhile."""
        if not path.is_file():
            raise InputError(f"There is no response file at {path}.")
        with _connect(path) as connection:
            yield cls(path, connection)

    @classmethod
    @contextmanager
    def collecting(cls, path: Path, study: str, settings: dict[str, Any]) -> Iterator[Self]:
        """Open or create a file, refusing one in which people took part under other settings."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with _connect(path) as connection:
            with _transaction(connection):
                if connection.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                    for statement in _SCHEMA:
                        connection.execute(statement)
                    connection.execute("INSERT INTO study VALUES ('', '{}')")
                store = cls(path, connection)
                if connection.execute("SELECT count(*) FROM participants").fetchone() == (0,):
                    connection.execute(
                        "UPDATE study SET name = ?, settings = ?", (study, json.dumps(settings))
                    )
                    store.study, store.settings = study, settings
            before, now = {"study": store.study, **store.settings}, {"study": study, **settings}
            for name, value in now.items():
                if before.get(name) != value:
                    raise InputError(
                        f"{path} holds responses collected with {name} {before.get(name)}, not {value}. "
                        "Use the earlier settings to go on, or name a new file with --responses."
                    )
            yield store

    def find(self, name: str) -> Participant | None:
        row = self._connection.execute("SELECT * FROM participants WHERE name = ?", (name,)).fetchone()
        return self._participant(row) if row else None

    def participants(self) -> Iterator[Participant]:
        """Everyone, in order of arrival."""
        for (name,) in self._connection.execute("SELECT name FROM participants ORDER BY number").fetchall():
            if participant := self.find(name):
                yield participant

    def enrol(
        self, name: str, consented: bool, n_groups: int, plan: Callable[[int, int], list[dict[str, Any]]]
    ) -> bool:
        """Put a newcomer in the smallest group, with `plan(number, group)`. False if the name is taken."""
        with _transaction(self._connection):
            if self.find(name):
                return False
            sizes = dict(self._connection.execute(_GROUP_SIZES))
            group = min(range(n_groups), key=lambda group: sizes.get(group, 0))
            (number,) = self._connection.execute(
                "SELECT coalesce(max(number), 0) + 1 FROM participants"
            ).fetchone()
            self._connection.execute(
                'INSERT INTO participants (number, name, "group", consented, plan) VALUES (?, ?, ?, ?, ?)',
                (number, name, group, consented, json.dumps(plan(number, group))),
            )
        return True

    def save(self, number: int, step: int, answer: dict[str, Any], rt_ms: float, status: str) -> None:
        """Keep the first answer to a step, and the status that it leads to."""
        with _transaction(self._connection):
            added = self._connection.execute(
                "INSERT OR IGNORE INTO answers (participant, step, answer, rt_ms) VALUES (?, ?, ?, ?)",
                (number, step, json.dumps(answer), rt_ms),
            )
            if added.rowcount:
                self._connection.execute(
                    "UPDATE participants SET status = ? WHERE number = ?", (status, number)
                )

    def _participant(self, row: tuple[Any, ...]) -> Participant:
        number, name, group, consented, status, started_at, plan = row
        answers = self._connection.execute(
            "SELECT answer, rt_ms, saved_at FROM answers WHERE participant = ? ORDER BY step", (number,)
        ).fetchall()
        responses = [Response(json.loads(answer), rt_ms, saved_at) for answer, rt_ms, saved_at in answers]
        return Participant(
            number, name, group, bool(consented), status, started_at, json.loads(plan), responses
        )

    def _pragma(self, name: str) -> int:
        return self._connection.execute(f"PRAGMA {name}").fetchone()[0]


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    connection = None
    try:
        connection = sqlite3.connect(path, isolation_level=None, timeout=30)
        # No write-ahead log: with the default journal, a copy of the one file has every saved answer.
        connection.execute("PRAGMA synchronous = EXTRA")
        yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be used as a response file: {error}.") from error
    finally:
        if connection:
            connection.close()


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield
