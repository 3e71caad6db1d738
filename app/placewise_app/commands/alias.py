"""`placewise alias`."""

import getpass
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from placewise.errors import InvalidArgumentError, PlacewiseError
from placewise_app.commands.options import (
    DryRun,
    HomeFolder,
    Json,
    Server,
    admin_address,
    admin_for,
    load_settings,
    message_dict,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from placewise.admin import Admin
    from placewise.v1.index_service_pb2 import EditResult
    from placewise.v1.place_pb2 import Place

app = typer.Typer(help="Edit aliases, live and for good.", no_args_is_help=True)

PlaceId = Annotated[str, typer.Argument(help="Such as geonames:5780993.")]
AliasText = Annotated[str, typer.Argument(help="Quote it if it has spaces.")]
EditPath = Annotated[Literal["both", "table", "embedding"], typer.Option(help="How the edit takes effect.")]
Author = Annotated[str, typer.Option(help="For the log.", default_factory=getpass.getuser, show_default="your login")]
Reason = Annotated[str, typer.Option(help="For the log.")]


@app.command()
def add(
    place_id: PlaceId,
    alias: AliasText,
    author: Author,
    reason: Reason = "",
    path: EditPath = "both",
    dry_run: DryRun = False,
    as_json: Json = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Give a place another name."""
    with _editing(server, home) as admin:
        result = admin.add_alias(place_id, alias, path=path, author=author, reason=reason, validate_only=dry_run)
    _show(result, dry_run, as_json)


@app.command()
def remove(
    place_id: PlaceId,
    alias: AliasText,
    author: Author,
    reason: Reason = "",
    path: EditPath = "both",
    dry_run: DryRun = False,
    as_json: Json = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Take an alias from a place, whether an edit or the gazetteer gave it."""
    with _editing(server, home) as admin:
        result = admin.remove_alias(place_id, alias, path=path, author=author, reason=reason, validate_only=dry_run)
    _show(result, dry_run, as_json)


@app.command("import")
def import_edits(
    file: Annotated[
        Path, typer.Argument(help="A CSV of place_id and alias; it may have action, path, author, reason.")
    ],
    author: Author,
    reason: Reason = "",
    path: EditPath = "both",
    dry_run: DryRun = False,
    as_json: Json = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Make every edit in a file, or none."""
    from placewise.admin import MAX_EDITS, edit_path
    from placewise.v1.index_service_pb2 import AliasEdit
    from placewise_indexer.edit_files import read_edits

    defaults = AliasEdit(path=edit_path(path), author=author, reason=reason)
    rows = list(islice(read_edits(file, defaults), MAX_EDITS + 1))
    if len(rows) > MAX_EDITS:
        raise PlacewiseError(f"{file} has more than {MAX_EDITS:,} edits: split it")
    try:
        with _editing(server, home) as admin:
            result = admin.import_alias_edits((edit for _, edit in rows), validate_only=dry_run)
    except InvalidArgumentError as error:
        if not error.field.startswith("edits["):
            raise
        line = rows[int(error.field.removeprefix("edits[").removesuffix("]"))][0]
        raise PlacewiseError(f"{file}, line {line}: {error.problem}. Nothing was imported.") from error
    _show(result, dry_run, as_json)


@app.command("list")
def list_edits(
    place_id: Annotated[str, typer.Argument(help="Only this place's edits.")] = "",
    vanished: Annotated[bool, typer.Option("--vanished", help="Only those whose place the release lacks.")] = False,
    as_json: Json = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Show the edit log, oldest first."""
    from placewise_indexer.edit_files import COLUMNS, edit_cells

    with admin_for(server, home) as admin:
        edits = list(admin.list_alias_edits(place_id, vanished_only=vanished))
    if as_json:
        for edit in edits:
            print_json(message_dict(edit))
    else:
        print_table(COLUMNS, map(edit_cells, edits))


@app.command()
def export(server: Server = None, home: HomeFolder = None) -> None:
    """Print the edit log as CSV, which `alias import` reads."""
    from placewise_indexer.edit_files import write_edits

    with admin_for(server, home) as admin:
        edits = list(admin.list_alias_edits())
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as file:
        write_edits(edits, file)


@contextmanager
def _editing(server: str | None, home: Path | None) -> Iterator["Admin"]:
    from placewise_app.embedded import ensure_release

    if not admin_address(server, home):
        ensure_release(load_settings(home=home))
    with admin_for(server, home) as admin:
        yield admin


def _show(result: "EditResult", dry_run: bool, as_json: bool) -> None:
    from placewise.terminal import VISIBLE

    if as_json:
        return print_json(message_dict(result))
    count = f"{result.new_edit_count:,} edit{'s' * (result.new_edit_count > 1)}"
    done = f"Would log {count}" if dry_run else f"Logged {count}"
    lines = [f"{done if result.new_edit_count else 'Nothing to change'}; the revision is {result.revision}."]
    lines += [f'"{each.phrase}": {_named(each.before)} -> {_named(each.after)}' for each in result.changes]
    lines += [f'"{each.phrase}" alone still gives {_named(each.after)}' for each in result.ineffective]
    print(*(line.translate(VISIBLE) for line in lines), sep="\n")


def _named(places: Iterable["Place"]) -> str:
    return " or ".join(f"{place.display_name} ({place.id})" for place in places) or "no match"
