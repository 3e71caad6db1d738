"""Fitting the ranker's network to training lists, by the log loss of a softmax that includes "none of these"."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from placewise.standardize.bias import BIAS_FEATURES
from placewise_trainer.ranker.lists import TrainingList

Layers = list[tuple[NDArray[np.float32], NDArray[np.float32]]]
_BATCH = 256  # lists


def listwise_loss(logits: Tensor, owners: Tensor, right: Tensor, boosts: Tensor, count: int) -> Tensor:
    """Minus the log of the probability on the right candidates, or on none; `owners` gives each candidate's list.

    As in serving, the bias's boosts share out the candidates' probability and leave that of none alone.
    """

    def total(values: Tensor) -> Tensor:
        return values.new_zeros(count).index_add(0, owners, values)

    odds = logits.double().exp()
    boosted = odds * boosts.double().exp()
    any_place, answerable = total(odds), total(right.double()) > 0
    on_right = any_place * total(boosted * right) / total(boosted)
    return (any_place.log1p() - torch.where(answerable, on_right, 1.0).log()).mean()


def fit(
    lists: Sequence[TrainingList],
    hidden: Sequence[int],
    epochs: int,
    seed: int,
    advance: Callable[[float], None],
    learning_rate: float = 6e-3,
) -> tuple[Layers, NDArray[np.float32]]:
    """The layers, which take raw features, and the bias weights. `advance` is told each share of the work done."""
    torch.manual_seed(seed)
    features, bias, right = (torch.from_numpy(np.concatenate(part)) for part in list(zip(*lists, strict=True))[1:])
    sizes, outputs = torch.tensor([len(each.right) for each in lists]), torch.tensor([each.output for each in lists])
    starts = sizes.cumsum(0) - sizes
    sample = features[:: max(1, len(features) // 200_000)].float()
    mean, scale = sample.mean(0), sample.std(0).clamp(min=0.15)  # the floor keeps rare flags from looking huge

    linears = [nn.Linear(*pair) for pair in pairwise([features.shape[1], *hidden, 2])]
    network = nn.Sequential(*[part for linear in linears for part in (linear, nn.ReLU())][:-1])
    bias_weights = nn.Parameter(torch.ones(len(BIAS_FEATURES)))
    optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.03 if hidden else 0, fused=True)
    optimizer.add_param_group({"params": [bias_weights], "weight_decay": 0})
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(lists)).split(_BATCH)]
    for step, batch in enumerate(batches):
        for group in optimizer.param_groups:
            group["lr"] = learning_rate * min((step + 1) / 50, 1 - step / len(batches))
        owners = torch.repeat_interleave(sizes[batch])
        rows = torch.arange(len(owners)) + (starts[batch] - sizes[batch].cumsum(0) + sizes[batch])[owners]
        logits = network((features[rows].float() - mean) / scale).gather(1, outputs[batch][owners, None])[:, 0]
        loss = listwise_loss(logits, owners, right[rows], bias[rows] @ bias_weights, len(batch))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        advance(1 / len(batches))

    with torch.no_grad():
        linears[0].weight.div_(scale)
        linears[0].bias.sub_(linears[0].weight @ mean)
    layers = [(linear.weight.detach().T.numpy(), linear.bias.detach().numpy()) for linear in linears]
    return layers, bias_weights.detach().numpy()
