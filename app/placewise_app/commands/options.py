"""Options and plumbing that several commands share."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from placewise.errors import PlacewiseError

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from placewise.admin import Admin
    from placewise.client import Client
    from placewise.settings import Settings
    from placewise_trainer.evaluation.report import Report

Server = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Ask this server; by default, work in process.")]
HomeFolder = Annotated[Path | None, typer.Option("--home", help="Where releases live.", show_default="$PLACEWISE_HOME")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
RecipeFile = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A TOML file of settings.")]


def _page(path: Path | None) -> Path | None:
    """`--html a.jsonl b.jsonl` must not overwrite the first input."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("name the page to write, such as report.html")
    return path


HtmlFile = Annotated[Path | None, typer.Option(dir_okay=False, callback=_page, help="Write a report to this page too.")]


def load_settings(**flags: object) -> "Settings":
    """The environment's settings, with the flags that were given on top."""
    from pydantic import ValidationError

    from placewise.settings import Settings

    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        raise PlacewiseError(f"PLACEWISE_{str(problem['loc'][0]).upper()}: {problem['msg']}") from error


def open_client(server: str) -> "Client":
    from placewise.client import Client

    return Client(server, tls=load_settings().client_tls())


def admin_address(server: str | None, home: Path | None) -> str | None:
    """None for work on the home. --home wins over the variable, or building aside would refresh the live one."""
    return server or (None if home else load_settings().indexer_address)


def admin_for(server: str | None, home: Path | None) -> AbstractContextManager["Admin"]:
    from placewise.admin import AdminClient
    from placewise.settings import reveal
    from placewise_app.embedded import open_admin

    settings = load_settings(home=home)
    if address := admin_address(server, home):
        return AdminClient(address, reveal(settings.admin_token), tls=settings.client_tls())
    return open_admin(settings)


def open_input(path: Path) -> TextIO:
    """A text file, or standard input for `-`."""
    return open(sys.stdin.fileno() if str(path) == "-" else path, encoding="utf-8-sig", closefd=str(path) != "-")


def print_json(value: object) -> None:
    import orjson

    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Plain aligned columns: a row stays one line, for grep, and a hundred thousand print at once."""
    from placewise.terminal import VISIBLE

    lines = [headings, *([cell.translate(VISIBLE) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), sep="\n")


def show_report(report: "Report", as_json: bool, html: Path | None) -> None:
    if as_json:
        print_json(report.data)
    else:
        report.print()
    if html:
        report.write_html(html)


def message_dict(message: "Message") -> dict[str, object]:
    """Protobuf JSON with the .proto field names. Empty fields are printed too, so that every line has the same keys."""
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
