"""The compact encoder: a small convolutional network over the bytes of a folded name."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from placewise.encoder import DIMENSIONS
from placewise.encoder.compact import MAX_LENGTH, PROMPT_VOCABULARY, encode_keys, phrase_prompts
from placewise.encoder.stored import EncoderCard
from placewise.text import fold
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.family import Texts
from placewise_trainer.encoder.recipe import EncoderRecipe


class CompactFamily:
    per_name = True
    width = DIMENSIONS

    def __init__(self, corpus: Corpus, recipe: EncoderRecipe) -> None:
        self.network: nn.Module = CompactNetwork(recipe.width, recipe.document_fields)
        self.card = EncoderCard("compact", recipe.document_aliases)
        self._keys, self._prompts = encode_keys(corpus.keys), corpus.arrays["corpus.prompts"]

    def texts(
        self, phrases: Sequence[str], scripts: Sequence[int], places: NDArray[np.int32], names: NDArray[np.int32]
    ) -> Texts:
        text = np.vstack([encode_keys([*map(fold, phrases)]), self._keys[names]])
        prompt = np.vstack([phrase_prompts(scripts), self._prompts[places]])
        return Texts({"text": text, "prompt": prompt}, np.count_nonzero(text, axis=1), ("text",))


class CompactNetwork(nn.Module):
    def __init__(self, width: int, document_fields: bool) -> None:
        super().__init__()
        self.document_fields = document_fields
        self.letters = nn.Embedding(128, width // 2)
        self.positions = nn.Parameter(torch.randn(MAX_LENGTH, width // 2) * 0.1)
        self.prompts = nn.Embedding(PROMPT_VOCABULARY, 64, padding_idx=0)
        nn.init.normal_(self.prompts.weight[1:], std=0.1)
        # Width-3 convolutions, written as products with three shifted copies: runtimes do those faster.
        self.first = nn.Linear(3 * (width // 2), width)
        self.second = nn.Linear(3 * width, width)
        self.third = nn.Linear(3 * width, 2 * width)
        self.norm = nn.LayerNorm(2 * width)
        self.hidden = nn.Linear(2 * width + 64, 4 * width)
        self.deeper = nn.Linear(4 * width, 4 * width)
        self.out = nn.Linear(4 * width, DIMENSIONS)

    def forward(self, text: Tensor, prompt: Tensor) -> Tensor:
        """text: [batch, length] bytes, zero-padded. prompt: [batch, fields]. Returns [batch, 64] unit vectors."""
        letters = text.long()
        x = self.letters(letters) + self.positions[: text.shape[1]]
        mask = (letters > 0).unsqueeze(-1).to(x.dtype)  # reapplied after each layer, so padding changes nothing
        x = self.first(_windows(x * mask)).relu()
        mask = mask.to(x.dtype)
        x = x + self.second(_windows(x * mask)).relu()
        x = self.third(_windows(x * mask)).relu()
        pooled = self.norm((x * mask).sum(1))
        if not self.document_fields:
            prompt = prompt * (prompt[:, 1:2] == 0)  # only a place's prompt has a second field
        hidden = self.hidden(torch.cat([pooled, self.prompts(prompt).sum(1)], 1)).relu()
        hidden = hidden + self.deeper(hidden).relu()
        return functional.normalize(self.out(hidden).float(), dim=1)


def _windows(x: Tensor) -> Tensor:
    """[batch, length, width] to [batch, length, 3 * width]: each position with its two neighbours."""
    edge = torch.zeros_like(x[:, :1])
    padded = torch.cat([edge, x, edge], 1)
    return torch.cat([padded[:, :-2], x, padded[:, 2:]], 2)
