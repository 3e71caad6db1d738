"""H2CE in torch: one cross-encoder, and a head for each stage that fuses its output with the exact numbers."""

from typing import Any

import torch
from torch import Tensor, nn

from placewise.rerank.features import SCALAR_COLUMNS, SPELLING_COLUMNS
from placewise.rerank.tokens import CANDIDATE, PADDING, QUERY
from placewise_trainer.reranker.recipe import RerankerRecipe

MLP_WIDTH = 32
PRESSURES = 3  # nearness, rating and popularity
LATENT_WIDTHS = {1: 128, 2: 48}  # for one candidate, and for a pair, whose head only corrects a margin
# Architectures whose layers end in a feed-forward block that reads only the `attention` module's output.
_BERT_LAYERS = ("bert", "electra", "mpnet", "roberta", "xlm-roberta")


class PressureGate(nn.Module):
    """How hard the query presses for each number, read from its words three at a time. Never negative.

    Fusion alone can express this, but in a backbone this small it learns one trade-off for every query.
    """

    def __init__(self, embedding_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(embedding_width, MLP_WIDTH)
        self.window = nn.Conv1d(MLP_WIDTH, 2 * MLP_WIDTH, 3, padding=1)
        self.weigh = nn.Sequential(_mlp(2 * MLP_WIDTH, MLP_WIDTH), nn.Linear(MLP_WIDTH, PRESSURES), nn.Softplus())

    def forward(self, embeddings: Tensor, in_query: Tensor) -> Tensor:
        words = (self.project(embeddings) * in_query[:, :, None]).transpose(1, 2)  # [rows, width, tokens]
        weights: Tensor = self.weigh((self.window(words).relu() * in_query[:, None]).amax(dim=2))
        return weights


class CrossEncoder(nn.Module):
    """The first token's final state, followed by the query's pressures."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        self.gate = PressureGate(backbone.get_input_embeddings().embedding_dim)
        if backbone.config.model_type in _BERT_LAYERS:
            backbone.encoder.layer[-1].attention.register_forward_hook(_keep_first_token)

    def forward(self, token_ids: Tensor, segments: Tensor) -> Tensor:
        words = self.backbone.get_input_embeddings()(token_ids)
        inputs = {"input_ids": token_ids, "attention_mask": (segments != PADDING).long()}
        if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (segments == CANDIDATE).long()
        states: Tensor = self.backbone(**inputs).last_hidden_state
        return torch.cat([states[:, 0], self.gate(words, (segments == QUERY).float())], dim=1)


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


class PointwiseHead(LatentAggregation):
    """Stage one: the fused logit, plus each number's merit times the query's pressure for it."""

    def __init__(self, text_width: int, recipe: RerankerRecipe) -> None:
        super().__init__(text_width, 1, recipe)
        self.gated = recipe.scalars and recipe.fusion == "latent"

    def forward(self, representation: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        logit, latent = super().forward(representation[:, :-PRESSURES], features)
        if self.gated:
            pressed = (representation[:, -PRESSURES:] * merits(features)).sum(dim=1)
            logit = logit + pressed * (1 + torch.sigmoid(logit)) / 2  # numbers count for less in a poor match
        return logit, latent


def merits(features: Tensor) -> Tensor:
    """[rows, PRESSURES]. None falls as a place gets nearer, better rated or more reviewed."""
    distance, rating, reviews = (features[:, columns.start] for columns in SCALAR_COLUMNS)
    believed = torch.sigmoid(2 * reviews + 1.5)  # half at about a dozen reviews
    return torch.stack([-2 * distance, torch.minimum(0.75 * rating, believed * rating) - 0.25, 2 * reviews], dim=1)


class JointPairHead(nn.Module):
    """The logit that the first of two jointly encoded candidates wins, as a correction to stage one's margin."""

    def __init__(self, text_width: int, recipe: RerankerRecipe) -> None:
        super().__init__()
        self.aggregation = LatentAggregation(text_width, 2, recipe)

    def forward(self, representation: Tensor, features: Tensor, margin: Tensor) -> Tensor:
        correction: Tensor = self.aggregation(representation[:, :-PRESSURES], features)[0]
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
        self.pointwise = PointwiseHead(backbone.config.hidden_size, recipe)
        self.latent_pair = LatentPairHead(self.pointwise.width, recipe)
        self.joint_pair = JointPairHead(backbone.config.hidden_size, recipe)


def _mlp(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 2 * outputs), nn.GELU(), nn.Linear(2 * outputs, outputs), nn.GELU())
