"""BM25's weight for a word."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

K1, B = 1.2, 0.75


def bm25_weight(
    count: ArrayLike, relative_length: ArrayLike, frequency: ArrayLike, documents: int
) -> NDArray[np.float64]:
    """Of a word that occurs `count` times in a document, and in `frequency` documents in all."""
    counts, lengths, frequencies = (np.asarray(each, np.float64) for each in (count, relative_length, frequency))
    rarity = np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5))
    weight: NDArray[np.float64] = rarity * counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths))
    return weight
