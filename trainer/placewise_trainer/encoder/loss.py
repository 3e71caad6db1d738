"""The cached multiple-negatives loss (equation 9), with the Matryoshka objective."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, distributed
from torch.nn import functional


def leading(vectors: Tensor, dimensions: int) -> Tensor:
    """P_d of equation 8: truncate, then normalize."""
    return functional.normalize(vectors[..., :dimensions].float(), dim=-1)


def multiple_negatives_loss(
    queries: Tensor, documents: Tensor, masked: Tensor, temperature: float, offsets: Tensor | None = None
) -> Tensor:
    """Equation 9. Document i is query i's positive, and a document scores as its best name.

    queries: [queries, dimensions]. documents: [documents, names, dimensions].
    masked: [2, pairs] of a query and a document that is another right answer, and so is no negative.
    offsets: [documents], added to their logits.
    """
    scores = (queries / temperature) @ documents.transpose(0, 1).flatten(0, 1).T
    logits = scores.unflatten(1, (documents.shape[1], -1)).max(1).values  # [queries, documents]
    logits = logits if offsets is None else logits + offsets
    logits = logits.index_put((masked[0], masked[1]), logits.new_full((), -torch.inf))
    return functional.cross_entropy(logits, torch.arange(len(queries), device=logits.device))


def matryoshka_loss(loss: Callable[[Tensor], Tensor], vectors: Tensor, prefixes: Sequence[int]) -> Tensor:
    """The mean of the loss over the vectors' leading coordinates, for each length."""
    return torch.stack([loss(leading(vectors, dimensions)) for dimensions in prefixes]).mean()


def plain_backward(chunks: Sequence[Callable[[], Tensor]], loss: Callable[[Tensor], Tensor]) -> Tensor:
    """Accumulate the gradients of the loss over the chunks' vectors, joined in order."""
    value = loss(torch.cat([encode() for encode in chunks]))
    value.backward()
    return value.detach()


def cached_backward(chunks: Sequence[Callable[[], Tensor]], loss: Callable[[Tensor], Tensor]) -> Tensor:
    """The gradients of `plain_backward`, holding one chunk's activations at a time.

    Each chunk is encoded twice and must give the same vectors, dropout included. Several processes share out the
    chunks; their gradients then sum to the whole batch's.
    """
    rank, processes = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    own = range(rank, len(chunks), processes)
    with torch.no_grad():
        parts = {at: chunks[at]().float() for at in own}
    cache = _gathered(parts, len(chunks)) if processes > 1 else list(parts.values())
    vectors = torch.cat(cache).requires_grad_()
    value = loss(vectors)
    gradients = torch.autograd.grad(value, vectors)[0].split([len(part) for part in cache])
    for at in own:
        chunks[at]().float().backward(gradients[at])
    return value.detach()


def _gathered(parts: dict[int, Tensor], count: int) -> list[Tensor]:
    """Every process's vectors. Each holds at least one chunk."""
    some = next(iter(parts.values()))
    sizes = torch.tensor([len(parts.get(at, ())) for at in range(count)], device=some.device)
    distributed.all_reduce(sizes)
    filled = [parts.get(at, some.new_zeros(size, some.shape[1])) for at, size in enumerate(sizes.tolist())]
    joined = torch.cat(filled)
    distributed.all_reduce(joined)
    return list(joined.split(sizes.tolist()))
