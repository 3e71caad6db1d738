"""Training an encoder of either family, on CUDA when there is one, with checkpoints; then its export to ONNX."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from rich.progress import Progress
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset

from placewise.encoder import DIMENSIONS
from placewise.errors import PlacewiseError
from placewise_trainer.encoder.checkpoint import RunFolder
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.family import Family, start_family
from placewise_trainer.encoder.instances import InstanceGenerator
from placewise_trainer.encoder.loss import leading
from placewise_trainer.encoder.objective import Chunked, backward, chunk_batch
from placewise_trainer.encoder.probes import probe_ranks
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.export import check_parity, export_onnx

WARM_UP = 0.03  # of the run
PARITY = 5e-3  # the most that a coordinate may move in export, which rounds the weights to fp16


def train_encoder(
    corpus: Corpus, recipe: EncoderRecipe, out: Path, progress: Progress, workers: int | None = None
) -> dict[str, object] | None:
    """Write `out`/model.onnx, resuming from `out`'s checkpoint if there is one. Returns the run's figures.

    Under torchrun every process trains, and the first alone writes files and returns figures.
    """
    folder = RunFolder(out, recipe, corpus.fingerprint())
    torch.manual_seed(recipe.seed)
    family = start_family(corpus, recipe)
    if DIMENSIONS not in recipe.matryoshka or max(recipe.matryoshka) > family.width:
        raise PlacewiseError(f"matryoshka must list {DIMENSIONS}, and nothing over the network's {family.width}")
    with _device() as device:
        family.network.to(device)
        figures = _fit(family, corpus, recipe, folder, progress, workers)
    if not _is_first():
        return None
    ranks = probe_ranks(family, corpus, recipe)
    parity = _export(family, corpus, folder)
    folder.write(folder.probes, orjson.dumps(ranks))
    recalls = {probe: round(own.count(1) / len(own), 4) for probe, own in ranks.items()}
    return {**figures, "device": device.type, "parity": parity, "recall_at_1": recalls}


class _Batches(Dataset[Chunked]):
    def __init__(self, corpus: Corpus, recipe: EncoderRecipe, family: Family) -> None:
        self._generator, self._family, self._size = InstanceGenerator(corpus, recipe), family, recipe.cache_chunk

    def __getitem__(self, step: int) -> Chunked:
        return chunk_batch(self._generator.batch(step), self._family, self._size, _processes())


def _fit(
    family: Family, corpus: Corpus, recipe: EncoderRecipe, folder: RunFolder, progress: Progress, workers: int | None
) -> dict[str, object]:
    network, batches = family.network.train(), _Batches(corpus, recipe, family)
    optimizer = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=0.01, fused=True)
    total = math.ceil(recipe.epochs * len(corpus.form_keys) / recipe.batch_size) if recipe.epochs else recipe.steps
    steps = range(folder.resume(network, optimizer), total)
    if _is_first():
        folder.claim()
    if workers is None:  # on the CPU, the network needs the cores
        workers = max(0, (os.cpu_count() or 1) // _processes() - 2) if torch.cuda.is_available() else 0
    context = "fork" if workers else None  # the corpus is shared, not copied
    loader = DataLoader(
        batches, None, sampler=steps, num_workers=workers, collate_fn=_whole, multiprocessing_context=context
    )
    task = progress.add_task("Training", total=total, completed=steps.start, visible=_is_first())
    started, losses = time.perf_counter(), []
    for step, batch in zip(steps, loader, strict=True):
        done = (step + 1) / total
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(done / WARM_UP, 1.01 - done)
        optimizer.zero_grad()
        losses.append(backward(network, batch, recipe, step))
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        progress.advance(task)
        if (step + 1) % recipe.checkpoint_steps == 0 or step + 1 == total:
            if not math.isfinite(loss := float(torch.stack(losses).mean())):
                raise PlacewiseError(f"training diverged by step {step + 1}: lower the recipe's learning_rate")
            losses.clear()
            if _is_first():
                folder.save(network, optimizer, step + 1)
                progress.console.print(
                    f"step {step + 1} of {total}: loss {loss:.3f}, {time.perf_counter() - started:.0f} s"
                )
    rate = len(steps) * recipe.batch_size / (time.perf_counter() - started)
    return {"steps": total, "resumed_from": steps.start, "instances_per_s": round(rate)}


def _whole(batch: Any) -> Any:
    """Small arrays cross a pipe faster than they would as tensors in shared memory."""
    return batch


class _Served(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor:
        return leading(self.network(*inputs), DIMENSIONS)


def _export(family: Family, corpus: Corpus, folder: RunFolder) -> float:
    """Traced on one shape and checked on others. A file that fails the check is not published."""
    named = np.flatnonzero(corpus.name_counts("none")).astype(np.int32)
    places = named[:: max(1, len(named) // 32)]
    texts = family.texts(["paris", "san jose, ca"], [0, 0], places, corpus.names[corpus.name_starts[places]])

    def inputs(rows: range) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array) for name, array in texts.take(np.array(rows)).items()}

    served, draft = _Served(family.network).cpu(), folder.model.with_suffix(".partial")
    axes = {name: {0: "batch", 1: "length"} if name in texts.padded else {0: "batch"} for name in texts.inputs}
    export_onnx(served, inputs(range(2)), ["vector"], {**axes, "vector": {0: "batch"}}, draft, family.card.metadata())
    parity = max(check_parity(served, inputs(rows), draft, PARITY) for rows in (range(1), range(len(texts.lengths))))
    folder.commit(folder.model)
    return parity


@contextmanager
def _device() -> Iterator[torch.device]:
    """This process's device. Joins the other processes that torchrun or Accelerate started, if any."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
        torch.backends.cuda.matmul.allow_tf32 = True
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and no two batches share one
    if _processes() > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


def _processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def _is_first() -> bool:
    return int(os.environ.get("RANK", 0)) == 0
