"""CSV files as people save them."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from placewise.errors import PlacewiseError
from placewise.text import fold

MOST_TITLE_LINES = 1000
_LONGEST_HEADER = 100_000  # characters
_END = "\ud800"  # which no UTF-8 file holds: read after the last line, it shows a quote that swallowed the rest


def read_csv(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str], list[tuple[str, str]]]]:
    """Each row's line number, its cells in `columns`, and its other cells with their folded headings."""
    wanted = [fold(column) for column in columns]
    rows = read_sheet(path, str(path), columns, fold)
    header = [*map(fold, next(rows)[1])]
    positions = [header.index(name) for name in wanted]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise PlacewiseError(f"{path}, line {line} has more cells than the header; quote a cell that holds a comma")
        others = [pair for pair in zip(header, cells, strict=False) if pair[0] not in wanted]
        yield line, [cells[at] for at in positions], others


def read_sheet(
    path: Path, label: str, columns: Sequence[str], meaning: Callable[[str], str]
) -> Iterator[tuple[int, list[str]]]:
    """The header, then each row that is not empty, at least as wide, with their line numbers.

    The header is the first row with headings whose `meaning` is that of `columns`. It shows the file's separator.
    """
    wanted = set(map(meaning, columns))
    try:
        with path.open(encoding="utf-8-sig") as file:
            for first, line in enumerate(islice(file, MOST_TITLE_LINES + 1), start=1):
                for separator in ",;\t|":
                    header = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
                    if wanted <= set(map(meaning, header)):
                        yield first, header
                        yield from _rows(file, separator, len(header), first, label)
                        return
    except UnicodeDecodeError as error:
        raise PlacewiseError(f"{label} is not UTF-8; save it as UTF-8 CSV") from error
    raise PlacewiseError(f"{label} needs a header row with the columns {' and '.join(columns)}")


def _rows(lines: Iterable[str], separator: str, width: int, before: int, label: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True), before + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise csv.Error("a cell never ends")
            elif any(cells := [*map(str.strip, cells)]):
                yield line, cells + [""] * (width - len(cells))
            line = before + reader.line_num + 1
    except csv.Error as error:
        raise PlacewiseError(f"{label}, line {line}: {error}; look for a stray quote") from error


def as_text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula or reading it as a number."""
    return text if text[:1].isalpha() else f"'{text}"


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and not cell[1:2].isalpha() else cell
