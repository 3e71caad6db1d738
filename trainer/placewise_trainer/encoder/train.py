"""Training the encoder, on CUDA when there is one, with checkpoints; then its export to ONNX."""

import os
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson
import torch
from rich.console import Console
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from placewise.encoder import encode_keys, phrase_prompts
from placewise.errors import PlacewiseError
from placewise.release.place_table import NONE
from placewise_trainer.encoder.compact import CompactEncoder
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.instances import Batch, InstanceGenerator
from placewise_trainer.encoder.loss import multiple_negatives_loss
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.export import check_parity, export_onnx

HELD_OUT_CASES = 4000


class _Batches(Dataset[Batch]):
    def __init__(self, generator: InstanceGenerator) -> None:
        self._generator = generator

    def __getitem__(self, step: int) -> Batch:
        return self._generator.batch(step)


class _Documents:
    """The corpus on the training device."""

    def __init__(self, corpus: Corpus, device: torch.device) -> None:
        self.texts = torch.from_numpy(encode_keys(corpus.keys)).to(device)
        self.prompts = torch.from_numpy(corpus.prompts).to(device)
        self.containers = torch.from_numpy(corpus.containers).to(device)


def train_encoder(corpus: Corpus, recipe: EncoderRecipe, out: Path, workers: int | None = None) -> dict[str, float]:
    """Write `out`/model.onnx, resuming from `out`'s checkpoint if there is one. Returns the run's figures."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    model = CompactEncoder(recipe.width, recipe.document_fields).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), recipe.learning_rate, weight_decay=0.01, fused=True)
    documents = _Documents(corpus, device)
    first = _resume(model, optimizer, recipe, out)
    workers = max(0, (os.cpu_count() or 1) - 2) if workers is None else workers
    steps = range(first, recipe.steps)
    loader = DataLoader(
        _Batches(InstanceGenerator(corpus, recipe)), batch_size=None, sampler=steps, num_workers=workers
    )
    console, started = Console(stderr=True), time.perf_counter()
    for step, batch in track(zip(steps, loader, strict=True), "Training", total=len(steps), console=console):
        progress = (step + 1) / recipe.steps
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(progress / 0.03, 1.01 - progress)
        loss = _loss(model, Batch(*(part.to(device) for part in batch)), documents, recipe)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if (step + 1) % recipe.checkpoint_steps == 0 or step + 1 == recipe.steps:
            _save(model, optimizer, step + 1, out)
            console.print(f"step {step + 1}: loss {loss.item():.3f}, {time.perf_counter() - started:.0f} s")
    figures = {"instances_per_s": round(len(steps) * recipe.batch_size / (time.perf_counter() - started))}
    return figures | _held_out_recall(model, corpus, documents) | {"parity": _export(model.cpu(), corpus, out)}


def valid_answers(batch: Batch, containers: Tensor) -> Tensor:
    """[queries, documents]: true for a document, other than the query's own, that the query could fairly mean."""
    sources, qualifiers, places, names, owners = map(torch.as_tensor, batch[2:])
    count = len(sources)
    same_name = (sources[:, None, None] == names[None]).any(2)
    inside = (qualifiers[:, None] == NONE) | (qualifiers[:, None, None] == containers[places][None]).any(2)
    drawn_for_it = torch.arange(count, device=owners.device)[:, None] == owners[None]
    return ((same_name & inside) | (places[:count, None] == places[None])) & ~drawn_for_it


def _loss(model: CompactEncoder, batch: Batch, documents: _Documents, recipe: EncoderRecipe) -> Tensor:
    names = torch.as_tensor(batch.names)
    prompts = documents.prompts[batch.places].repeat_interleave(names.shape[1], 0)
    queries = _encode(model, torch.as_tensor(batch.texts), torch.as_tensor(batch.prompts))
    vectors = _encode(model, documents.texts[names.flatten()], prompts).unflatten(0, names.shape)
    return multiple_negatives_loss(queries, vectors, valid_answers(batch, documents.containers), recipe.temperature)


def _encode(model: CompactEncoder, texts: Tensor, prompts: Tensor) -> Tensor:
    """Most names are short, so they run apart from the long ones and skip their padding."""
    order = (texts > 0).sum(1).argsort()
    short, long = order.tensor_split([len(order) * 4 // 5])
    length = int((texts[short] > 0).sum(1).max()) if len(short) else 1
    with torch.autocast(texts.device.type, torch.bfloat16):
        vectors = torch.cat([model(texts[short, :length], prompts[short]), model(texts[long], prompts[long])])
    return vectors[order.argsort()]


@torch.no_grad()
def _held_out_recall(model: CompactEncoder, corpus: Corpus, documents: _Documents) -> dict[str, float]:
    """How often an alias that training never saw finds its own place, by cosine alone."""
    if not (cases := corpus.held_out[:: max(1, len(corpus.held_out) // HELD_OUT_CASES)]):
        return {}
    device = documents.texts.device
    owners, keys = torch.tensor(
        [(row, key) for row, names in enumerate(corpus.names) for key in names], device=device
    ).T
    chunks = zip(keys.split(8192), owners.split(8192), strict=True)
    vectors = torch.cat([_encode(model, documents.texts[key], documents.prompts[row]) for key, row in chunks])
    prompts = torch.from_numpy(phrase_prompts([script for _, _, script in cases])).to(device)
    queries = _encode(model, documents.texts[[key for _, key, _ in cases]], prompts)
    nearest = torch.cat([owners[(part @ vectors.T).topk(min(200, len(keys))).indices] for part in queries.split(256)])
    found = [list(dict.fromkeys(rows)) for rows in nearest.tolist()]
    return {
        f"recall_at_{k}": float(
            np.mean([case[0] in rows[:k] for case, rows in zip(cases, found, strict=True)]).round(4)
        )
        for k in (1, 5, 20)
    }


def _export(model: CompactEncoder, corpus: Corpus, out: Path) -> float:
    def inputs(count: int) -> dict[str, Tensor]:
        texts = encode_keys([corpus.keys[forms[0].key] if forms else "" for forms in corpus.forms[:count]])
        return {"text": torch.from_numpy(texts), "prompt": torch.from_numpy(corpus.prompts[:count])}

    axes = {"text": {0: "batch", 1: "length"}, "prompt": {0: "batch"}, "vector": {0: "batch"}}
    export_onnx(model, inputs(2), ["vector"], axes, out / "model.onnx")
    return check_parity(model, inputs(500), out / "model.onnx", tolerance=5e-3)


def _save(model: CompactEncoder, optimizer: torch.optim.Optimizer, step: int, out: Path) -> None:
    state = optimizer.state_dict()["state"]
    tensors = {f"optimizer/{at}/{name}": value for at, values in state.items() for name, value in values.items()}
    save_file({**model.state_dict(), **tensors, "step": torch.tensor(step)}, out / "checkpoint.partial")
    (out / "checkpoint.partial").replace(out / "checkpoint.safetensors")


def _resume(model: CompactEncoder, optimizer: torch.optim.Optimizer, recipe: EncoderRecipe, out: Path) -> int:
    """The step to start from."""
    out.mkdir(parents=True, exist_ok=True)
    checkpoint, recorded = out / "checkpoint.safetensors", out / "recipe.json"
    if not checkpoint.exists():
        recorded.write_bytes(orjson.dumps(asdict(recipe), option=orjson.OPT_INDENT_2))
        return 0
    if orjson.loads(recorded.read_bytes()) != asdict(recipe):
        raise PlacewiseError(f"{out} holds a run with another recipe (see {recorded}); choose another folder")
    tensors = load_file(checkpoint)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    state: dict[int, dict[str, Tensor]] = {}
    for key, value in tensors.items():
        if key.startswith("optimizer/"):
            _, at, name = key.split("/")
            state.setdefault(int(at), {})[name] = value
    optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
    return int(tensors["step"])
