"""The numbers that go round the cross-encoder, each group to its own MLP (paper, 4.2)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from placewise.rerank.descriptors import MAX_NAME_CHARACTERS
from placewise.rerank.request import Candidate
from placewise.text import fold

# Column ranges. A scalar is its scaled value and whether it is known.
SCALAR_COLUMNS = (slice(0, 2), slice(2, 4), slice(4, 6))
SPELLING_COLUMNS = slice(6, 11)
FEATURE_WIDTH = 11

FARTHEST_M = 2e7  # half way round the Earth
MOST_REVIEWS = 1e6
COMPARED_CHARACTERS = 64  # rapidfuzz's fast path


def candidate_features(query: str, candidates: Sequence[Candidate]) -> NDArray[np.float32]:
    return np.hstack([exact_scalars(candidates), spelling_matches(query, candidates)], dtype=np.float32)


def exact_scalars(candidates: Sequence[Candidate]) -> NDArray[np.float64]:
    """Distance, rating and review count, scaled to about [-2, 2]."""
    rows = [(candidate.distance_m, candidate.rating, candidate.review_count) for candidate in candidates]
    distance, rating, reviews = np.array(rows, dtype=np.float64).T  # None becomes NaN
    values = np.column_stack(
        [
            np.log((np.minimum(distance, FARTHEST_M) + 100) / 3000) / 2,
            rating - 4,
            np.log1p(np.minimum(reviews, MOST_REVIEWS)) / 2 - 2,
        ]
    )
    return np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=2).reshape(len(candidates), -1)


def spelling_matches(query: str, candidates: Sequence[Candidate]) -> NDArray[np.float64]:
    """How alike the query and each candidate are spelt. Word pieces hide that from the encoder when one is misspelt."""
    asked = [_key(query)[:COMPARED_CHARACTERS]]
    names = [_key(candidate.name)[:COMPARED_CHARACTERS] for candidate in candidates]
    categories = [_key(" ".join(candidate.categories)) for candidate in candidates]
    comparisons = (
        (fuzz.ratio, names),
        (fuzz.partial_ratio, names),
        (fuzz.ratio, [name[: len(asked[0])] for name in names]),
        (fuzz.partial_ratio, categories),
    )
    similarities = [process.cdist(asked, texts, scorer=scorer)[0] / 50 - 1 for scorer, texts in comparisons]
    # A match of three letters is chance; one of fifteen is not.
    overlap = np.minimum([len(name) for name in names], min(len(asked[0]), 20)) / 10 - 1
    return np.column_stack([*similarities, overlap])


def _key(text: str) -> str:
    return fold(text[:MAX_NAME_CHARACTERS])
