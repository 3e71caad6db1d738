"""What every evaluation returns, and how it looks in a terminal and as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import rich.table
from rich import box

from placewise.terminal import VISIBLE, plain_console
from placewise_trainer.evaluation.bootstrap import Interval
from placewise_trainer.evaluation.plots import Bars, Lines

WORST_CASES = 50

Cell = str | int | float | Interval | None

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff; max-width: 70rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { font-size: 1.1rem; margin-top: 2rem }
section { overflow-x: auto }
table { border-collapse: collapse }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #d8dee4; text-align: left; vertical-align: top }
td { white-space: pre-wrap; unicode-bidi: isolate }
.number { text-align: right; font-variant-numeric: tabular-nums }
svg { max-width: 100%; height: auto; font-size: 12px }
"""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of_figures(cls, title: str, corner: str, figures: Mapping[str, Mapping[str, Cell]]) -> "Table":
        """A row for each outer key and a column for each inner one."""
        names = list(dict.fromkeys(name for row in figures.values() for name in row))
        rows = [[label, *map(row.get, names)] for label, row in figures.items()]
        return cls(title, [corner, *(name.replace("_", " ") for name in names)], rows)

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class Report:
    title: str
    data: Mapping[str, Any]  # what --json prints
    tables: Sequence[Table]
    plots: Sequence[Bars | Lines] = ()  # on the page only
    worst: Table | None = None  # worst first; the page shows the first WORST_CASES
    notes: Sequence[str] = ()  # what was measured, and the verdict if there is one

    def print(self) -> None:
        console = plain_console()
        for table in self.tables:
            shown = rich.table.Table(box=box.SIMPLE_HEAD, padding=0)  # eight columns must fit in 80 characters
            for at, name in enumerate(table.columns):
                shown.add_column(_text(name), justify="right" if table.is_numeric(at) else "left", overflow="fold")
            for row in table.rows:
                shown.add_row(*map(_text, row))
            console.print(_text(table.title), style="bold")
            console.print(shown)
        for note in self.notes:
            console.print(_text(note))

    def write_html(self, path: Path) -> None:
        """Built as a tree, so that text can never become markup."""
        page = Element("html", lang="en")
        head, body = SubElement(page, "head"), SubElement(page, "body")
        SubElement(head, "meta", charset="utf-8")
        SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
        SubElement(head, "title").text = SubElement(body, "h1").text = _text(self.title)
        SubElement(head, "style").text = _STYLE
        for note in self.notes:
            SubElement(body, "p").text = _text(note)
        sections = [(table.title, _html_table(table, table.rows)) for table in self.tables]
        sections += [(plot.title, plot.svg()) for plot in self.plots]
        if self.worst and (rows := self.worst.rows[:WORST_CASES]):
            sections.append(
                (f"{self.worst.title} ({len(rows)} of {len(self.worst.rows)})", _html_table(self.worst, rows))
            )
        for title, content in sections:
            section = SubElement(body, "section")
            SubElement(section, "h2").text = _text(title)
            section.append(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n", encoding="utf-8")


def _html_table(table: Table, rows: Sequence[Sequence[Cell]]) -> Element:
    element = Element("table")
    classes = [{"class": "number"} if table.is_numeric(at) else {} for at in range(len(table.columns))]
    for tag, cells in [("th", table.columns), *(("td", row) for row in rows)]:
        line = SubElement(element, "tr")
        for cell, attributes in zip(cells, classes, strict=True):
            SubElement(line, tag, attributes).text = _text(cell)
    return element


def _text(cell: Cell) -> str:
    if isinstance(cell, Interval):
        return "{:.3f} ({:.3f} to {:.3f})".format(*cell)
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return "" if cell is None else str(cell).translate(VISIBLE)
