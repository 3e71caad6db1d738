"""The transformer family: any Hugging Face encoder, fine-tuned in full."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from placewise.encoder.stored import EncoderCard
from placewise.encoder.transformer import PromptedTokens, pad_tokens
from placewise.errors import PlacewiseError
from placewise.release.alias_table import AliasTable
from placewise.release.place_table import PlaceTable
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.family import Texts
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.pretrained import load_pretrained


class TransformerFamily:
    per_name = False

    def __init__(self, corpus: Corpus, recipe: EncoderRecipe) -> None:
        backbone, tokenizer = load_pretrained(recipe.backbone)
        if recipe.max_length > (longest := min(tokenizer.model_max_length, _positions(backbone))):
            raise PlacewiseError(f"{recipe.backbone} reads at most {longest} tokens: lower the recipe's max_length")
        backbone.config.use_cache = False
        self.network: nn.Module = PooledNetwork(backbone, recipe.pooling)
        self.width: int = backbone.config.hidden_size
        self.card = EncoderCard(
            "transformer",
            recipe.document_aliases,
            recipe.document_fields,
            recipe.query_prompt,
            recipe.document_prompt,
            recipe.max_length,
            tokenizer.backend_tokenizer.to_str(),
        )
        self._tokens = PromptedTokens(self.card, PlaceTable(corpus.arrays))
        self._aliases = AliasTable(corpus.arrays).of_place

    def texts(
        self, phrases: Sequence[str], scripts: Sequence[int], places: NDArray[np.int32], names: NDArray[np.int32]
    ) -> Texts:
        inputs = pad_tokens(self._tokens.of_phrases(phrases) + self._tokens.of_places(places.tolist(), self._aliases))
        return Texts(inputs, inputs["mask"].sum(axis=1), tuple(inputs))


class PooledNetwork(nn.Module):
    def __init__(self, backbone: Any, pooling: str) -> None:
        super().__init__()
        self.backbone, self.pooling = backbone, pooling

    def forward(self, token_ids: Tensor, mask: Tensor) -> Tensor:
        """Both [batch, length], padded on the right. Returns [batch, hidden]."""
        states: Tensor = self.backbone(input_ids=token_ids, attention_mask=mask).last_hidden_state.float()
        if self.pooling == "first":
            return states[:, 0]
        if self.pooling == "last":
            mask = mask - torch.cat([mask[:, 1:], torch.zeros_like(mask[:, :1])], 1)
        weights = mask.unsqueeze(-1).float()
        return (states * weights).sum(1) / weights.sum(1)


def _positions(backbone: Any) -> float:
    return getattr(backbone.config, "max_position_embeddings", None) or float("inf")
