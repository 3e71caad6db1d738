"""The edit log, in SQLite, with the little else that the indexer must remember. It outlives every release."""

import errno
import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import time
from typing import Any, NamedTuple

import orjson

from placewise.errors import PlacewiseError
from placewise.release.folder import sync
from placewise_indexer.edits import Edit, Paths

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE edits (
    revision INTEGER PRIMARY KEY, time REAL NOT NULL, place_id TEXT NOT NULL, alias TEXT NOT NULL,
    remove INTEGER NOT NULL, paths INTEGER NOT NULL, author TEXT NOT NULL, reason TEXT NOT NULL
);
CREATE INDEX edits_by_place ON edits (place_id);
CREATE TABLE switches (release TEXT NOT NULL, previous TEXT NOT NULL);
CREATE TABLE times (event TEXT PRIMARY KEY, time REAL NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Logged(NamedTuple):
    revision: int
    time: float
    edit: Edit


class EditLog:
    """Safe across threads."""

    def __init__(self, path: Path) -> None:
        self._path, self._turn = path, threading.Lock()
        self._database = sqlite3.connect(path, check_same_thread=False)
        with self._transaction() as database:
            database.execute("PRAGMA synchronous = EXTRA")  # a commit also survives a power cut
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise PlacewiseError(f"{path} was written by a newer Placewise. Upgrade Placewise to open it.")
            if not version:
                database.executescript(_SCHEMA)
                sync(path.parent)

    def close(self) -> None:
        with self._turn:
            self._database.close()

    def revision(self) -> int:
        return int(self._select("SELECT coalesce(max(revision), 0) FROM edits")[0][0])

    def append(self, edits: Sequence[Edit]) -> None:
        """All or none, and on disk when it returns."""
        now = time()
        with self._transaction() as database:
            database.executemany(
                "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", ((now, *edit) for edit in edits)
            )

    def place_ids(self, after: int = 0) -> list[str]:
        """Of the edits after a revision."""
        return [
            *{place_id: None for (place_id,) in self._select("SELECT place_id FROM edits WHERE revision > ?", after)}
        ]

    def read(self, place_ids: Collection[str] | None = None, after: int = 0, limit: int = -1) -> list[Logged]:
        """Oldest first."""
        among = "" if place_ids is None else "AND place_id IN (SELECT value FROM json_each(?))"
        listed = () if place_ids is None else (orjson.dumps([*place_ids]).decode(),)
        rows = self._select(
            f"SELECT * FROM edits WHERE revision > ? {among} ORDER BY revision LIMIT ?", after, *listed, limit
        )
        return [
            Logged(revision, at, Edit(place_id, alias, bool(remove), Paths(paths), author, reason))
            for revision, at, place_id, alias, remove, paths, author, reason in rows
        ]

    def note(self, *events: str) -> None:
        with self._transaction() as database:
            database.executemany("REPLACE INTO times VALUES (?, ?)", ((event, time()) for event in events))

    def note_switch(self, release_id: str, previous_id: str) -> None:
        self.note(release_id, previous_id)
        with self._transaction() as database:
            database.execute("INSERT INTO switches VALUES (?, ?)", (release_id, previous_id))

    def served_before(self, release_id: str) -> list[str]:
        """What each switch to a release replaced, oldest first."""
        query = "SELECT previous FROM switches WHERE release = ? AND previous != '' ORDER BY rowid"
        return [previous for (previous,) in self._select(query, release_id)]

    def time_of(self, event: str) -> float:
        """When it was last noted; 0 if never."""
        return float(self._select("SELECT coalesce(max(time), 0) FROM times WHERE event = ?", event)[0][0])

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, self._database:
                yield self._database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, "No space left on device", str(self._path)) from error
            raise PlacewiseError(f"The edit log at {self._path} cannot be used: {error}") from error
