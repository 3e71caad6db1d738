"""Known-target metrics: each query has one right place, and only its rank counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEPTH = 10
METRICS = ("recall_at_1", "recall_at_5", "mrr_at_10")


def rank_of(target: int, found: Sequence[int]) -> int:
    """From 1; or 0 when the target is not among the first DEPTH."""
    return found.index(target) + 1 if target in found[:DEPTH] else 0


def target_metrics(ranks: ArrayLike) -> NDArray[np.float64]:
    """[cases, METRICS]"""
    at = np.where(np.equal(ranks, 0), np.inf, ranks)
    return np.column_stack([at <= 1, at <= 5, 1 / at])
