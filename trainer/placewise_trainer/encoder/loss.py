"""The multiple-negatives loss."""

import torch
from torch import Tensor
from torch.nn import functional


def multiple_negatives_loss(queries: Tensor, documents: Tensor, valid: Tensor, temperature: float) -> Tensor:
    """Equation 9. Document i is query i's positive, and a document scores as its best name.

    queries: [queries, dimensions]. documents: [documents, names, dimensions].
    valid: [queries, documents], true where a document is another right answer, and so is no negative.
    """
    scores = (queries @ documents.flatten(0, 1).T).unflatten(1, documents.shape[:2]).max(2).values / temperature
    return functional.cross_entropy(
        scores.masked_fill(valid, -torch.inf), torch.arange(len(queries), device=valid.device)
    )
