"""A table's distinct phrases and their tags. They spill to a temporary file, so memory is bounded however many."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import orjson

from placewise.errors import PlacewiseError
from placewise.standardize.query import MAX_PHRASE_LENGTH
from placewise_app.backfill.table import Cell
from placewise_app.backfill.tags import Tagged, Tags

MOST_IN_MEMORY = 1 << 16
_EMPTY, _TOO_LONG, _NOT_TEXT = (Tags(status=status) for status in ("empty", "too_long", "not_text"))


def phrase_of(cell: Cell) -> str | Tags:
    """The phrase to resolve, or the tags of a cell that has none."""
    if isinstance(cell, bool):
        return _NOT_TEXT
    if not cell or not (phrase := cell.strip()):
        return _EMPTY
    if len(phrase) > MAX_PHRASE_LENGTH:
        return _TOO_LONG
    return phrase if phrase.isascii() else phrase.encode(errors="replace").decode()  # JSON can hold half an emoji


class Phrases:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript("""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -16000;
            CREATE TABLE phrases (phrase TEXT PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE tags (phrase TEXT PRIMARY KEY, tags BLOB) WITHOUT ROWID;
        """)

    def collect(self, cells: Iterable[Cell]) -> int:
        """Returns how many phrases are distinct."""
        recent: set[str] = set()
        for cell in cells:
            if cell not in recent and isinstance(phrase := phrase_of(cell), str):
                recent.add(phrase)
                if len(recent) == MOST_IN_MEMORY:
                    self._add(recent)
                    recent.clear()
        self._add(recent)
        return int(self._database.execute("SELECT count(*) FROM phrases").fetchone()[0])

    def __iter__(self) -> Iterator[str]:
        return (phrase for (phrase,) in self._database.execute("SELECT phrase FROM phrases"))

    def store(self, tagged: Iterable[Tagged]) -> None:
        rows = ((each.phrase, orjson.dumps(tuple(each.tags))) for each in tagged)
        self._database.executemany("INSERT INTO tags VALUES (?, ?)", rows)

    def tags(self, phrase: str) -> Tags | None:
        row = self._database.execute("SELECT tags FROM tags WHERE phrase = ?", (phrase,)).fetchone()
        return Tags(*orjson.loads(row[0])) if row else None

    def _add(self, phrases: set[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO phrases VALUES (?)", zip(sorted(phrases)))


@contextmanager
def temporary_phrases() -> Iterator[Phrases]:
    """SQLite unlinks the file as it opens it, so not even a killed run leaves phrases behind."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield Phrases(database)
    except sqlite3.OperationalError as error:
        raise PlacewiseError(f"cannot keep the distinct phrases ({error}); set TMPDIR to a folder with room") from error
