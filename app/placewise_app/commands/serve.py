"""`placewise serve`, `gateway` and `indexer`."""

from typing import Annotated

import typer

from placewise_app.commands.options import HomeFolder, load_settings

Host = Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 picks a free one.", show_default="50051")]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="the cores, up to eight")]


def serve(host: Host = None, port: Port = None, workers: Workers = None, home: HomeFolder = None) -> None:
    """Run a gateway and the indexer on one port, building the first release if there is none."""
    from placewise_app import serving

    serving.serve(load_settings(host=host, port=port, workers=workers, home=home))


def gateway(host: Host = None, port: Port = None, workers: Workers = None, home: HomeFolder = None) -> None:
    """Answer Standardize and Rerank from what an indexer publishes, in the home or in PLACEWISE_STORAGE."""
    from placewise_app import serving

    serving.gateway(load_settings(host=host, port=port, workers=workers, home=home))


def indexer(
    host: Host = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 picks a free one.", show_default="50052")
    ] = None,
    home: HomeFolder = None,
) -> None:
    """Run the one writer: it takes alias edits, and refreshes the release on a schedule."""
    from placewise_app import serving

    serving.indexer(load_settings(host=host, indexer_port=port, home=home))
