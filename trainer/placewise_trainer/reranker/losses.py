"""What each stage is trained to do."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from placewise.rerank.features import SCALAR_COLUMNS
from placewise_trainer.reranker.network import H2CE

SUREST = 1e-5  # keeps the logit of a target of 0 or 1 finite
WORSENING = (0.8, -0.8, -1.5)  # five times as far, 0.8 stars lower, a twentieth of the reviews
MONOTONIC_MARGIN = 0.3
IRRELEVANT_WEIGHT = 0.25  # a pair counts for this plus its better target: the top of a list matters most


def pointwise_loss(logits: Tensor, targets: Tensor, filled: Tensor) -> Tensor:
    """Binary relevance (paper, 3.2), with a grade as a soft label."""
    return _mean(binary_cross_entropy_with_logits(logits, targets, reduction="none"), filled)


def preference(first: Tensor, second: Tensor) -> Tensor:
    """The chance that the first wins, were each target the sigmoid of a Bradley-Terry strength."""
    return torch.sigmoid(torch.logit(first, SUREST) - torch.logit(second, SUREST))


def pairwise_loss(logits: Tensor, first: Tensor, second: Tensor, filled: Tensor) -> Tensor:
    """Which of two candidates ranks higher (paper, 3.3). Equal grades say nothing about that."""
    losses = binary_cross_entropy_with_logits(logits, preference(first, second), reduction="none")
    return _mean(losses, (filled & (first != second)) * (IRRELEVANT_WEIGHT + torch.maximum(first, second)))


def ordering_loss(logits: Tensor, targets: Tensor, filled: Tensor) -> Tensor:
    """The pairwise loss on stage one's own margins, which orders the candidates that the pointwise loss saturates."""
    margins = logits[:, :, None] - logits[:, None, :]  # [lists, slots, slots]
    return pairwise_loss(margins, targets[:, :, None], targets[:, None, :], filled[:, :, None] & filled[:, None, :])


def worsened(features: Tensor) -> Tensor:
    """The rows again, each farther away, worse rated or less reviewed, where that number is known."""
    steps = features.new_zeros(len(SCALAR_COLUMNS), features.shape[1])
    for number, (columns, step) in enumerate(zip(SCALAR_COLUMNS, WORSENING, strict=True)):
        steps[number, columns.start] = step
    known = features.roll(-1, dims=1)  # a value's flag is the column after it
    return features + known * steps[torch.randint(len(steps), (len(features),), device=features.device)]


def monotonicity_loss(leads: Tensor, changed: Tensor) -> Tensor:
    """A candidate should lead its worsened copy by a margin that quantization noise cannot close."""
    return _mean((MONOTONIC_MARGIN - leads).relu(), changed)


def both_stages_monotonic(network: H2CE, representations: Tensor, features: Tensor) -> Tensor:
    pairs = torch.stack([features, worsened(features)], dim=1)  # [rows, 2, features]
    logits, latents = network.pointwise(representations.repeat_interleave(2, dim=0), pairs.flatten(0, 1))
    leads, changed = logits[::2] - logits[1::2], (pairs[:, 0] != pairs[:, 1]).any(dim=1)
    compared = network.latent_pair(latents.unflatten(0, (-1, 2)).detach(), pairs, leads.detach())
    return monotonicity_loss(leads, changed) + monotonicity_loss(compared, changed)


def sample_pairs(logits: Tensor, filled: Tensor, pool: int, count: int) -> Tensor:
    """Every ordered pair of `count` slots drawn from stage one's top `pool` (paper, 5.4): [lists, pairs, 2]."""
    top = logits.masked_fill(~filled, -torch.inf).topk(min(pool, logits.shape[1])).indices
    lots = torch.rand(top.shape, device=top.device) + filled.gather(1, top)  # an empty slot is drawn last
    drawn = top.gather(1, lots.topk(min(count, top.shape[1])).indices)
    pairs = (~torch.eye(drawn.shape[1], dtype=torch.bool)).nonzero()
    return drawn[:, pairs.to(top.device)]


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().float().clamp(min=1e-6)
