"""The backfill: collect the distinct phrases, resolve each once, then copy the table with their tags."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.progress import progress_bars
from placewise_app.answering.pool import Pool
from placewise_app.backfill.formats import open_table
from placewise_app.backfill.output import whole_file
from placewise_app.backfill.phrases import MOST_IN_MEMORY, Phrases, phrase_of, temporary_phrases
from placewise_app.backfill.table import Cell, Report, Table
from placewise_app.backfill.tags import Tags, free_headings, tag_phrases


class Summary(NamedTuple):
    output: Path
    headings: Sequence[str]
    statuses: Counter[str]  # of rows
    distinct: int
    release_id: str
    revisions: set[int]
    warnings: Sequence[str]

    def __str__(self) -> str:
        counts = "".join(f", {count:,} {status}" for status, count in self.statuses.most_common())
        lines = [f"Wrote {self.output}: {self.statuses.total():,} rows{counts}.", f"Added {', '.join(self.headings)}."]
        if self.revisions:
            first, last = min(self.revisions), max(self.revisions)
            lines.append(f"{self.distinct:,} distinct phrases, from release {self.release_id}, edit revision {first}.")
            if last > first:
                lines.append(f"Aliases were edited meanwhile: some answers have the edits up to revision {last}.")
        return "\n".join([*lines, *self.warnings])


def backfill(source: Path, column: str, output: Path, pool: Pool, prefix: str) -> Summary:
    before = _stamp(source)
    table = open_table(source, output, column, prefix)
    with whole_file(output, source) as file, temporary_phrases() as phrases, progress_bars() as bars:
        distinct = phrases.collect(table.cells(_bar(bars, "Reading")))
        release_id, revisions = _resolve(phrases, distinct, pool, _bar(bars, "Resolving"))
        headings, statuses = free_headings(prefix, table.headings), Counter[str]()
        table.copy(file, headings, _encoder(table, headings, phrases, statuses), _bar(bars, "Writing"))
        if _stamp(source) != before:
            raise _changed()
    return Summary(output, headings, statuses, distinct, release_id, revisions, table.warnings)


def _resolve(phrases: Phrases, distinct: int, pool: Pool, report: Report) -> tuple[str, set[int]]:
    """Returns the one release that answered, and its edit revisions."""
    release_id, revisions, done = "", set(), 0
    for batch in pool.map(tag_phrases, phrases):
        for tagged in batch:
            release_id = release_id or tagged.release_id
            if tagged.release_id != release_id:
                raise PlacewiseError(
                    f"the server switched between releases {release_id} and {tagged.release_id} midway. "
                    "Nothing was written, since their ids can differ; run the command again"
                )
            revisions.add(tagged.edit_revision)
        phrases.store(batch)
        done += len(batch)
        report(done / distinct)
    report(1)
    return release_id, revisions


def _encoder(table: Table, headings: list[str], phrases: Phrases, statuses: Counter[str]) -> Callable[[Cell], object]:
    """A cell's tags in the table's form. Each call counts a row in `statuses`."""

    @lru_cache(maxsize=MOST_IN_MEMORY)
    def look_up(phrase: str | Tags) -> tuple[str, object]:
        if (tags := phrases.tags(phrase) if isinstance(phrase, str) else phrase) is None:
            raise _changed()
        return tags.status, table.encode(headings, tags)

    def encoded(cell: Cell) -> object:
        status, added = look_up(phrase_of(cell))
        statuses[status] += 1
        return added

    return encoded


def _bar(bars: Progress, name: str) -> Report:
    task = bars.add_task(name, total=1)
    return lambda share: bars.update(task, completed=share)


def _stamp(path: Path) -> tuple[int, ...] | None:
    found = path.stat() if path.exists() else None
    return found and (found.st_ino, found.st_size, found.st_mtime_ns)


def _changed() -> PlacewiseError:
    return PlacewiseError("the input changed while it was being read. Nothing was written; run the command again")
