"""`placewise eval graded`, `sheet`, `agreement` and `preference`: scoring by a judge's or people's grades."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from placewise_app.commands.evaluate import MODES, SYSTEM_HELP, open_system
from placewise_app.commands.options import HomeFolder, HtmlFile, Json, load_settings, show_report

if TYPE_CHECKING:
    from placewise_trainer.evaluation.judge import Judge

Url = Annotated[str, typer.Option(help="An OpenAI-compatible API; its key is read from PLACEWISE_LLM_KEY.")]
JudgeName = Annotated[str, typer.Option("--judge", help="The model that judges.")]
CacheFile = Annotated[
    Path | None,
    typer.Option(dir_okay=False, help="The verdict cache.", show_default="verdicts.jsonl in the home folder"),
]
Concurrency = Annotated[int, typer.Option(min=1, max=256, help="Questions in progress at once.")]
PhraseFile = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="A .txt file of phrases, or JSON Lines: query, slice.")
]
RatingFiles = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Filled sheets, as CSV.")]


@contextmanager
def open_judge(url: str, name: str, cache: Path | None, concurrency: int, home: Path | None) -> Iterator["Judge"]:
    from placewise.progress import progress_bars
    from placewise_trainer.chat import ChatModel
    from placewise_trainer.evaluation.judge import Judge

    settings = load_settings(home=home)
    model = ChatModel(name, url, settings.llm_key, settings.judge_temperature)
    with progress_bars() as progress:
        yield Judge(model, cache or settings.home / "verdicts.jsonl", concurrency, progress)


def graded(
    file: PhraseFile,
    url: Url,
    name: JudgeName,
    systems: Annotated[
        list[str] | None, typer.Option("--system", help=f"{SYSTEM_HELP} Repeatable.", show_default="the three modes")
    ] = None,
    cache: CacheFile = None,
    concurrency: Concurrency = 4,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Compare systems on unlabelled phrases: a language model grades their pooled places from 0 to 4."""
    from placewise_trainer.evaluation.graded import POOL_DEPTH, judge_pools, read_phrases, report

    phrases = read_phrases(file)
    opened = {each: open_system(each, home, POOL_DEPTH) for each in systems or MODES}
    with open_judge(url, name, cache, concurrency, home) as judge:
        pools = judge_pools(phrases, opened, judge)
    show_report(report(pools, name, len(phrases) - len(pools)), as_json, html)
    raise typer.Exit(len(pools) < len(phrases))


def sheet(
    file: PhraseFile,
    out: Annotated[Path, typer.Argument(dir_okay=False, help="The CSV file to write. It must not exist.")],
    systems: Annotated[
        list[str] | None, typer.Option("--system", help=f"{SYSTEM_HELP} Repeatable.", show_default="current")
    ] = None,
    home: HomeFolder = None,
) -> None:
    """Write a blinded sheet of first places for people to grade, and print the rubric."""
    from placewise_trainer.evaluation.graded import read_phrases
    from placewise_trainer.evaluation.judge import RUBRIC
    from placewise_trainer.evaluation.ratings import write_sheet

    phrases = [each.query for each in read_phrases(file)]
    count = write_sheet(phrases, [open_system(each, home) for each in systems or ["current"]], out)
    print(f"Wrote {count} rows to {out}. Give each rater a copy, and this rubric:\n{RUBRIC}")


def agreement(
    files: RatingFiles,
    url: Url,
    name: JudgeName,
    cache: CacheFile = None,
    concurrency: Concurrency = 4,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Measure how far the judge agrees with people's ratings."""
    from placewise_app.embedded import open_standardizer
    from placewise_trainer.evaluation.ratings import read_ratings
    from placewise_trainer.evaluation.study import agreement_report

    ratings, places = read_ratings(files), open_standardizer(load_settings(home=home)).places
    with open_judge(url, name, cache, concurrency, home) as judge:
        report = agreement_report(ratings, places.get, judge)
    show_report(report, as_json, html)
    raise typer.Exit(bool(report.data["left_out"]))


def preference(
    files: RatingFiles,
    systems: Annotated[list[str], typer.Option("--system", help=f"{SYSTEM_HELP} Give two.")],
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Test which of two systems people's ratings favour."""
    from placewise_trainer.evaluation.ratings import read_ratings
    from placewise_trainer.evaluation.study import preference_report

    if len(set(systems)) != 2:
        raise typer.BadParameter("give --system twice, for two different systems")
    ratings = read_ratings(files)
    show_report(preference_report(ratings, {each: open_system(each, home) for each in systems}), as_json, html)
