"""Exhaustive vector search over the names of places, wherever the vectors live."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from placewise.scope import Scope


class Hit(NamedTuple):
    place: int
    key: str  # the folded name that scored best
    score: float  # cosine


class PlaceVectors(NamedTuple):
    keys: Sequence[str]
    vectors: NDArray[np.float32]  # one for each key


class VectorStore(Protocol):
    def search(self, queries: NDArray[np.float32], scopes: Sequence[Scope], count: int) -> list[list[Hit]]:
        """For each query, up to `count` distinct places inside its scope, best first. May raise UnavailableError."""

    def replacing(self, places: Mapping[int, PlaceVectors]) -> "VectorStore":
        """A store in which these are all the vectors of those places."""
