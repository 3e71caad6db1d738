"""CSV and TSV. Each row is copied as it was written, with the added cells before its line end."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import StringIO
from pathlib import Path
from typing import BinaryIO

from placewise.spreadsheet import as_text_cell
from placewise_app.backfill.layout import QuoteError, find_layout, read_records
from placewise_app.backfill.table import Cell, Report
from placewise_app.backfill.tags import Tags

_FORMULA_STARTS = ("=", "+", "-", "@")


class Delimited:
    def __init__(self, path: Path, column: str) -> None:
        self._path = path
        self._separator, self._header_line, self.headings, self._column = find_layout(path, column)
        self._width = len(self.headings)  # of the widest row, so that no cell ends up under an added heading
        self._quoted = self._separator != "\t" or not self._quotes_are_text()
        self.warnings: list[str] = []

    def cells(self, report: Report) -> Iterator[Cell]:
        column, headed = self._column, len(self.headings)
        for line, _, cells in read_records(self._path, self._separator, report, self._quoted):
            if line <= self._header_line:
                continue
            if len(cells) > headed:
                self._width = max(self._width, len(cells))
                if not self.warnings and any(cells[headed:]):
                    self.warnings.append(
                        f"Line {line} is the first with more cells than the header. "
                        "If a separator lacks its quotes there, the wrong cell may have been read."
                    )
            yield cells[column] if column < len(cells) else None

    def encode(self, headings: Sequence[str], tags: Tags) -> str:
        return self._joined(
            "|".join(value) if isinstance(value, list | tuple) else "" if value is None else str(value)
            for value in tags
        )

    def copy(
        self, output: BinaryIO, headings: Sequence[str], encoded: Callable[[Cell], object], report: Report
    ) -> None:
        separator, column, width = self._separator, self._column, self._width
        for line, text, cells in read_records(self._path, separator, report, self._quoted):
            if cells and line >= self._header_line:
                cell = cells[column] if column < len(cells) else None
                added = self._joined(headings) if line == self._header_line else encoded(cell)
                row = text.rstrip("\r\n")
                text = f"{row}{separator * (width - len(cells) + 1)}{added}{text[len(row) :]}"
            output.write(text.encode())

    def _joined(self, cells: Iterable[str]) -> str:
        """Only what would run as a formula is marked as text: an id such as 1042 must still join with its place."""
        text = StringIO()
        safe = (as_text_cell(cell) if cell.lstrip().startswith(_FORMULA_STARTS) else cell for cell in cells)
        csv.writer(text, delimiter=self._separator).writerow(safe)
        return text.getvalue().removesuffix("\r\n")

    def _quotes_are_text(self) -> bool:
        """Database dumps do not quote. Such a file has stray quotes, and every line of it has all its tabs."""
        try:
            for _ in read_records(self._path, "\t"):
                pass
        except QuoteError:
            records = read_records(self._path, "\t", quoted=False)
            return all(len(cells) in (0, self._width) for line, _, cells in records if line > self._header_line)
        return False
