"""CSV files as people save them."""

import csv
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path

from placewise.errors import PlacewiseError
from placewise.text import fold


def read_csv(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str], list[tuple[str, str]]]]:
    """Each row's line number, its cells in `columns`, and its other cells with their folded headings.

    The header, wherever it stands, shows which separator the file uses.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise PlacewiseError(f"{path} is not UTF-8; save it as UTF-8 CSV") from error
    wanted = [fold(column) for column in columns]
    for separator in ",;\t|":
        reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            headers = ([fold(cell) for cell in cells] for cells in reader)
            if not (header := next((cells for cells in headers if set(wanted) <= set(cells)), None)):
                continue
            for cells in reader:
                row = list(zip(header, [*map(str.strip, cells), *[""] * len(header)], strict=False))
                if any(cell for _, cell in row):
                    others = [pair for pair in row if pair[0] not in wanted]
                    yield reader.line_num, [row[header.index(name)][1] for name in wanted], others
        except csv.Error as error:
            raise PlacewiseError(f"{path}, line {reader.line_num}: {error}; look for a stray quote") from error
        return
    raise PlacewiseError(f"{path} needs a header row with the columns {' and '.join(columns)}")


def as_text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula or reading it as a number."""
    return text if text[:1].isalpha() else f"'{text}"


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and not cell[1:2].isalpha() else cell
