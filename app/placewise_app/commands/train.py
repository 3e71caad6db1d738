"""`placewise train encoder`, `ranker` and `aliases`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from placewise_app.commands.options import HomeFolder, RecipeFile, load_settings, print_json

if TYPE_CHECKING:
    from placewise_trainer.encoder.corpus import Corpus


def encoder(
    out: Annotated[Path, typer.Argument(file_okay=False, help="The run's folder. Run again to resume.")],
    recipe: RecipeFile = None,
    fit_ranker: Annotated[
        bool, typer.Option("--ranker/--no-ranker", help="Then fit the ranker and calibration, which serving needs.")
    ] = True,
    ranker_recipe: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A TOML file of the ranker's settings.")
    ] = None,
    home: HomeFolder = None,
) -> None:
    """Train an encoder on the current release's places, on CUDA if there is one, and fit a ranker to it."""
    from placewise.progress import progress_bars
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.encoder.recipe import EncoderRecipe
    from placewise_trainer.encoder.train import train_encoder
    from placewise_trainer.ranker.train import RankerRecipe, train_ranker
    from placewise_trainer.recipe import load_recipe

    settings, ranker_settings = load_recipe(EncoderRecipe, recipe), load_recipe(RankerRecipe, ranker_recipe)
    with progress_bars() as progress:
        figures = train_encoder(open_corpus(home, settings.regions), settings, out, progress)
        if figures and fit_ranker:
            tables = open_standardizer(load_settings(home=home)).places.arrays
            figures["ranker"] = train_ranker(tables, out, ranker_settings, progress)
    if figures:
        print_json(figures)


def open_corpus(home: Path | None, regions: Sequence[str]) -> "Corpus":
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.encoder.corpus import Corpus, compile_corpus
    from placewise_trainer.holdout import Holdout

    return Corpus(compile_corpus(Holdout(open_standardizer(load_settings(home=home)).places.arrays, regions)))


def ranker(
    models: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder from `train encoder`.")],
    recipe: RecipeFile = None,
    home: HomeFolder = None,
) -> None:
    """Fit the ranker and its calibration to an encoder, on phrases generated from the current release's places."""
    from placewise.progress import progress_bars
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.ranker.train import RankerRecipe, train_ranker
    from placewise_trainer.recipe import load_recipe

    settings = load_recipe(RankerRecipe, recipe)
    tables = open_standardizer(load_settings(home=home)).places.arrays
    with progress_bars() as progress:
        figures = train_ranker(tables, models, settings, progress)
    print_json(figures)


def aliases(
    out: Annotated[Path, typer.Argument(dir_okay=False, help="The alias file to write. Run again to resume.")],
    url: Annotated[str, typer.Option(help="An OpenAI-compatible API, such as http://127.0.0.1:8080/v1.")],
    proposer: Annotated[str, typer.Option(help="The model that proposes aliases.")],
    verifier: Annotated[str, typer.Option(help="The model that verifies them; best, a different one.")],
    verifier_url: Annotated[str | None, typer.Option(help="The verifier's API, if it is another.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Work on this many of the most prominent places.")] = 2000,
    place_ids: Annotated[list[str] | None, typer.Option("--place", help="Work on this id only. Repeatable.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Places in progress at once.")] = 4,
    home: HomeFolder = None,
) -> None:
    """Generate and verify aliases with language models.

    API keys are read from PLACEWISE_LLM_KEY and, for --verifier-url, PLACEWISE_VERIFIER_KEY.
    """
    from placewise.progress import progress_bars
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.aliases.pipeline import generate_aliases, most_prominent, reserved_names
    from placewise_trainer.chat import ChatModel

    settings = load_settings(home=home)
    places = open_standardizer(settings).places
    rows = [places.row_of(place_id) for place_id in place_ids] if place_ids else most_prominent(places, top)
    # A key goes only to the API that it was given for.
    checker = (verifier_url, settings.verifier_key) if verifier_url else (url, settings.llm_key)
    models = ChatModel(proposer, url, settings.llm_key), ChatModel(verifier, *checker)
    chosen = [places.place(row) for row in rows]
    with progress_bars() as progress:
        counts = generate_aliases(chosen, reserved_names(places), *models, out, concurrency, progress)
    print_json(counts)
    if counts["failed"]:
        raise typer.Exit(1)
