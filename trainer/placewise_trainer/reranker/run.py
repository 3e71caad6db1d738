"""A whole training run: lists and a recipe in, a checked model folder out."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch
import transformers

from placewise.errors import PlacewiseError
from placewise_trainer.reranker.backbone import from_backbone
from placewise_trainer.reranker.batches import Batches, ListSource, in_epochs
from placewise_trainer.reranker.judged import JudgedList
from placewise_trainer.reranker.recipe import RerankerRecipe
from placewise_trainer.reranker.store import check_unused, restore, save
from placewise_trainer.reranker.synthetic.catalogue import Catalogue
from placewise_trainer.reranker.synthetic.lists import SyntheticLists
from placewise_trainer.reranker.train import train

CALIBRATION_LISTS = 32


def train_reranker(
    lists: Sequence[JudgedList] | Catalogue,
    recipe: RerankerRecipe,
    start: Path | None,
    out: Path,
    device: str | None,
    report: Callable[[str], None],
) -> None:
    """`start` is a model folder to continue from; without one the run starts from the recipe's backbone."""
    check_unused(out)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device not in ("cpu", "cuda"):
        raise PlacewiseError(f"the device must be cpu or cuda, not {device!r}")
    if device == "cuda" and not torch.cuda.is_available():
        raise PlacewiseError("torch sees no CUDA device: train with --device cpu")
    transformers.logging.set_verbosity_error()  # it would list each dropped layer's weights as unexpected
    network, tokenizer, recipe = restore(start, recipe) if start else (*from_backbone(recipe), recipe)
    source: ListSource
    if isinstance(lists, Catalogue):
        source, steps, origin = SyntheticLists(lists, recipe.seed), recipe.synthetic_steps, "synthetic"
    else:
        # A list of one candidate holds no comparison.
        source, steps = in_epochs([judged for judged in lists if len(judged.candidates) > 1], recipe)
        origin = "judged"
    started = time.monotonic()
    steps = train(network, Batches(source, steps, tokenizer, recipe), device, report)
    run = {"lists": origin, "steps": steps, "seconds": round(time.monotonic() - started), "device": device}
    sample = Batches(source, 1, tokenizer, replace(recipe, batch_lists=CALIBRATION_LISTS))[0]
    difference = save(network, tokenizer, recipe, sample, run, out)
    report(f"wrote {out}; its ONNX graphs match the trained network to {difference:.1g}")
