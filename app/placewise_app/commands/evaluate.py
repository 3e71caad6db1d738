"""`placewise eval standardize`, `compare` and `metros`: scoring against labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from placewise_app.commands.options import HomeFolder, HtmlFile, Json, load_settings, show_report

if TYPE_CHECKING:
    from collections.abc import Callable

    from placewise.standardize.query import Answer

CaseFiles = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="JSON Lines: query, accept, slice.")]
ModeName = Annotated[str, typer.Option(help="hybrid, lexical or dense.")]


def standardize(
    files: CaseFiles,
    mode: ModeName = "hybrid",
    failures: Annotated[bool, typer.Option("--failures", help="List the wrong answers too.")] = False,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score Standardize on labelled phrases, by file and slice."""
    from placewise_trainer.evaluation.standardize import read_cases, report, score_cases

    cases = {str(path): read_cases(path) for path in files}
    system = open_system("current", mode, home)
    show_report(report({name: score_cases(own, system) for name, own in cases.items()}, failures), as_json, html)


def metros(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A CSV of metro and place_id.")],
    largest: Annotated[int, typer.Option(min=1, help="Score this many of its most populous metros.")] = 50,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score the release's metros against a reference delineation."""
    from placewise_app.embedded import open_standardizer
    from placewise_indexer.delineation import read_listing
    from placewise_trainer.evaluation.metros import report

    places = open_standardizer(load_settings(home=home)).places
    show_report(report(read_listing(file, places.find), places, largest), as_json, html)


def open_system(release: str, mode: str, home: Path | None, top_k: int = 5) -> "Callable[[str], Answer]":
    """`release` is `current`, a release's id, a release's folder or another home folder."""
    from placewise.errors import PlacewiseError
    from placewise.release.home import Home
    from placewise.standardize.query import Mode, Query
    from placewise.standardize.standardizer import Standardizer
    from placewise_app.embedded import open_standardizer

    if mode.upper() not in Mode.__members__:
        raise typer.BadParameter(f"the mode is hybrid, lexical or dense, not {mode!r}")
    settings = load_settings(home=home)
    releases = Home(settings.home).releases
    if release == "current":
        standardizer = open_standardizer(settings)
    elif folder := next((path for path in (releases / release, Path(release)) if path.is_dir()), None):
        standardizer = Standardizer.open(Home(folder).current() or folder)
    else:
        known = ", ".join(["current", *sorted(path.name for path in releases.glob("[0-9]*"))])
        raise PlacewiseError(f"there is no release {release!r}; give a folder, or one of: {known}")
    return lambda phrase: standardizer.standardize(Query(phrase, top_k, mode=Mode[mode.upper()]))
