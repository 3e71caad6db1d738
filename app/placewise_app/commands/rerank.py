"""`placewise rerank`, `train reranker`, `train catalogue`, `train labels` and `eval rerank`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError
from placewise_app.commands.judge import CacheFile, Concurrency, JudgeName, Url, open_judge
from placewise_app.commands.options import (
    HomeFolder,
    HtmlFile,
    Json,
    RecipeFile,
    Server,
    load_settings,
    message_dict,
    open_client,
    open_input,
    print_json,
)

if TYPE_CHECKING:
    from placewise.rerank.distances import OriginResolver
    from placewise.rerank.request import Origin, ResolvedOrigin
    from placewise.v1.rerank_service_pb2 import RerankRequest, RerankResponse
    from placewise_trainer.reranker.judged import JudgedList

ModelFolder = Annotated[
    Path | None,
    typer.Option(
        exists=True, file_okay=False, help="A folder from `train reranker`.", show_default="the shipped model"
    ),
]
CatalogueFile = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A file from `train catalogue`.")]
LTR_LISTS = 2000


def rerank(
    input_file: Annotated[Path, typer.Option("--input", help="A RerankRequest a line, as JSON; - is standard input.")],
    as_json: Json = False,
    top_n: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="Set top_n on every request.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show descriptors, stage scores and wins.")] = False,
    model: ModelFolder = None,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Order lists of local-search candidates. A bad line gets an error and the rest are answered."""
    from placewise.serving.statuses import item_error
    from placewise.v1.rerank_service_pb2 import RerankResponse
    from placewise.wire.rerank import parse_object, parse_request
    from placewise_app.rerank_rendering import print_ranking

    if model and server:
        raise typer.BadParameter("a server uses its own model: give --model or --server, not both")
    failed = False
    with ExitStack() as stack:
        lines = stack.enter_context(open_input(input_file))
        answer = _answerer(server, model, home, stack)
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                request = parse_request(parse_object(line))
                request.explain |= explain
                request.top_n = request.top_n if top_n is None else top_n
                response = answer(request)
            except (InvalidArgumentError, NotFoundError) as error:
                print(f"error: line {number}: {error}", file=sys.stderr)
                failed, response = True, RerankResponse(error=item_error(error))
            if as_json:
                print_json(message_dict(response))
            elif not response.HasField("error"):
                print_ranking(request, response)
    raise typer.Exit(failed)


def train(
    out: Annotated[Path, typer.Argument(file_okay=False, help="The model folder to write.")],
    lists: Annotated[Path | None, typer.Option(help="Your judged or ranked lists, as JSON Lines.")] = None,
    synthetic: CatalogueFile = None,
    model: ModelFolder = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from the recipe's backbone.")] = False,
    recipe: RecipeFile = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda.", show_default="cuda if there is one")] = None,
    home: HomeFolder = None,
) -> None:
    """Train a reranker on your lists or synthetic ones, continuing from --model or starting --from-scratch."""
    if bool(lists) == bool(synthetic):
        raise typer.BadParameter("give either --lists or --synthetic")
    if model and from_scratch:
        raise typer.BadParameter("give --model or --from-scratch, not both")

    from placewise.inference import shipped_model
    from placewise.rerank.reranker import SHIPPED_MODEL
    from placewise_trainer.recipe import load_recipe
    from placewise_trainer.reranker.recipe import RerankerRecipe
    from placewise_trainer.reranker.synthetic.catalogue import Catalogue

    settings = load_recipe(RerankerRecipe, recipe)
    material = Catalogue.load(synthetic) if synthetic else _read_lists(lists or Path(), home)

    from placewise_trainer.reranker.run import train_reranker  # torch loads only once the input is known to be good

    start = None if from_scratch else model or shipped_model(SHIPPED_MODEL)
    train_reranker(material, settings, start, out, device, partial(print, file=sys.stderr))


def catalogue(
    out: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write, such as catalogue.npz.")],
    node_modules: Annotated[Path, typer.Option(help="Where npm installed the two packages.")] = Path("node_modules"),
) -> None:
    """Gather what synthetic rerank lists are drawn from.

    First run `npm install @openstreetmap/id-tagging-schema name-suggestion-index`.
    """
    from placewise_trainer.reranker.synthetic.prepare import prepare_catalogue

    out.parent.mkdir(parents=True, exist_ok=True)
    prepare_catalogue(node_modules).save(out)


def labels(
    file: Annotated[Path, typer.Argument(help="A RerankRequest a line, as JSON; - is standard input.")],
    url: Url,
    name: JudgeName,
    cache: CacheFile = None,
    concurrency: Concurrency = 4,
    home: HomeFolder = None,
) -> None:
    """Print rerank lists with a language model's grade, from 0 to 3, on every candidate."""
    from placewise_trainer.evaluation.list_judge import label_lists

    with open_input(file) as lines, open_judge(url, name, cache, concurrency, home) as judge:
        lists = label_lists(lines, _resolver(home), judge)
    for labelled in filter(None, lists):
        print_json(labelled)
    if missing := lists.count(None):
        raise PlacewiseError(f"{missing} of {len(lists)} lists lack a verdict and are left out; run again for those")


def evaluate(
    file: Annotated[Path, typer.Argument(help="Judged or ranked lists, as JSON Lines.")],
    model: ModelFolder = None,
    against: Annotated[
        list[Path] | None, typer.Option(exists=True, file_okay=False, help="Another model folder. Repeatable.")
    ] = None,
    baselines: Annotated[bool, typer.Option(help="Score BM25, XGBoost and a zero-shot cross-encoder.")] = True,
    ablations: Annotated[bool, typer.Option("--ablations", help="Vary the pairwise stage and quantization.")] = False,
    cross_encoder: Annotated[str | None, typer.Option(help="The zero-shot baseline's name or folder.")] = None,
    synthetic: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Train XGBoost on this catalogue's lists, not across folds."),
    ] = None,
    listwise: Annotated[str | None, typer.Option(help="Score this language model as a listwise reranker too.")] = None,
    url: Annotated[str | None, typer.Option(help="The OpenAI-compatible API that serves --listwise.")] = None,
    cache: CacheFile = None,
    concurrency: Concurrency = 4,
    as_json: Json = False,
    html: HtmlFile = None,
    home: HomeFolder = None,
) -> None:
    """Score Rerank on judged lists, with paired bootstrap intervals."""
    from placewise.rerank.reranker import Reranker
    from placewise_app.rerank_rendering import measurement_dict
    from placewise_trainer.evaluation import rerank as evaluation
    from placewise_trainer.evaluation.list_judge import listwise_orders
    from placewise_trainer.evaluation.list_report import list_report
    from placewise_trainer.reranker.synthetic.catalogue import Catalogue
    from placewise_trainer.reranker.synthetic.lists import SyntheticLists

    if bool(listwise) != bool(url):
        raise typer.BadParameter("--listwise and --url go together")
    lists = _read_lists(file, home)
    systems = [("placewise", evaluation.reranked(Reranker.open(model or load_settings().rerank_model), lists))]
    systems += [(str(folder), evaluation.reranked(Reranker.open(folder), lists)) for folder in against or ()]
    if ablations:
        systems += evaluation.ablations(model or load_settings().rerank_model, lists)
    if baselines:
        training = list(map(SyntheticLists(Catalogue.load(synthetic), 0), range(LTR_LISTS))) if synthetic else None
        systems += evaluation.baselines(lists, training, cross_encoder)
    if listwise and url:
        with open_judge(url, listwise, cache, concurrency, home) as judge:
            systems.append((f"listwise {listwise}", listwise_orders(lists, judge)))
    measurements = evaluation.compare(lists, systems)
    report = list_report(lists, systems[0][1], measurements)
    if as_json:
        for measurement in measurements:
            print_json(measurement_dict(measurement))
    else:
        report.print()
    if html:
        report.write_html(html)


def _answerer(
    server: str | None, model: Path | None, home: Path | None, stack: ExitStack
) -> Callable[["RerankRequest"], "RerankResponse"]:
    if server:
        return stack.enter_context(open_client(server)).rerank

    from placewise.inference.choice import choose_reranker
    from placewise_gateway.rerank_service import RerankService

    return RerankService(choose_reranker(load_settings(rerank_model=model), _resolver(home))).Rerank


def _resolver(home: Path | None) -> "OriginResolver":
    """Opens the gazetteer, and on a first run builds it, only if an origin names a place."""

    @cache
    def opened() -> "OriginResolver":
        from placewise_app.embedded import open_standardizer
        from placewise_gateway.rerank_service import locate_origin

        return partial(locate_origin, open_standardizer(load_settings(home=home)))

    def resolve(origin: "Origin") -> "ResolvedOrigin":
        return opened()(origin)

    return resolve


def _read_lists(path: Path, home: Path | None) -> list["JudgedList"]:
    from placewise_trainer.reranker.reading import read_lists

    with open_input(path) as lines:
        try:
            return read_lists(lines, _resolver(home))
        except PlacewiseError as error:
            raise PlacewiseError(f"{path}: {error}") from error
