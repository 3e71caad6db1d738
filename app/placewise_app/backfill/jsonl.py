"""JSON Lines. Each line is copied as it was written, with the added keys before its closing brace."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from placewise.errors import PlacewiseError
from placewise_app.backfill.table import BOM, Cell, Report, find_column, read_lines
from placewise_app.backfill.tags import Tags

_MOST_KEYS_LISTED = 10_000
# Numbers stay text, whatever their size. Python and pandas write NaN for a missing value, which orjson refuses.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


class JsonLines:
    warnings = ()

    def __init__(self, path: Path, column: str, prefix: str) -> None:
        self._path, self._prefix = path, prefix.casefold()
        self._key = self._find_key(column)
        self.headings: set[str] = set()

    def cells(self, report: Report) -> Iterator[Cell]:
        previous = None
        for _, record in self._records(report):
            if record is None:
                continue
            if record.keys() != previous:  # any line may bring a key that an added one would hide
                previous = record.keys()
                self.headings.update(key for key in record if key.casefold().startswith(self._prefix))
            yield self._cell(record)

    def encode(self, headings: Sequence[str], tags: Tags) -> str:
        return orjson.dumps(dict(zip(headings, tags, strict=True))).decode()[1:-1]

    def copy(
        self, output: BinaryIO, headings: Sequence[str], encoded: Callable[[Cell], object], report: Report
    ) -> None:
        for line, record in self._records(report):
            if record is not None:
                end = line.rindex("}")
                line = f"{line[:end]}{',' if record else ''}{encoded(self._cell(record))}{line[end:]}"
            output.write(line.encode())

    def _cell(self, record: dict[str, Any]) -> Cell:
        value = record.get(self._key)
        return value if value is None or isinstance(value, str) else True

    def _find_key(self, column: str) -> str:
        keys: dict[str, Any] = {}
        for _, record in self._records(lambda _: None):
            if record and column in record:
                return column
            if record and len(keys) < _MOST_KEYS_LISTED:
                keys |= dict.fromkeys(record)
        return list(keys)[find_column(self._path, list(keys), column)]

    def _records(self, report: Report) -> Iterator[tuple[str, dict[str, Any] | None]]:
        """Each line with its object; a blank line has none."""
        for number, line in enumerate(read_lines(self._path, report), start=1):
            if not (text := line.removeprefix(BOM).strip()):
                yield line, None
                continue
            try:
                if not isinstance(record := _decode(text), dict):
                    raise ValueError("it is another kind of value")
            except (ValueError, RecursionError) as error:
                cause = error.msg if isinstance(error, json.JSONDecodeError) else error
                raise PlacewiseError(
                    f"{self._path}, line {number} is not a JSON object ({cause}); write one whole object a line"
                ) from error
            yield line, record
