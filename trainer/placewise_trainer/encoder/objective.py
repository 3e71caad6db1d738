"""One training step: a batch cut into chunks of network inputs, and the gradients of its loss."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn

from placewise.inference import ModelInputs
from placewise_trainer.encoder.family import Family, by_length
from placewise_trainer.encoder.instances import Batch
from placewise_trainer.encoder.loss import cached_backward, matryoshka_loss, multiple_negatives_loss, plain_backward
from placewise_trainer.encoder.recipe import EncoderRecipe


class Chunked(NamedTuple):
    chunks: Sequence[ModelInputs]
    queries: NDArray[np.intp]  # [queries]: where each one's vector is, among those of the chunks in order
    documents: NDArray[np.intp]  # [documents, names]
    masked: NDArray[np.intp]
    log_priors: NDArray[np.float32]


def chunk_batch(batch: Batch, family: Family, size: int, processes: int = 1) -> Chunked:
    """A document that occurs twice is encoded once."""
    names = batch.names if family.per_name else np.zeros_like(batch.names[:, :1])
    distinct, numbers = np.unique(batch.places[:, None].astype(np.int64) << 32 | names, return_inverse=True)
    texts = family.texts(
        batch.texts, batch.scripts.tolist(), (distinct >> 32).astype(np.int32), distinct.astype(np.int32)
    )
    count, asked = len(texts.lengths), len(batch.texts)
    if size or processes > 1:
        groups = list(by_length(texts.lengths, max(1, min(size or count, count // processes))))
    else:  # most texts are short, so they run apart from the long ones and skip their padding
        groups = list(by_length(texts.lengths, count * 4 // 5))
    positions = np.argsort(np.concatenate(groups))
    documents = positions[asked + numbers.reshape(names.shape)]
    return Chunked([texts.take(group) for group in groups], positions[:asked], documents, *batch[-2:])


def encode(network: nn.Module, inputs: ModelInputs, bfloat16: bool, seed: int | None = None) -> Tensor:
    """The same seed gives the same dropout."""
    device = next(network.parameters()).device
    if seed is not None:
        torch.manual_seed(seed)
    with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
        vectors: Tensor = network(*(_tensor(array, device) for array in inputs.values()))
    return vectors


def backward(network: nn.Module, batch: Chunked, recipe: EncoderRecipe, step: int) -> Tensor:
    """Leave the whole batch's gradients on the network, in every process. Returns the loss."""
    device = next(network.parameters()).device
    queries, documents, masked, log_priors = (_tensor(array, device) for array in batch[1:])
    offsets = -recipe.prior * log_priors if recipe.prior else None

    def retrieval_loss(vectors: Tensor) -> Tensor:
        named = vectors.index_select(0, documents.flatten()).unflatten(0, documents.shape)
        return multiple_negatives_loss(vectors.index_select(0, queries), named, masked, recipe.temperature, offsets)

    seeds = np.random.SeedSequence([recipe.seed, step]).generate_state(len(batch.chunks)).tolist()
    chunks = [partial(encode, network, each, recipe.bfloat16, seeds[at]) for at, each in enumerate(batch.chunks)]
    method = cached_backward if recipe.cache_chunk or distributed.is_initialized() else plain_backward
    loss = method(chunks, partial(matryoshka_loss, retrieval_loss, prefixes=recipe.matryoshka))
    if distributed.is_initialized():
        for weight in network.parameters():
            if weight.grad is not None:
                distributed.all_reduce(weight.grad)
    return loss


def _tensor(array: NDArray[np.generic], device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)
