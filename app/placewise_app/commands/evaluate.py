"""`placewise eval standardize`, `compare` and `metros`: scoring against labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from placewise_app.commands.options import HomeFolder, HtmlFile, Json, load_settings, show_report

if TYPE_CHECKING:
    from collections.abc import Callable

    from placewise.standardize.query import Answer

CaseFiles = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="JSON Lines: query, accept, slice.")]
MODES = ("hybrid", "lexical", "dense")
SYSTEM_HELP = "A release's id or folder, a mode, or RELEASE:MODE."
REGRESSED = 3  # an exit status that no error shares


def standardize(
    files: CaseFiles,
    mode: Annotated[str, typer.Option(help="hybrid, lexical or dense.")] = "hybrid",
    failures: Annotated[bool, typer.Option("--failures", help="List the wrong answers too.")] = False,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score Standardize on labelled phrases, by file and slice."""
    from placewise.cases import read_cases
    from placewise_trainer.evaluation.standardize import report, score_cases

    if mode.lower() not in MODES:
        raise typer.BadParameter("--mode takes hybrid, lexical or dense")
    cases = {str(path): read_cases(path) for path in files}
    system = open_system(mode, home)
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


def compare(
    files: CaseFiles,
    old: Annotated[str, typer.Option(help=SYSTEM_HELP)],
    new: Annotated[str, typer.Option(help="Likewise.")] = "current",
    allow: Annotated[int, typer.Option(min=0, help="Pass with up to this many regressed phrases.")] = 0,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """List what changed between two releases on labelled phrases. Exits with 3 on a regression."""
    from placewise.cases import read_cases
    from placewise_trainer.evaluation.comparison import report
    from placewise_trainer.evaluation.standardize import score_cases

    cases = [case for path in files for case in read_cases(path)]
    before, after = open_system(old, home), open_system(new, home)
    comparison = report(score_cases(cases, before), score_cases(cases, after), (old, new), allow)
    show_report(comparison, as_json, html)
    raise typer.Exit(0 if comparison.data["passed"] else REGRESSED)


def open_system(name: str, home: Path | None, top_k: int = 5) -> "Callable[[str], Answer]":
    """A release is `current`, an id, a release's folder or another home folder."""
    from placewise.errors import PlacewiseError
    from placewise.release.home import Home
    from placewise.standardize.query import Mode, Query
    from placewise.standardize.standardizer import Standardizer
    from placewise_app.embedded import open_standardizer

    release, _, mode = name.rpartition(":")
    release, mode = (release or "current", mode) if mode.lower() in MODES else (name, "hybrid")
    settings = load_settings(home=home)
    releases = Home(settings.home).releases
    if release == "current":
        standardizer = open_standardizer(settings)
    elif folder := next((path for path in (releases / release, Path(release)) if path.is_dir()), None):
        standardizer = Standardizer.open(Home(folder).current() or folder)
    else:
        known = ", ".join(["current", *sorted(path.name for path in releases.glob("[0-9]*"))])
        raise PlacewiseError(f"there is no release {release!r}; give a mode, a folder, or one of: {known}")
    return lambda phrase: standardizer.standardize(Query(phrase, top_k, mode=Mode[mode.upper()]))
