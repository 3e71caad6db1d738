"""`placewise eval transfer`, `edits` and `ablation`: measuring on aliases that no model has seen."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from placewise_app.commands.options import HomeFolder, HtmlFile, Json, RecipeFile, load_settings, show_report


def transfer(
    encoders: Annotated[
        list[Path] | None,
        typer.Option("--encoder", exists=True, file_okay=False, help="A folder from `train encoder`. Repeatable."),
    ] = None,
    regions: Annotated[
        list[str] | None, typer.Option("--region", help="Only this country's places, such as CH. Repeatable.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Ask a fixed sample of this many aliases.")] = None,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score lexical baselines, the current release's encoder and its default mode on held-out aliases.

    Each --encoder is scored beside them, under its folder's name.
    """
    from placewise.progress import progress_bars
    from placewise_app.embedded import open_standardizer
    from placewise_indexer.inputs import MODEL
    from placewise_trainer.evaluation.transfer import measure_transfer
    from placewise_trainer.evaluation.transfer_report import report

    models = {folder.resolve().name: folder / MODEL for folder in encoders or ()}
    if len(models) < len(encoders or ()):
        raise typer.BadParameter("each --encoder needs a folder of a different name")
    if missing := [path for path in models.values() if not path.is_file()]:
        raise typer.BadParameter(f"there is no {missing[0]}: run `placewise train encoder {missing[0].parent}`")
    release = open_standardizer(load_settings(home=home)).snapshot
    with progress_bars() as progress:
        measured = measure_transfer(release, models, regions or (), limit, progress)
    show_report(report(measured), as_json, html)


def edits(
    limit: Annotated[int, typer.Option(min=1, help="Add a fixed sample of this many aliases.")] = 20_000,
    mode: Annotated[Literal["hybrid", "lexical", "dense"], typer.Option(help="How phrases are asked.")] = "hybrid",
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score alias edits by each path: acquisition, retention of canonical names, and locality. Nothing is stored."""
    from placewise.progress import progress_bars
    from placewise.standardize.query import Mode
    from placewise.standardize.standardizer import Standardizer
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.evaluation.edits import measure_edits

    release = Standardizer.open(open_standardizer(load_settings(home=home)).snapshot.folder)
    with progress_bars() as progress:
        report = measure_edits(release, limit, Mode[mode.upper()], progress)
    show_report(report, as_json, html)


def ablation(
    out: Annotated[Path, typer.Argument(file_okay=False, help="A folder for the rungs' runs. Run again to resume.")],
    recipe: RecipeFile = None,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Train an encoder for each rung from standard fine-tuning up to the recipe, and compare them."""
    from placewise.progress import progress_bars
    from placewise_app.commands.train import open_corpus
    from placewise_trainer.encoder.ladder import ladder
    from placewise_trainer.encoder.recipe import EncoderRecipe
    from placewise_trainer.evaluation.ablation import run_ladder
    from placewise_trainer.recipe import load_recipe

    settings = load_recipe(EncoderRecipe, recipe)
    with progress_bars() as progress:
        report = run_ladder(open_corpus(home, settings.regions), ladder(settings), out, progress)
    show_report(report, as_json, html)
