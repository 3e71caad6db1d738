"""Turning a query and its candidates into the cross-encoder's token arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from placewise.rerank.descriptors import MAX_TEXT_CHARACTERS, candidate_text
from placewise.rerank.request import Candidate
from placewise.text import normalize

PADDING, QUERY, CANDIDATE = 0, 1, 2  # the values of the `segments` input


@dataclass(frozen=True)
class TokenLayout:
    """The backbone's special tokens around a pair of texts, and how much of each text is kept."""

    opening: tuple[int, ...]
    separator: tuple[int, ...]
    closing: tuple[int, ...]
    padding: int
    query_tokens: int
    candidate_tokens: int


class Row(NamedTuple):
    ids: list[int]
    query_length: int


class TokenizedList(NamedTuple):
    """Each part ends in its special tokens, so that a row is their concatenation."""

    query: list[int]
    candidates: list[list[int]]

    def row(self, *positions: int) -> Row:
        """The query with one candidate for stage one, or with two for the jointly encoded pair."""
        ids = self.query.copy()
        for position in positions:
            ids += self.candidates[position]
        return Row(ids, len(self.query))


class ListTokenizer:
    def __init__(self, tokenizer: Tokenizer, layout: TokenLayout) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a name is text
        self.tokenizer = tokenizer
        self.layout = layout

    def tokenize(self, query: str, candidates: Sequence[Candidate]) -> TokenizedList:
        layout = self.layout
        texts = [query.strip()[:MAX_TEXT_CHARACTERS], *map(candidate_text, candidates)]
        asked, *described = self.tokenizer.encode_batch_fast([*map(_regular, texts)], add_special_tokens=False)
        return TokenizedList(
            [*layout.opening, *asked.ids[: layout.query_tokens], *layout.separator],
            [[*each.ids[: layout.candidate_tokens], *layout.closing] for each in described],
        )

    def pad(self, rows: Sequence[Row], length: int) -> dict[str, NDArray[np.int64]]:
        token_ids = np.full((len(rows), length), self.layout.padding, dtype=np.int64)
        segments = np.full((len(rows), length), PADDING, dtype=np.int64)
        for at, (ids, query_length) in enumerate(rows):
            token_ids[at, : len(ids)] = ids
            segments[at, :query_length] = QUERY
            segments[at, query_length : len(ids)] = CANDIDATE
        return {"token_ids": token_ids, "segments": segments}


def _regular(text: str) -> str:
    """Full-width letters and a phone's curly apostrophe read as the plain ones."""
    return normalize(text).replace("’", "'")
