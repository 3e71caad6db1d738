"""Writing a trained network as a model folder, and reading one back to train it further."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from placewise.errors import PlacewiseError
from placewise.rerank.folder import ENCODER, JOINT_PAIR, LATENT_PAIR, POINTWISE, TOKENIZER, TRAINING, Manifest
from placewise.rerank.tokens import ListTokenizer
from placewise_trainer.export import check_parity, export_onnx
from placewise_trainer.reranker.batches import Batch
from placewise_trainer.reranker.calibration import activation_ranges
from placewise_trainer.reranker.network import H2CE
from placewise_trainer.reranker.recipe import RerankerRecipe

PARITY_TOLERANCE = 0.05  # weights are rounded to fp16 on the way out
NETWORK_FIELDS = ("backbone", "layers", "scalars", "fusion", "query_tokens", "candidate_tokens")


class Graph(NamedTuple):
    module: nn.Module
    inputs: dict[str, Tensor]
    outputs: tuple[str, ...]


def check_unused(folder: Path) -> None:
    """Called before training too, so that a bad path does not cost a run."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PlacewiseError(f"{folder} already exists and is not an empty folder: choose another")
    folder.parent.mkdir(parents=True, exist_ok=True)


def save(
    network: H2CE, tokenizer: ListTokenizer, recipe: RerankerRecipe, sample: Batch, run: Mapping[str, Any], folder: Path
) -> float:
    """The folder appears whole or not at all. Returns the largest difference between its graphs and the network."""
    check_unused(folder)
    backbone = network.eval().encoder.backbone
    backbone.set_attn_implementation("eager")  # exports to the fewest operators
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "model"
        traced, checked = _graphs(network, sample, 0, 2), _graphs(network, sample, -1, 5)
        difference, weights = 0.0, {}
        for name, (module, inputs, outputs) in traced.items():
            axes = {key: {0: "rows"} for key in (*inputs, *outputs)}
            axes |= {key: {0: "rows", 1: "tokens"} for key in inputs if name == ENCODER}
            export_onnx(module, inputs, outputs, axes, draft / name)
            _drop_descriptions(draft / name)
            difference = max(difference, check_parity(module, checked[name].inputs, draft / name, PARITY_TOLERANCE))
            weights[name] = _locate_weights(module, draft / name)
        tokenizer.tokenizer.save(str(draft / TOKENIZER), pretty=False)
        Manifest(tokenizer.layout, activation_ranges(draft / ENCODER, sample.groups)).write(draft)
        config = {key: value for key, value in backbone.config.to_dict().items() if key != "_name_or_path"}
        training = {"recipe": asdict(recipe), "run": run, "backbone": config, "weights": weights}
        (draft / TRAINING).write_text(json.dumps(training) + "\n", encoding="utf-8")
        draft.replace(folder)
    return difference


def restore(folder: Path, recipe: RerankerRecipe) -> tuple[H2CE, ListTokenizer, RerankerRecipe]:
    """The ONNX files are the only copy of the weights. The recipe comes back with the folder's network settings."""
    manifest = Manifest.read(folder)
    training = json.loads((folder / TRAINING).read_bytes())
    recipe = replace(recipe, **{field: training["recipe"][field] for field in NETWORK_FIELDS})
    network = H2CE(AutoModel.from_config(AutoConfig.for_model(**training["backbone"])), recipe)
    for name, module in _modules(network).items():
        stored = _initializers(folder / name)
        located = training["weights"][name].items()
        weights = {key: torch.tensor(stored[source].T if flip else stored[source]) for key, (source, flip) in located}
        module.load_state_dict(weights, strict=False)  # a backbone's unused pooler is not exported
    return network, ListTokenizer(Tokenizer.from_file(str(folder / TOKENIZER)), manifest.layout), recipe


def _modules(network: H2CE) -> dict[str, nn.Module]:
    return {
        ENCODER: network.encoder,
        POINTWISE: network.pointwise,
        LATENT_PAIR: network.latent_pair,
        JOINT_PAIR: network.joint_pair,
    }


@torch.no_grad()
def _graphs(network: H2CE, sample: Batch, group: int, count: int) -> dict[str, Graph]:
    """Each graph with `count` rows of real input."""
    tokens = {key: tensor[torch.arange(count) % len(tensor)] for key, tensor in sample.groups[group].items()}
    features = sample.features[0, torch.arange(count) % sample.features.shape[1]]
    representation = network.encoder(**tokens)
    logits, latents = network.pointwise(representation, features)
    pairs = torch.stack([torch.arange(count), torch.arange(count).roll(1)], dim=1)
    paired = {"features": features[pairs], "margin": logits - logits.roll(1)}
    inputs = {
        ENCODER: (tokens, ("representation",)),
        POINTWISE: ({"representation": representation, "features": features}, ("logit", "latent")),
        LATENT_PAIR: ({"representation": latents[pairs], **paired}, ("logit",)),
        JOINT_PAIR: ({"representation": representation, **paired}, ("logit",)),
    }
    return {name: Graph(module, *inputs[name]) for name, module in _modules(network).items()}


def _drop_descriptions(path: Path) -> None:
    """The exporter describes nodes by stack traces, which hold the training machine's paths."""
    model = onnx.load(path)
    onnx.helper.strip_doc_string(model)
    onnx.save(model, path)


def _initializers(path: Path) -> dict[str, Any]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def _locate_weights(module: nn.Module, path: Path) -> dict[str, tuple[str, bool]]:
    """Where each parameter is in the file, and whether transposed. The exporter renames them, so values are matched."""
    stored = _initializers(path)
    located = {}
    for key, parameter in module.state_dict().items():
        for flip in (True, False):
            values = parameter.numpy().T if flip else parameter.numpy()
            for source, array in stored.items():
                if array.shape == values.shape and np.array_equal(array, values.astype(array.dtype)):
                    located[key] = source, flip
    return located
