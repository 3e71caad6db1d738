"""`placewise standardize`. Each way of running it imports only what it needs, to start quickly."""

import gc
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from placewise.cores import usable_cores
from placewise.errors import PlacewiseError
from placewise_app.backfill.formats import FORMATS
from placewise_app.commands.options import HomeFolder, Json, Server, load_settings, open_input

if TYPE_CHECKING:
    from placewise.v1.place_service_pb2 import StandardizeRequest, StandardizeResponse
    from placewise_app.answering.engine import Engine

_TYPES = "continent, country, admin1, admin2, metro or city"
_MOST_SERVER_WORKERS = 4  # by default, since the server has other callers


def standardize(
    phrases: Annotated[list[str] | None, typer.Argument(help="Location phrases; quote each one.")] = None,
    input_file: Annotated[
        Path | None, typer.Option("--input", help="A phrase a line (- is standard input), or a table for --column.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The phrases' column in a CSV, TSV, JSONL or Parquet file.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Where to write that table, with its places added.")] = None,
    prefix: Annotated[str, typer.Option(help="Begins the added columns' names.")] = "place",
    as_json: Json = False,
    top_k: Annotated[int, typer.Option(min=1, max=2**31 - 1, help="The most matches to show.")] = 5,
    types: Annotated[list[str] | None, typer.Option("--type", help=f"Only a {_TYPES}. Repeatable.")] = None,
    countries: Annotated[list[str] | None, typer.Option("--country", help="Only in this country. Repeatable.")] = None,
    within: Annotated[str, typer.Option(metavar="PLACE_ID", help="Only inside this place.")] = "",
    bias_country: Annotated[str, typer.Option(help="Prefer this country.")] = "",
    near: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LAT LNG", help="Prefer places near here.")
    ] = None,
    mode: Annotated[str, typer.Option(help="hybrid, lexical or dense.")] = "hybrid",
    language: Annotated[str, typer.Option(help="Show names in this language, such as de.")] = "",
    explain: Annotated[bool, typer.Option("--explain", help="Say how each match was found.")] = False,
    min_revision: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Insist on the edits up to this one.")] = 0,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes for a large input.", show_default="the cores, up to eight")
    ] = None,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Turn location phrases into place ids, or add the ids to a table."""
    from placewise.client import standardize_request

    if bool(phrases) == bool(input_file):
        raise typer.BadParameter("give either phrases or --input")
    if column is not None or output:
        if column is None or not (input_file and output):
            raise typer.BadParameter("to add places to a table, give all of --input, --column and --output")
        if as_json or explain:
            raise typer.BadParameter("--json and --explain do not go with --column")
    elif input_file and input_file.suffix.lower() in FORMATS:
        raise typer.BadParameter(
            f"{input_file} is a table: give --column and --output. If each line is one phrase, use --input - < FILE"
        )
    try:
        template = standardize_request(
            "",
            top_k=1 if output else top_k,
            types=cast(Any, types or ()),
            region_codes=countries or (),
            within_place_id=within,
            bias_region_code=bias_country,
            bias_point=near,
            mode=cast(Any, mode),
            explain=explain,
            language_code=language,
            min_edit_revision=min_revision,
            refuse_degraded=bool(output),
        )
    except ValueError as error:
        raise typer.BadParameter(f"--type takes {_TYPES}, and --mode hybrid, lexical or dense") from error

    with closing(_open_engine(server, home, template)) as engine:
        gc.freeze()  # what is loaded now stays, and walking it would slow the exit
        # Asking for nothing makes a wrong option or address fail once, not on every line.
        responses = _checked_answers(engine, phrases or [""])
        workers = workers or min(usable_cores(), _MOST_SERVER_WORKERS if server else sys.maxsize)
        if phrases:
            _print(phrases, responses, as_json)
        elif input_file and output and column is not None:
            _backfill(input_file, column, output, prefix, engine, workers)
        elif input_file:
            _answer_lines(input_file, as_json, engine, workers)


def _open_engine(server: str | None, home: Path | None, template: "StandardizeRequest") -> "Engine":
    if server:
        from placewise_app.answering.remote import RemoteEngine

        return RemoteEngine(server, template)

    from placewise_app.answering.local import LocalEngine
    from placewise_app.embedded import open_standardizer

    settings = load_settings(home=home)
    return LocalEngine(open_standardizer(settings), settings, template)


def _checked_answers(engine: "Engine", phrases: Sequence[str]) -> list["StandardizeResponse"]:
    responses = engine.answer(phrases)
    for response in responses:
        if response.HasField("error"):
            raise PlacewiseError(response.error.message)
    return responses


def _print(phrases: Iterable[str], responses: Iterable["StandardizeResponse"], as_json: bool) -> None:
    if as_json:
        from placewise_app.answering.json_lines import json_line

        sys.stdout.buffer.writelines(map(json_line, responses))
        return

    from placewise_app.rendering import print_answer

    for phrase, response in zip(phrases, responses, strict=True):
        print_answer(phrase, response)


def _answer_lines(path: Path, as_json: bool, engine: "Engine", workers: int) -> None:
    from placewise.standardize.query import MAX_PHRASE_LENGTH
    from placewise_app.answering.json_lines import json_lines
    from placewise_app.answering.lines import bursts
    from placewise_app.answering.pool import Pool

    # Drawing a table is slower than finding it, so workers would only wait.
    with open_input(path) as file, Pool(engine, workers if as_json else 1) as pool:
        for lines in bursts(file.fileno(), MAX_PHRASE_LENGTH + 1):  # enough to be refused, too little to fail a batch
            if as_json:
                sys.stdout.buffer.writelines(pool.map(json_lines, lines))
                sys.stdout.buffer.flush()
            else:
                for batch, responses in pool.map(lambda engine, batch: (batch, engine.answer(batch)), lines):
                    _print(batch, responses, as_json)


def _backfill(source: Path, column: str, output: Path, prefix: str, engine: "Engine", workers: int) -> None:
    from placewise_app.answering.pool import Pool
    from placewise_app.backfill.run import backfill

    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that the partial output is removed
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    with Pool(engine, workers) as pool:
        print(backfill(source, column, output, pool, prefix), file=sys.stderr)
