"""The SQLite file that holds a browser study's participants and answers, and its trials as one table."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import pandas as pd

from intuphys.errors import InputError, refuse_newer_format
from intuphys.outputs import claiming

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"iphy")
_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"
# What takes a file from each format version to the next; an empty file has version 0.
_MIGRATIONS = (
    (
        f"PRAGMA application_id = {_APPLICATION_ID}",
        "CREATE TABLE study (name TEXT NOT NULL, settings TEXT NOT NULL)",
        "INSERT INTO study VALUES ('', '{}')",
        f"""CREATE TABLE participants (
            number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, "group" INTEGER NOT NULL,
            consented INTEGER NOT NULL, status TEXT NOT NULL DEFAULT 'started',
            started_at TEXT NOT NULL DEFAULT ({_NOW}), plan TEXT NOT NULL)""",
        f"""CREATE TABLE answers (
            participant INTEGER NOT NULL REFERENCES participants, step INTEGER NOT NULL, answer TEXT NOT NULL,
            rt_ms REAL NOT NULL, saved_at TEXT NOT NULL DEFAULT ({_NOW}), PRIMARY KEY (participant, step))""",
    ),
    (
        "ALTER TABLE study ADD COLUMN downloads TEXT",
        "ALTER TABLE participants ADD COLUMN arrival TEXT",
        "ALTER TABLE participants ADD COLUMN views INTEGER",
        "ALTER TABLE answers ADD COLUMN conditions TEXT",
    ),
)
# People who were excluded, or who left over an hour ago, give their place in a group to the next.
_GROUP_SIZES = """SELECT "group", count(*) FROM participants
    WHERE status = 'finished' OR (status = 'started' AND julianday(started_at) > julianday('now', '-1 hour'))
    GROUP BY "group" """

CONDITIONS = {
    "input": "str",
    "screen_width": "Int64",
    "screen_height": "Int64",
    "window_width": "Int64",
    "window_height": "Int64",
    "hidden_ms": "float64",
    "resumed": "boolean",
}
_TRIAL_COLUMNS = {
    "participant": "str",
    "finished": "bool",
    "group": "int64",
    "phase": "str",
    "trial": "int64",
    "dataset": "str",
    "stimulus": "str",
    "digest": "str",
    "rt_ms": "float64",
    **CONDITIONS,
}
_ANSWER_COLUMNS = {
    "towers": {
        "response": "float64",
        "rating": "Int64",
        "says_fall": "boolean",
        "n_blocks": "Int64",
        "fell": "boolean",
        "margin": "float64",
    },
    "pucks": {"property": "str", "item": "str", "answer": "str", "views": "int64", "truth": "str"},
}

# One screen of a participant's plan. "kind" picks the screen, and a trial says what its stimulus is.
Step = dict[str, Any]


@dataclass(frozen=True)
class SavedAnswer:
    answer: dict[str, Any]
    rt_ms: float
    saved_at: str
    conditions: dict[str, Any]  # the kind of input, the size of the screen, and interruptions


@dataclass(frozen=True)
class Participant:
    """One person's plan, and their answers to its first steps."""

    number: int
    name: str
    group: int
    consented: bool
    status: str  # started, finished or excluded
    started_at: str
    arrival: dict[str, Any]  # the link that they came by, and the options that the server ran with
    views: int  # of the video that they have not yet rated
    plan: list[Step]
    answers: list[SavedAnswer]

    @property
    def current_step(self) -> Step | None:
        over = self.status == "excluded" or len(self.answers) == len(self.plan)
        return None if over else self.plan[len(self.answers)]

    def answered(self, *kinds: str) -> list[tuple[Step, SavedAnswer]]:
        pairs = zip(self.plan, self.answers, strict=False)
        return [(step, saved) for step, saved in pairs if step["kind"] in kinds]


class ResponseStore:
    """An open response file. A write is on disk when its method returns, or its `transaction` ends."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Self]:
        """Open an existing file, which a server may be writing to meanwhile, and leave it as it is."""
        if not path.is_file():
            raise InputError(f"There is no response file at {path}.")
        with _connect(path) as connection:
            store = cls(path, connection)
            store._version()
            yield store

    @classmethod
    @contextmanager
    def collecting(
        cls,
        path: Path,
        study: str,
        settings: dict[str, Any],
        check: Callable[[Participant], None] = lambda participant: None,
    ) -> Iterator[Self]:
        """Open or create a file for one server alone.

        A file in which people took part under other settings is refused and left unchanged, as is one for
        whose participants `check` raises.
        """
        path.parent.mkdir(parents=True, exist_ok=True)
        with claiming(path), _connect(path) as connection:
            store = cls(path, connection)
            with store.transaction():
                is_new = not store._value("SELECT count(*) FROM sqlite_master")
                for migration in _MIGRATIONS[0 if is_new else store._version() :]:
                    for statement in migration:
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                if store._value("SELECT count(*) FROM participants"):
                    store._refuse_other({"study": study, **settings})
                for participant in store.participants():
                    check(participant)
                connection.execute("UPDATE study SET name = ?, settings = ?", (study, json.dumps(settings)))
            yield store

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All the writes of the block reach the disk, or none does. Inside another, it is part of that."""
        if self._connection.in_transaction:
            yield
            return
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    @property
    def study(self) -> str:
        return self._value("SELECT name FROM study")

    @property
    def downloads(self) -> str | None:
        """Where the server kept the papers' stimuli, as a path from the file's own folder."""
        return dict(self._connection.execute("SELECT * FROM study").fetchone()).get("downloads")

    @downloads.setter
    def downloads(self, folder: str) -> None:
        self._connection.execute("UPDATE study SET downloads = ?", (folder,))

    def find(self, name: str) -> Participant | None:
        """The participant with this ID, in this letter case if there is one, and else in any."""
        row = self._connection.execute("SELECT * FROM participants WHERE name = ?", (name,)).fetchone()
        if row:
            return self._participant(dict(row))
        return next((self.find(known) for known in self._names() if _folded(known) == _folded(name)), None)

    def participants(self) -> Iterator[Participant]:
        """Everyone, in order of arrival."""
        return filter(None, map(self.find, self._names()))

    def enrol(
        self,
        name: str,
        consented: bool,
        n_groups: int,
        plan: Callable[[int, int], list[Step]],
        arrival: dict[str, Any] | None = None,
    ) -> bool:
        """Put a newcomer in the smallest group, with `plan(number, group)`. False if the name is taken."""
        with self.transaction():
            if self.find(name):
                return False
            sizes = dict(self._connection.execute(_GROUP_SIZES))
            group = min(range(n_groups), key=lambda group: sizes.get(group, 0))
            number = self._value("SELECT coalesce(max(number), 0) + 1 FROM participants")
            self._connection.execute(
                'INSERT INTO participants (number, name, "group", consented, plan, arrival) '
                "VALUES (?, ?, ?, ?, ?, ?)",
                (number, name, group, consented, json.dumps(plan(number, group)), json.dumps(arrival or {})),
            )
        return True

    def save(
        self,
        number: int,
        step: int,
        answer: dict[str, Any],
        rt_ms: float,
        status: str,
        conditions: dict[str, Any] | None = None,
    ) -> None:
        """Keep the first answer to a step, and the status that it leads to."""
        with self.transaction():
            added = self._connection.execute(
                "INSERT OR IGNORE INTO answers (participant, step, answer, rt_ms, conditions) "
                "VALUES (?, ?, ?, ?, ?)",
                (number, step, json.dumps(answer), rt_ms, json.dumps(conditions or {})),
            )
            if added.rowcount:
                self._connection.execute(
                    "UPDATE participants SET status = ?, views = 0 WHERE number = ?", (status, number)
                )

    def save_views(self, number: int, views: int) -> None:
        self._connection.execute("UPDATE participants SET views = ? WHERE number = ?", (views, number))

    def _participant(self, row: dict[str, Any]) -> Participant:
        saved = self._connection.execute(
            "SELECT * FROM answers WHERE participant = ? ORDER BY step", (row["number"],)
        ).fetchall()
        answers = [
            SavedAnswer(_json(cells, "answer"), cells["rt_ms"], cells["saved_at"], _json(cells, "conditions"))
            for cells in map(dict, saved)
        ]
        return Participant(
            **{name: row[name] for name in ("number", "name", "group", "status", "started_at")},
            consented=bool(row["consented"]),
            arrival=_json(row, "arrival"),
            views=row.get("views") or 0,
            plan=_json(row, "plan"),
            answers=answers,
        )

    def _refuse_other(self, now: dict[str, Any]) -> None:
        before = {"study": self.study, **json.loads(self._value("SELECT settings FROM study"))}
        for name in now | before:
            if before.get(name) != now.get(name):
                raise InputError(
                    f"{self.path} holds responses collected with {name} {before.get(name, 'left out')}, "
                    f"not {now.get(name, 'left out')}. "
                    "Use the earlier settings to go on, or name a new file with --responses."
                )

    def _version(self) -> int:
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a response file written by `intuphys study`.")
        version = self._value("PRAGMA user_version")
        refuse_newer_format(self.path, version, FORMAT_VERSION)
        return version

    def _names(self) -> list[str]:
        return [name for (name,) in self._connection.execute("SELECT name FROM participants ORDER BY number")]

    def _value(self, query: str) -> Any:
        return self._connection.execute(query).fetchone()[0]


def is_response_file(path: Path) -> bool:
    """Whether this is an SQLite file, rather than a table saved as text."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"


def read_responses(path: Path, study: str | None = None, practice: bool = False) -> pd.DataFrame:
    """One row per judged tower, or per question about a puck video; with `practice`, practice trials too.

    `study` ("towers" or "pucks") refuses a file of the other kind. A tower's `response` runs from 0 (stays)
    to 1 (falls). The truth about the papers' own stimuli is outside data, so it is missing here, and so is
    whatever an older file did not record, such as `digest`.
    """
    with ResponseStore.reading(Path(path)) as store:
        found = store.study
        if study and found != study:
            raise InputError(f"{path} holds responses to the {found} study, not the {study} study.")
        answer_rows = {"towers": _tower_rows, "pucks": _puck_rows}[found]
        rows = [
            {
                "participant": participant.name,
                "finished": participant.status == "finished",
                "group": participant.group + 1,
                "rt_ms": saved.rt_ms,
                **saved.conditions,
                **row,
            }
            for participant in store.participants()
            for step, saved in participant.answered("tower", "video")
            if practice or step.get("phase") != "practice"
            for row in answer_rows(step, saved.answer)
        ]
    columns = _TRIAL_COLUMNS | _ANSWER_COLUMNS[found]
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def tower_judgement(step: Step, answer: dict[str, Any]) -> tuple[float, bool | None]:
    """An answer from 0 to 1, and whether it leans to "falls"; the middle of a scale leans neither way."""
    response = (answer["rating"] - 1) / (step["points"] - 1) if "rating" in answer else answer["says_fall"]
    return float(response), None if response == 0.5 else response > 0.5


def _tower_rows(step: Step, answer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    response, says_fall = tower_judgement(step, answer)
    yield {**step, **answer, "stimulus": step["id"], "response": response, "says_fall": says_fall}


def _puck_rows(step: Step, answer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    video = {"phase": "test", "dataset": "paper", **step, "stimulus": step["scene"], "views": answer["views"]}
    for name, items in answer["ratings"].items():
        for item, chosen in items.items():
            truth = step.get("truth", {}).get(name, {}).get(item)
            yield {**video, "property": name, "item": item, "answer": chosen, "truth": truth}


def _json(row: dict[str, Any], column: str) -> Any:
    """A row written in an older format has nothing in the newer columns."""
    return json.loads(row.get(column) or "{}")


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    connection = None
    try:
        connection = sqlite3.connect(path, isolation_level=None, timeout=30)
        connection.row_factory = sqlite3.Row
        # No write-ahead log: with the default journal, a copy of the one file has every saved answer.
        connection.execute("PRAGMA synchronous = EXTRA")
        yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be used as a response file: {error}.") from error
    finally:
        if connection:
            connection.close()
