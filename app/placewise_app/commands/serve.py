"""`placewise serve`."""

from typing import Annotated

import typer

from placewise_app.commands.options import HomeFolder, load_settings


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 picks a free one.", show_default="50051")
    ] = None,
    home: HomeFolder = None,
) -> None:
    """Serve gRPC in one process, building the default release on the first run."""
    from placewise_app import serving

    serving.serve(load_settings(host=host, port=port, home=home))
