"""A team's CSV, JSONL or Parquet file as numbered rows, each a mapping from a column's meaning to its cell."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import orjson

from placewise.errors import PlacewiseError
from placewise.spreadsheet import read_sheet
from placewise.text import fold
from placewise_indexer.sources.cells import words
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.problems import Problems

Rows = Iterator[tuple[int, dict[str, Any]]]
TRANSLATED = "name:"  # then a language
_REQUIRED = ("id", "name")
_COLUMNS = words("column")
_TRANSLATION = re.compile(r"name[:_ -](?!id$)([a-z]{2}(?:[_-][a-z]{2,4})?)")
_BOM = b"\xef\xbb\xbf"


def read_rows(file: SourceFile, problems: Problems) -> tuple[str, Rows]:
    """What to put before a row's number in a message, and the rows."""
    head = file.head()
    if head.startswith(b"PAR1"):
        return f"{file.label}, row", _parquet(file)
    start = b"".join(head.removeprefix(_BOM).split())
    if start.startswith(b"[{"):
        raise PlacewiseError(f"{file.label} is a JSON array; save it as JSONL, with one object a line")
    return f"{file.label}, line", (_json_lines if start.startswith(b"{") else _csv)(file, problems)


@lru_cache(maxsize=4096)
def _meaning(heading: str) -> str:
    """Empty for a column that Placewise has no use for."""
    if translated := _TRANSLATION.fullmatch(heading.strip().lower()):
        return TRANSLATED + translated[1].replace("_", "-")
    return _COLUMNS.get(fold(heading), "")


@lru_cache(maxsize=4096)
def _columns(headings: tuple[str, ...], label: str) -> dict[str, int]:
    """Where each meaning is. Of several headings for one, the listed order decides: `parent_id` before `parent`."""
    order = {word: at for at, word in enumerate(_COLUMNS)}
    found: dict[str, int] = {}
    for at in sorted(range(len(headings)), key=lambda at: order.get(fold(headings[at]), 0)):
        if meaning := _meaning(headings[at]):
            first = found.setdefault(meaning, at)
            if first != at and fold(headings[first]) == fold(headings[at]):
                raise PlacewiseError(f"{label} has the column {headings[at]!r} twice")
    return found


def _csv(file: SourceFile, problems: Problems) -> Rows:
    rows = read_sheet(file.path, file.label, _REQUIRED, _meaning)
    header = next(rows)[1]
    columns = _columns(tuple(header), file.label).items()
    for line, cells in rows:
        if any(cells[len(header) :]):
            problems.add(f"{file.label}, line {line}", "more cells than headings; quote a cell that has the separator")
        else:
            yield line, {meaning: cells[at] for meaning, at in columns}


def _json_lines(file: SourceFile, problems: Problems) -> Rows:
    with file.path.open("rb") as lines:
        for line, text in enumerate(lines, start=1):
            if text := text.removeprefix(_BOM).strip():
                try:
                    fields = orjson.loads(text)
                    cells = [*fields.values()]
                except (orjson.JSONDecodeError, AttributeError):
                    problems.add(f"{file.label}, line {line}", "not JSONL, which is one JSON object a line, in UTF-8")
                else:
                    yield line, {meaning: cells[at] for meaning, at in _columns(tuple(fields), file.label).items()}


def _parquet(file: SourceFile) -> Rows:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file.path) as table:
            headings = table.schema_arrow.names
            columns = {meaning: headings[at] for meaning, at in _columns(tuple(headings), file.label).items()}
            if not columns.keys() >= set(_REQUIRED):
                raise PlacewiseError(f"{file.label} needs the columns {' and '.join(_REQUIRED)}")
            batches: Iterable[Any] = table.iter_batches(columns=[*columns.values()])
            rows = (zip(*(batch[name].to_pylist() for name in columns.values()), strict=True) for batch in batches)
            for number, cells in enumerate((cells for batch in rows for cells in batch), start=1):
                yield number, dict(zip(columns, cells, strict=True))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise PlacewiseError(f"{file.label} is not a whole Parquet file: {error}") from error
