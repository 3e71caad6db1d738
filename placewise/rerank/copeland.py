"""Turning head-to-head comparisons into an order (paper, 3.3, 3.4 and 5.8)."""

import numpy as np
from numpy.typing import NDArray


def comparisons(count: int, full_matrix: bool) -> NDArray[np.intp]:
    """[pairs, 2]: all K(K-1) ordered pairs, or the half in which stage one's favourite comes first."""
    asked = ~np.eye(count, dtype=bool)
    return np.argwhere(asked if full_matrix else np.triu(asked))


def preference_matrix(count: int, pairs: NDArray[np.intp], logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """P[i, j], the chance that i ranks above j. A direction that was not asked is the complement of the other."""
    matrix = np.full((count, count), 0.5)
    first, second = pairs.T
    chances = sigmoid(logits)
    matrix[second, first] = 1 - chances
    matrix[first, second] = chances
    return matrix


def copeland_scores(preferences: NDArray[np.float64]) -> NDArray[np.float64]:
    """Net preference strength: the sum over j of P[i, j] - P[j, i]."""
    return np.asarray((preferences - preferences.T).sum(axis=1))


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)  # this form cannot overflow
