"""Exhaustive vector search over the names of places, wherever the vectors live."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from placewise.scope import Scope


class Hit(NamedTuple):
    place: int
    key: str  # the folded name that scored best
    score: float  # cosine


class VectorStore(Protocol):
    def search(self, query: NDArray[np.float32], scope: Scope, count: int) -> list[Hit]:
        """Up to `count` distinct places inside the scope, best first."""

    def replacing(self, place: int, keys: Sequence[str], vectors: NDArray[np.float32]) -> "VectorStore":
        """A store in which these are all of that place's vectors."""
