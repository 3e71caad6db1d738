"""The paper's character grams: every run of 3 to 5 characters of a whole string, with a mark at each boundary."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

SHORTEST, LONGEST = 3, 5
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # grams are told apart by a 64-bit polynomial hash


def gram_counts(texts: Sequence[str]) -> csr_array:
    """[texts, grams]: how often each gram occurs. Columns mean the same only within one call."""
    points = np.frombuffer("".join(f"\2{text}\3" for text in texts).encode("utf-32-le", "replace"), np.uint32)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 2 for text in texts])
    hashes, rows, columns, width = points.astype(np.uint64), [], [], 0
    for size in range(2, LONGEST + 1):
        hashes = hashes[:-1] * _MIXER + points[size - 1 :]
        if size >= SHORTEST:
            whole = owners[: len(hashes)] == owners[size - 1 :]
            distinct, numbers = np.unique(hashes[whole], return_inverse=True)
            rows.append(owners[: len(hashes)][whole])
            columns.append((numbers + width).astype(np.int32))
            width += len(distinct)
    at = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(at[0]), np.float32), at), shape=(len(texts), width))


def jaccard(grams: csr_array, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each pair of rows' sets of grams."""
    sizes = np.diff(grams.indptr)
    shared = np.diff(grams[first].multiply(grams[second]).indptr)
    overlaps: NDArray[np.float64] = shared / np.maximum(sizes[first] + sizes[second] - shared, 1)
    return overlaps


class NearDuplicates:
    """An exact search for the texts whose Jaccard similarity with another reaches a threshold."""

    def __init__(self, texts: Sequence[str], threshold: float) -> None:
        self._grams, self._threshold = gram_counts(texts), threshold
        self._postings = self._grams.T.tocsr()

    def pairs(self, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each of `rows` beside each of its near duplicates."""
        sizes, probes = np.diff(self._grams.indptr), self._grams[rows]
        # A near duplicate lacks at most 1 - threshold of a text's grams, so it has one of any more than that many.
        # The rarest give the fewest candidates.
        owners = np.repeat(np.arange(len(rows)), sizes[rows])
        rarest_first = np.lexsort((np.diff(self._postings.indptr)[probes.indices], owners))
        position = np.arange(len(owners)) - probes.indptr[owners]
        probes.data[rarest_first] = position <= (1 - self._threshold) * sizes[rows][owners] + 1e-6
        probes.eliminate_zeros()
        at, second = (probes @ self._postings).nonzero()
        first = rows[at]
        smaller, larger = np.sort([sizes[first], sizes[second]], axis=0)
        possible = (first != second) & (smaller / larger >= self._threshold)
        first, second = first[possible], second[possible]
        near = jaccard(self._grams, first, second) >= self._threshold
        return first[near], second[near]
