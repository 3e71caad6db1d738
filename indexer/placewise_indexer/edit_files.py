"""The edit log as CSV, in and out. What is exported can be imported."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from placewise.admin import edit_path
from placewise.errors import PlacewiseError
from placewise.spreadsheet import as_text_cell, from_text_cell, read_csv
from placewise.v1 import index_service_pb2 as pb

COLUMNS = ("revision", "time", "action", "place_id", "alias", "path", "author", "reason", "vanished")
_CHOICES = {"action": ("add", "remove"), "path": ("both", "table", "embedding")}  # the default first
_REMOVALS = {"remove", "removed", "delete", "deleted", "del"}


def edit_cells(edit: pb.AliasEdit) -> list[str]:
    """For COLUMNS."""
    path = pb.EditPath.Name(edit.path).removeprefix("EDIT_PATH_").lower()
    time, action = f"{edit.create_time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}", _CHOICES["action"][edit.remove]
    return [
        str(edit.revision),
        time,
        action,
        edit.place_id,
        edit.alias,
        path,
        edit.author,
        edit.reason,
        "yes" * edit.place_vanished,
    ]


def write_edits(edits: Iterable[pb.AliasEdit], file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for revision, time, *texts in map(edit_cells, edits):
        writer.writerow([revision, time, *(text and as_text_cell(text) for text in texts)])


def read_edits(path: Path, defaults: pb.AliasEdit) -> Iterator[tuple[int, pb.AliasEdit]]:
    """Each edit with its line. `defaults` has the path, author and reason for the cells that are empty."""
    for line, (place_id, alias), others in read_csv(path, ("place_id", "alias")):
        cells = {heading: from_text_cell(cell) for heading, cell in others}
        # Ignoring a column that says "remove", in its heading or its cells, would add what was to be taken away.
        for heading, cell in cells.items():
            if heading not in COLUMNS and cell and {heading, cell.lower()} & _REMOVALS:
                raise PlacewiseError(
                    f"{path}: rename the column {heading!r} to action, with add or remove in its cells"
                )
        chosen = {column: cells.get(column, "").lower() for column in _CHOICES}
        for column, choice in chosen.items():
            if choice and choice not in _CHOICES[column]:
                raise PlacewiseError(
                    f"{path}, line {line}: {column} is {choice!r}, not {' or '.join(_CHOICES[column])}"
                )
        edit = pb.AliasEdit(
            place_id=from_text_cell(place_id),
            alias=from_text_cell(alias),
            remove=chosen["action"] == "remove",
            path=edit_path(chosen["path"]) if chosen["path"] else defaults.path,
            author=cells.get("author") or defaults.author,
            reason=cells.get("reason") or defaults.reason,
            place_vanished=cells.get("vanished", "").lower() == "yes",
        )
        yield line, edit
