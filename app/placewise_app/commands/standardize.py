"""`placewise standardize`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from placewise.errors import PlacewiseError
from placewise_app.commands.options import HomeFolder, Json, Server, load_settings, open_input, print_json

if TYPE_CHECKING:
    from placewise.v1.place_service_pb2 import StandardizeRequest, StandardizeResponse

    Answerer = Callable[[Iterable[StandardizeRequest]], Iterator[StandardizeResponse]]

_TYPES = "continent, country, admin1, admin2, metro or city"


def standardize(
    phrases: Annotated[list[str] | None, typer.Argument(help="Location phrases; quote each one.")] = None,
    input_file: Annotated[Path | None, typer.Option("--input", help="A phrase a line; - is standard input.")] = None,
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
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Turn location phrases into place ids."""
    from placewise.client import standardize_request
    from placewise.standardize.query import MAX_PHRASE_LENGTH
    from placewise_app.rendering import print_answer, response_dict

    if bool(phrases) == bool(input_file):
        raise typer.BadParameter("give either phrases or --input")
    try:
        template = standardize_request(
            "",
            top_k=top_k,
            types=cast(Any, types or ()),
            region_codes=countries or (),
            within_place_id=within,
            bias_region_code=bias_country,
            bias_point=near,
            mode=cast(Any, mode),
            explain=explain,
            language_code=language,
        )
    except ValueError as error:
        raise typer.BadParameter(f"--type takes {_TYPES}, and --mode hybrid, lexical or dense") from error

    def request_for(phrase: str) -> "StandardizeRequest":
        request = type(template)(
            phrase=phrase[: MAX_PHRASE_LENGTH + 1]
        )  # enough to be refused, too little to fail its batch
        request.MergeFrom(template)
        return request

    with ExitStack() as stack:
        lines = (line.rstrip("\n") for line in stack.enter_context(open_input(input_file))) if input_file else phrases
        answer = _answerer(server, home, stack)
        _raise_error(next(answer([template])))  # a wrong option fails once, not on every line
        asked, shown = tee(lines or ())
        for phrase, response in zip(shown, answer(map(request_for, asked)), strict=True):
            if phrases:
                _raise_error(response)
            if as_json:
                print_json(response_dict(response))
            else:
                print_answer(phrase, response)


def _raise_error(response: "StandardizeResponse") -> None:
    if response.HasField("error"):
        raise PlacewiseError(response.error.message)


def _answerer(server: str | None, home: Path | None, stack: ExitStack) -> "Answerer":
    if server:
        from placewise.client import BATCH_SIZE, Client

        client = stack.enter_context(Client(server))

        def ask(requests: Iterable["StandardizeRequest"]) -> Iterator["StandardizeResponse"]:
            remaining = iter(requests)
            while responses := client.batch_standardize(islice(remaining, BATCH_SIZE)):
                yield from responses

        return ask

    from placewise_app.embedded import open_standardizer
    from placewise_gateway.place_service import PlaceService

    service = PlaceService(open_standardizer(load_settings(home=home)))
    return lambda requests: map(service.standardize_item, requests)
