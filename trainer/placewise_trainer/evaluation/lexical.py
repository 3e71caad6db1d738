"""The paper's lexical baselines (section 6.4). A place is one document of all its names.

The paper does not say how ties fall. Here they go to the more prominent place.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import regex
from anyascii import anyascii
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from placewise_trainer.evaluation.bm25 import bm25_weight
from placewise_trainer.evaluation.known_target import DEPTH
from placewise_trainer.grams import gram_counts, jaccard

COMMON_GRAM = 0.01  # grams in a greater share of the documents are dropped
_LATIN_DIACRITICS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_SEPARATORS = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_QUERIES_AT_ONCE = 500

Rankings = list[list[int]]  # for each query, the best places


def lexical_form(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _LATIN_DIACRITICS.sub("", unicodedata.normalize("NFKD", text)))
    return _SEPARATORS.sub(" ", text.lower()).strip()


def transliterated_form(text: str) -> str:
    return lexical_form(anyascii(text))


class LexicalIndex:
    def __init__(
        self,
        names: Sequence[Sequence[str]],
        prominences: NDArray[np.float32],
        form: Callable[[str], str] = lexical_form,
    ) -> None:
        own = [[text for text in dict.fromkeys(map(form, texts)) if text] for texts in names]
        self._form, self._prominences, self._names = form, prominences, list(chain.from_iterable(own))
        self._starts = np.cumsum([0, *map(len, own)])
        self._documents = sum(map(bool, own))
        # [places, names]: sums the counts of a place's names into its document's
        self._joining = csr_array((np.ones(len(self._names), np.float32), np.arange(len(self._names)), self._starts))

    def exact(self, queries: Sequence[str]) -> Rankings:
        return self._matching(queries, " ")

    def prefix(self, queries: Sequence[str]) -> Rankings:
        """Places with a name that begins with the query, the shortest name first."""
        return self._matching(queries, chr(0x10FFFF))

    def bm25(self, queries: Sequence[str]) -> Rankings:
        numbers: dict[str, int] = {}
        texts = [*self._names, *map(self._form, queries)]
        words = [numbers.setdefault(word, len(numbers)) for text in texts for word in text.split()]
        starts = np.cumsum([0, *(len(text.split()) for text in texts)])
        counts = csr_array((np.ones(len(words), np.float32), words, starts))
        documents = self._joining @ counts[: len(self._names)]
        lengths, frequencies = documents.sum(axis=1), np.bincount(documents.indices, minlength=len(numbers))
        relative = np.repeat(lengths * self._documents / lengths.sum(), np.diff(documents.indptr))
        documents.data = bm25_weight(documents.data, relative, frequencies[documents.indices], self._documents)
        return self._best(counts[len(self._names) :], documents)

    def char_ngram(self, queries: Sequence[str]) -> Rankings:
        """The cosine of sublinear TF-IDF vectors. A query's own length changes no order, so it is left as it is."""
        counts = gram_counts([*self._names, *map(self._form, queries)])
        documents, asked = self._joining @ counts[: len(self._names)], counts[len(self._names) :]
        frequencies = np.bincount(documents.indices, minlength=counts.shape[1])
        kept = frequencies <= max(1, COMMON_GRAM * self._documents)
        weights = ((np.log((1 + self._documents) / (1 + frequencies)) + 1) * kept).astype(np.float32)
        for matrix in (documents, asked):
            matrix.data = (1 + np.log(matrix.data)) * weights[matrix.indices]
            matrix.eliminate_zeros()
        lengths = np.sqrt(documents.power(2).sum(axis=1))
        return self._best(asked, diags_array(1 / np.maximum(lengths, 1e-9)) @ documents)

    def overlaps(self, queries: Sequence[str], places: Sequence[int]) -> NDArray[np.float64]:
        """Each query's greatest Jaccard similarity, over character grams, with a name of the place beside it."""
        spans = [range(self._starts[row], self._starts[row + 1]) for row in places]
        grams = gram_counts([*map(self._form, queries), *(self._names[at] for span in spans for at in span)])
        asked, best = np.repeat(np.arange(len(spans)), [*map(len, spans)]), np.zeros(len(spans))
        np.maximum.at(best, asked, jaccard(grams, asked, len(spans) + np.arange(len(asked))))
        return best

    def _matching(self, queries: Sequence[str], bound: str) -> Rankings:
        """By the names that sort from the query up to, but not including, the query followed by `bound`."""
        order = sorted(range(len(self._names)), key=self._names.__getitem__)
        names = [self._names[at] for at in order]
        owners = np.searchsorted(self._starts, order, side="right") - 1
        shortness = -np.array([*map(len, names)])
        spans = (
            slice(bisect_left(names, text), bisect_left(names, text + bound) if text else 0)
            for text in map(self._form, queries)
        )
        return [self._top(owners[span], shortness[span]) for span in spans]

    def _best(self, queries: csr_array, documents: csr_array) -> Rankings:
        postings, rankings = documents.T.tocsr(), []
        for start in range(0, queries.shape[0], _QUERIES_AT_ONCE):
            scores = queries[start : start + _QUERIES_AT_ONCE] @ postings
            for rows, own in zip(
                *(np.split(part, scores.indptr[1:-1]) for part in (scores.indices, scores.data)), strict=True
            ):
                own = own.round(4)  # so that the order of a sum cannot break a tie
                best = own >= (np.partition(own, -DEPTH)[-DEPTH] if len(own) > DEPTH else 0)
                rankings.append(self._top(rows[best], own[best]))
        return rankings

    def _top(self, rows: NDArray[np.intp], scores: NDArray[np.number]) -> list[int]:
        return [*dict.fromkeys(rows[np.lexsort((rows, -self._prominences[rows], -scores))].tolist())][:DEPTH]
