"""How a CSV or TSV file is laid out: its records, its separator, and which row is its header."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from placewise.errors import PlacewiseError
from placewise_app.backfill.table import BOM, Report, find_column, matching, no_column, read_lines

SEPARATORS = ",;\t|"
SAMPLE_ROWS = 100  # the header is among them
LONGEST_CELL = 1 << 24  # characters; past it, a stray quote is the likelier cause

Record = tuple[int, str, list[str]]  # its first line's number, its text as written, and its cells


class QuoteError(PlacewiseError):
    """A cell's quotes leave it unclear where its row ends."""


class Layout(NamedTuple):
    separator: str
    header_line: int
    headings: list[str]
    column: int


def read_records(path: Path, separator: str, report: Report = lambda _: None, quoted: bool = True) -> Iterator[Record]:
    """As a spreadsheet reads them, except that a stray quote may not swallow the rows after it."""
    written: list[str] = []

    def noted() -> Iterator[str]:
        for at, line in enumerate(read_lines(path, report)):
            written.append(line)
            yield line if at else line.removeprefix(BOM)
        written.append("")  # so that a quote left open on the last line is checked too

    csv.field_size_limit(LONGEST_CELL)
    quote = '"' if quoted else None
    number = 1
    try:
        for cells in csv.reader(noted(), delimiter=separator, skipinitialspace=True, quotechar=quote):
            if len(written) > 1:
                lines = [written[0].removeprefix(BOM) if number == 1 else written[0], *written[1:]]
                next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, "".join(written), cells
            number += len(written)
            written.clear()
    except csv.Error as error:
        raise QuoteError(
            f'{path}, line {number}: a quote opens a cell and does not close it ({error}); remove it, or write it ""'
        ) from error


def find_layout(path: Path, column: str) -> Layout:
    """The header is the row that has the column, under the separator that gives the rows below as many cells."""
    separators = sorted(SEPARATORS, key=lambda each: each != "\t") if path.suffix.lower() != ".csv" else SEPARATORS
    samples = {separator: _sample(path, separator) for separator in separators}
    headers = {
        separator: [at for at, (_, _, cells) in enumerate(sample) if matching(cells, column)]
        for separator, sample in samples.items()
    }
    if not (possible := [separator for separator in separators if headers[separator]]):
        next(islice(read_records(path, separators[0]), SAMPLE_ROWS, None), None)  # a stray quote may be the cause
        widest = max((cells for sample in samples.values() for _, _, cells in sample[:5]), key=_filled, default=[])
        raise no_column(path, widest, column)

    def fit(separator: str) -> tuple[bool, int]:
        widths = [len(cells) for _, _, cells in samples[separator][headers[separator][0] :]]
        return widths[0] > 1, widths.count(widths[0])

    separator = max(possible, key=fit)
    at = headers[separator][0]
    line, _, headings = samples[separator][at]
    # A title can be the column's name, and so can a value.
    rivals = _fuller_rows_above(samples[separator], at)
    if _filled(headings) == 1:
        rivals += [samples[each][row] for each in possible for row in headers[each] if row > at]
    rivals += [samples[each][headers[each][0]] for each in possible if headers[each][0] < at]
    if others := [other for other, _, cells in rivals if other < line or _filled(cells) > 1]:
        first, second = sorted([line, others[-1]])
        raise PlacewiseError(
            f"{path}: line {first} or line {second} could be the header with {column!r}; "
            "check --column, or delete what stands above the header"
        )
    if len(headings) == 1:
        separator = _unused_separator(path, possible, line)
    return Layout(separator, line, headings, find_column(path, headings, column))


def _sample(path: Path, separator: str) -> list[Record]:
    sample: list[Record] = []
    with suppress(QuoteError):  # under the wrong separator; under the right one, it is reported later
        sample.extend(islice(read_records(path, separator), SAMPLE_ROWS))
    return sample


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _fuller_rows_above(sample: list[Record], at: int) -> list[Record]:
    """Rows too full for a title, back to the last empty one."""
    rows = []
    for record in reversed(sample[:at]):
        if not _filled(record[2]):
            break
        if _filled(record[2]) >= max(2, _filled(sample[at][2])):
            rows.append(record)
    return rows


def _unused_separator(path: Path, separators: list[str], header_line: int) -> str:
    """One column shows no separator, and an unquoted "Paris, TX" in it is one cell. So take one that splits no row."""
    for separator in separators:
        if all(len(cells) < 2 for line, _, cells in read_records(path, separator) if line > header_line):
            return separator
    raise PlacewiseError(f"{path} has one heading, but rows of several cells; give each column a heading")
