"""The transformer family: a pretrained text encoder over the rendered entity document, with one vector a place."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from placewise.call import stage
from placewise.encoder import DIMENSIONS, AliasSource
from placewise.encoder.documents import entity_document, shown_aliases
from placewise.encoder.stored import EncoderCard
from placewise.inference import Model, ModelInputs
from placewise.places import Alias
from placewise.release.alias_table import alias_keys
from placewise.release.place_table import PlaceTable
from placewise.text import normalize


class PromptedTokens:
    """Phrases and places to token ids."""

    def __init__(self, card: EncoderCard, places: PlaceTable) -> None:
        self._card, self._places = card, places
        self._tokenizer = Tokenizer.from_str(card.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(card.max_length)  # it keeps the closing token, which pooling may read
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a phrase is text

    def of_phrases(self, phrases: Sequence[str]) -> list[list[int]]:
        return self._tokenize(self._card.query_prompt, phrases)

    def of_places(self, rows: Sequence[int], aliases: AliasSource) -> list[list[int]]:
        shown, fields = self._card.document_aliases, self._card.document_fields
        documents = [entity_document(self._places, row, shown_aliases(aliases(row), shown), fields) for row in rows]
        return self._tokenize(self._card.document_prompt, documents)

    def _tokenize(self, prompt: str, texts: Sequence[str]) -> list[list[int]]:
        return [self._tokenizer.encode(prompt + normalize(text)).ids or [0] for text in texts]


def pad_tokens(sequences: Sequence[Sequence[int]], length: int | None = None) -> ModelInputs:
    """Padded on the right. The mask comes from the lengths, since an end token can share the padding's id."""
    lengths = np.array([len(ids) for ids in sequences])
    mask = np.arange(length or lengths.max()) < lengths[:, None]
    token_ids = np.zeros(mask.shape, np.int64)
    token_ids[mask] = np.concatenate(sequences)
    return {"token_ids": token_ids, "mask": mask.astype(np.int64)}


class TransformerEncoder:
    every_name = False

    def __init__(self, model: Model, places: PlaceTable, card: EncoderCard) -> None:
        self._model, self._tokens = model, PromptedTokens(card, places)

    def embed_phrases(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        with stage("encode"):
            return self._embed(self._tokens.of_phrases(phrases))

    def vector_keys(self, aliases: Sequence[Alias]) -> list[str]:
        return alias_keys(aliases)[1][:1]

    def embed_places(self, rows: Sequence[int], keys: Sequence[str], aliases: AliasSource) -> NDArray[np.float32]:
        return self._embed(self._tokens.of_places(rows, aliases))

    def _embed(self, sequences: list[list[int]]) -> NDArray[np.float32]:
        def pad(positions: list[int], length: int) -> ModelInputs:
            return pad_tokens([sequences[at] for at in positions], length)

        if not sequences:
            return np.empty((0, DIMENSIONS), np.float32)
        return self._model.encode([*map(len, sequences)], pad)
