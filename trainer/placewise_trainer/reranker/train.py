"""The training loop. Both stages learn together, since they share the backbone."""

import math
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from placewise.errors import PlacewiseError
from placewise.rerank.tokens import ListTokenizer
from placewise_trainer.reranker.batches import Batch, Batches, encoder_inputs
from placewise_trainer.reranker.losses import (
    both_stages_monotonic,
    ordering_loss,
    pairwise_loss,
    pointwise_loss,
    sample_pairs,
)
from placewise_trainer.reranker.network import H2CE
from placewise_trainer.reranker.recipe import RerankerRecipe

WARM_UP = 0.05  # of the run
ORDERING_WEIGHT = 2.0
JOINT_WEIGHT = 0.25  # the joint pair shares the backbone, and must not pull it away from stage one
REPORTS = 20


def train(network: H2CE, batches: Batches, device: str, report: Callable[[str], None]) -> int:
    """Returns the number of steps taken. The network ends on the CPU."""
    recipe = batches.recipe
    torch.manual_seed(recipe.seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and no two batches share one
    network.to(device).train()
    optimizer = _optimizer(network, recipe)
    peaks = [group["lr"] for group in optimizer.param_groups]
    started, losses, reported, step = time.monotonic(), [], 0, 0
    for step, batch in enumerate(DataLoader(batches, batch_size=None, num_workers=recipe.workers), start=1):
        elapsed = time.monotonic() - started
        progress = max(step / len(batches), elapsed / 60 / (recipe.max_minutes or math.inf))
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * min(progress / WARM_UP, max(1 - progress, 0.02) / (1 - WARM_UP))
        loss = _loss(network, batch, batches.tokenizer, recipe, device)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.detach())
        if int(progress * REPORTS) > reported:
            mean, reported = float(torch.stack(losses).mean()), int(progress * REPORTS)
            if not math.isfinite(mean):
                raise PlacewiseError(f"training diverged by step {step}: lower the recipe's learning rates")
            report(f"step {step}: loss {mean:.4f}, {step * recipe.batch_lists / max(elapsed, 1e-3):.1f} lists/s")
            losses.clear()
        if progress >= 1:
            break
    network.cpu().eval()
    return step


def _optimizer(network: H2CE, recipe: RerankerRecipe) -> torch.optim.Optimizer:
    network.encoder.backbone.get_input_embeddings().requires_grad_(recipe.train_embeddings)
    heads = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.backbone.")]
    groups = [
        {"params": list(network.encoder.backbone.parameters()), "lr": recipe.learning_rate},
        {"params": heads, "lr": recipe.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _loss(network: H2CE, batch: Batch, tokenizer: ListTokenizer, recipe: RerankerRecipe, device: str) -> Tensor:
    rows, features, targets = batch.rows.to(device), batch.features.to(device), batch.targets.to(device)
    filled = rows >= 0
    representations = torch.cat([_encode(network, group, device, recipe) for group in batch.groups])[rows]
    logits, latents = network.pointwise(representations.flatten(0, 1), features.flatten(0, 1))
    logits, latents = logits.unflatten(0, rows.shape), latents.unflatten(0, rows.shape)
    loss = pointwise_loss(logits, targets, filled) + ORDERING_WEIGHT * ordering_loss(logits, targets, filled)
    loss += recipe.monotonicity_weight * both_stages_monotonic(network, representations[filled], features[filled])

    slots = sample_pairs(logits.detach(), filled, recipe.pair_pool, recipe.pair_candidates)
    lists = torch.arange(len(slots), device=device)[:, None, None].expand_as(slots)
    real = filled[lists, slots].all(dim=2)
    lists, slots = lists[real], slots[real]  # [pairs, 2], in the order of their lists
    margins = (logits[lists, slots] @ logits.new_tensor([1, -1])).detach()

    def stage_two(head: torch.nn.Module, representation: Tensor) -> Tensor:
        pairs = lists[: len(representation)], slots[: len(representation)]
        predicted = head(representation, features[pairs], margins[: len(representation)])
        return pairwise_loss(predicted, targets[pairs][:, 0], targets[pairs][:, 1], filled[pairs].all(dim=1))

    loss += stage_two(network.latent_pair, latents[lists, slots].detach())
    numbered = zip(lists[:, 0].tolist(), slots.tolist(), strict=True)
    joint_rows = [batch.joint[number].row(*pair) for number, pair in numbered if number < len(batch.joint)]
    if joint_rows:
        joint = _encode(network, encoder_inputs(tokenizer, joint_rows), device, recipe)
        loss += JOINT_WEIGHT * stage_two(network.joint_pair, joint)
    return loss


def _encode(network: H2CE, inputs: dict[str, Tensor], device: str, recipe: RerankerRecipe) -> Tensor:
    with torch.autocast(device, torch.bfloat16, enabled=recipe.bfloat16):
        representation: Tensor = network.encoder(**{name: tensor.to(device) for name, tensor in inputs.items()})
    return representation.float()
