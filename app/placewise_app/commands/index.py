"""`placewise index`."""

from pathlib import Path
from typing import Annotated

import typer

from placewise_app.commands.options import HomeFolder, load_settings


def refresh(
    metros: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Your own metros: a CSV of metro and place_id.")
    ] = None,
    aliases: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="A file from `train aliases`. Repeatable.")
    ] = None,
    models: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder from `train encoder` and `train ranker`."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the metros, aliases and models given before.")] = False,
    if_missing: Annotated[bool, typer.Option("--if-missing", help="Do nothing if there is a release.")] = False,
    home: HomeFolder = None,
) -> None:
    """Build a new release and make it current. A running server keeps its release until it restarts.

    The metros, aliases and models given to earlier builds stay until you replace them or pass --reset.
    """
    from placewise.release.home import Home
    from placewise_indexer.inputs import Inputs
    from placewise_indexer.refresh import refresh

    inputs = Inputs(metros, aliases or (), models)
    print(refresh(Home(load_settings(home=home).home), inputs, reset=reset, only_if_missing=if_missing).name)
