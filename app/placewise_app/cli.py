"""The `placewise` command."""

import gc
import os
import sys

import typer

from placewise.errors import PlacewiseError
from placewise_app.commands import alias, evaluate, index, judge, rerank, serve, standardize, train, transfer, triton

app = typer.Typer(
    help="The geographic part of search: location phrases to place ids, and local-search reranking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train_app = typer.Typer(help="Train models and generate aliases.", no_args_is_help=True)
eval_app = typer.Typer(help="Score against labelled files.", no_args_is_help=True)

app.command("serve")(serve.serve)
app.command("gateway")(serve.gateway)
app.command("indexer")(serve.indexer)
app.command("standardize")(standardize.standardize)
app.command("rerank")(rerank.rerank)
app.add_typer(alias.app, name="alias")
app.add_typer(index.app, name="index")
app.add_typer(triton.app, name="triton")
app.add_typer(train_app, name="train")
app.add_typer(eval_app, name="eval")
train_app.command("encoder")(train.encoder)
train_app.command("ranker")(train.ranker)
train_app.command("aliases")(train.aliases)
train_app.command("reranker")(rerank.train)
train_app.command("labels")(rerank.labels)
train_app.command("catalogue")(rerank.catalogue)
eval_app.command("standardize")(evaluate.standardize)
eval_app.command("compare")(evaluate.compare)
eval_app.command("graded")(judge.graded)
eval_app.command("sheet")(judge.sheet)
eval_app.command("agreement")(judge.agreement)
eval_app.command("preference")(judge.preference)
eval_app.command("transfer")(transfer.transfer)
eval_app.command("edits")(transfer.edits)
eval_app.command("ablation")(transfer.ablation)
eval_app.command("metros")(evaluate.metros)
eval_app.command("rerank")(rerank.evaluate)

_EXTRAS = {
    **dict.fromkeys(
        ["safetensors", "scipy", "sentence_transformers", "sklearn", "torch", "transformers", "xgboost"], "train"
    ),
    **dict.fromkeys(["opentelemetry", "pymilvus", "tritonclient"], "platform"),
}


def main() -> None:
    # Our numpy products are tiny; waking a pool of threads for them costs far more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="placewise")
    except (PlacewiseError, OSError) as error:
        sys.exit(f"error: {error}")
    except UnicodeError as error:
        sys.exit(f"error: the input is not UTF-8 ({error}); save it as UTF-8")
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        sys.exit(f"error: this command needs {error.name}: run `make setup-train`, or install the `{extra}` extra")
    finally:
        gc.freeze()  # spares the exit a last collection
