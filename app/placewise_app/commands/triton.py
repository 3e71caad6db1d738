"""`placewise triton`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Write the model repository that Triton serves.", no_args_is_help=True)


@app.command()
def export(
    repository: Annotated[Path, typer.Argument(file_okay=False, help="The folder for Triton's --model-repository.")],
    cpu: Annotated[bool, typer.Option("--cpu", help="For a Triton without a GPU: the reranker runs in int8.")] = False,
    instances: Annotated[
        int | None, typer.Option(min=1, help="Copies of the reranker: on each GPU, or one a core.", show_default="2")
    ] = None,
) -> None:
    """Write the shipped models and their configurations. Versions that were published there stay."""
    from placewise.inference.repository import export

    export(repository, cpu=cpu, instances=instances)


@app.command()
def publish(
    folder: Annotated[
        Path,
        typer.Argument(exists=True, file_okay=False, help="A trained encoder or reranker, or a release."),
    ],
    repository: Annotated[Path, typer.Option(exists=True, file_okay=False, help="A folder from `triton export`.")],
) -> None:
    """Add a model as a new version, and print its name and version. A Triton that polls the repository loads it."""
    from placewise.inference.repository import publish

    served = publish(folder, repository)
    print(served.name, served.version)
