"""Starting a network and its tokenizer from a Hugging Face encoder."""

from typing import Any

import torch

from placewise.rerank.tokens import ListTokenizer, TokenLayout
from placewise_trainer.pretrained import load_pretrained
from placewise_trainer.reranker.network import H2CE
from placewise_trainer.reranker.recipe import RerankerRecipe


def from_backbone(recipe: RerankerRecipe) -> tuple[H2CE, ListTokenizer]:
    backbone, tokenizer = load_pretrained(recipe.backbone, recipe.layers)
    torch.manual_seed(recipe.seed)
    return H2CE(backbone, recipe), ListTokenizer(tokenizer.backend_tokenizer, _layout(tokenizer, recipe))


def _layout(tokenizer: Any, recipe: RerankerRecipe) -> TokenLayout:
    """Read off a pair of texts as the tokenizer itself lays it out."""
    pair = tokenizer("a", "a")
    ids, parts = pair["input_ids"], pair.sequence_ids()
    first, second = ([at for at, part in enumerate(parts) if part == side] for side in (0, 1))
    return TokenLayout(
        opening=tuple(ids[: first[0]]),
        separator=tuple(ids[first[-1] + 1 : second[0]]),
        closing=tuple(ids[second[-1] + 1 :]),
        padding=tokenizer.pad_token_id,
        query_tokens=recipe.query_tokens,
        candidate_tokens=recipe.candidate_tokens,
    )
