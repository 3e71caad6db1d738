"""H2CE in torch: one cross-encoder, and a head for each stage that fuses its output with the exact numbers."""

from typing import Any

import torch
from torch import Tensor, nn

from placewise.rerank.features import SCALAR_COLUMNS, SPELLING_COLUMNS
from placewise.rerank.tokens import CANDIDATE, PADDING
from placewise_trainer.reranker.recipe import RerankerRecipe

MLP_WIDTH = 32
LATENT_WIDTHS = {1: 128, 2: 48}  # for one candidate, and for a pair, whose head only corrects a margin
# Architectures whose layers end in a feed-forward block that reads only the `attention` module's output.
_BERT_LAYERS = ("bert", "electra", "mpnet", "roberta", "xlm-roberta")


class CrossEncoder(nn.Module):
    """The first token's final state."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        if backbone.config.model_type in _BERT_LAYERS:
            backbone.encoder.layer[-1].attention.register_forward_hook(_keep_first_token)

    def forward(self, token_ids: Tensor, segments: Tensor) -> Tensor:
        inputs = {"input_ids": token_ids, "attention_mask": (segments != PADDING).long()}
        if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (segments == CANDIDATE).long()
        states: Tensor = self.backbone(**inputs).last_hidden_state
        return states[:, 0]


def _keep_first_token(module: nn.Module, inputs: Any, outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Nothing reads the last layer's other tokens, so its feed-forward block can skip them."""
    return (outputs[0][:, :1], *outputs[1:])


class LatentAggregation(nn.Module):
    """An MLP for each scalar (paper, 4.2), fused with the text's representation (4.3)."""

    def __init__(self, text_width: int, sides: int, recipe: RerankerRecipe) -> None:
        super().__init__()
        self.groups = (*SCALAR_COLUMNS, SPELLING_COLUMNS) if recipe.scalars else (SPELLING_COLUMNS,)
        self.mlps = nn.ModuleList(_mlp(sides * (group.stop - group.start), MLP_WIDTH) for group in self.groups)
        joined = text_width + MLP_WIDTH * len(self.groups)
        self.fuse = _mlp(joined, LATENT_WIDTHS[sides]) if recipe.fusion == "latent" else nn.Identity()
        self.width = LATENT_WIDTHS[sides] if recipe.fusion == "latent" else joined
        self.classifier = nn.Linear(self.width, 1)

    def forward(self, representation: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """[rows, text width] and [rows, features] or [rows, sides, features], to logits and latent vectors."""
        numbers = [mlp(features[..., group].flatten(1)) for mlp, group in zip(self.mlps, self.groups, strict=True)]
        latent = self.fuse(torch.cat([representation, *numbers], dim=1))
        return self.classifier(latent)[:, 0], latent


class JointPairHead(nn.Module):
    """The logit that the first of two jointly encoded candidates wins, as a correction to stage one's margin."""

    def __init__(self, text_width: int, recipe: RerankerRecipe) -> None:
        super().__init__()
        self.aggregation = LatentAggregation(text_width, 2, recipe)

    def forward(self, representation: Tensor, features: Tensor, margin: Tensor) -> Tensor:
        correction: Tensor = self.aggregation(representation, features)[0]
        return margin + correction


class LatentPairHead(nn.Module):
    """The same from the two candidates' stage-one vectors, [pairs, 2, width]. Swapping them negates it exactly."""

    def __init__(self, latent_width: int, recipe: RerankerRecipe) -> None:
        super().__init__()
        self.aggregation = LatentAggregation(2 * latent_width, 2, recipe)

    def forward(self, representation: Tensor, features: Tensor, margin: Tensor) -> Tensor:
        ahead: Tensor = self.aggregation(representation.flatten(1), features)[0]
        behind: Tensor = self.aggregation(representation.flip(1).flatten(1), features.flip(1))[0]
        return margin + ahead - behind


class H2CE(nn.Module):
    def __init__(self, backbone: Any, recipe: RerankerRecipe) -> None:
        super().__init__()
        self.encoder = CrossEncoder(backbone)
        self.pointwise = LatentAggregation(backbone.config.hidden_size, 1, recipe)
        self.latent_pair = LatentPairHead(self.pointwise.width, recipe)
        self.joint_pair = JointPairHead(backbone.config.hidden_size, recipe)


def _mlp(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 2 * outputs), nn.GELU(), nn.Linear(2 * outputs, outputs), nn.GELU())
