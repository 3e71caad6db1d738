"""What the formats share. A table is read twice: for its phrases, then to be copied with their tags."""

from collections.abc import Callable, Collection, Iterator, Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, Protocol

from placewise.errors import PlacewiseError
from placewise.terminal import VISIBLE
from placewise.text import spelling
from placewise_app.backfill.tags import Tags

Cell = str | bool | None  # a number comes as its text; a bool stands for any value that has none
Report = Callable[[float], object]  # takes the share done
BOM = "\ufeff"


class Table(Protocol):
    @property
    def headings(self) -> Collection[str]:
        """Those that an added column could collide with. Known once `cells` is exhausted."""

    @property
    def warnings(self) -> Sequence[str]: ...

    def cells(self, report: Report) -> Iterator[Cell]:
        """The column's cell in each row. It raises for whatever would keep the table from being copied."""

    def encode(self, headings: Sequence[str], tags: Tags) -> object:
        """Tags in the form that `copy` writes, made once for a phrase's many rows."""

    def copy(
        self, output: BinaryIO, headings: Sequence[str], encoded: Callable[[Cell], object], report: Report
    ) -> None:
        """Write the table with the added columns."""


def read_lines(path: Path, report: Report = lambda _: None) -> Iterator[str]:
    """With their own line ends, and the byte-order mark if there is one."""
    size = path.stat().st_size
    with path.open("rb") as raw, TextIOWrapper(raw, encoding="utf-8", newline="") as file:
        while lines := file.readlines(1 << 16):
            yield from lines
            report(raw.tell() / size)


def matching(headings: Sequence[str], column: str) -> list[int]:
    """The positions of a heading: as given, or failing that in another case, spacing or punctuation."""
    exact = [at for at, heading in enumerate(headings) if heading == column]
    wanted = spelling(column)
    return exact or [at for at, heading in enumerate(headings) if wanted and spelling(heading) == wanted]


def find_column(path: Path, headings: Sequence[str], column: str) -> int:
    found = matching(headings, column)
    if len(found) > 1:
        numbers = " and ".join(str(at + 1) for at in found)
        raise PlacewiseError(f"{path}: columns {numbers} are each headed {column!r}; rename all but one")
    if not found:
        raise no_column(path, headings, column)
    return found[0]


def no_column(path: Path, headings: Sequence[str], column: str) -> PlacewiseError:
    listed = ", ".join(headings)[:500].translate(VISIBLE)
    return PlacewiseError(f"{path} has no column {column!r}; " + (f"it has {listed}" if listed else "it is empty"))
