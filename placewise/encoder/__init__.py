"""The bi-encoder: one network, prompted differently, embeds phrases and places.

Each family's inputs are written here once, for training and serving alike.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from placewise.places import Alias

DIMENSIONS = 64
AliasSource = Callable[[int], Sequence[Alias]]  # from a place's row


class Encoder(Protocol):
    """Vectors are of unit length, [count, DIMENSIONS]. Safe across threads."""

    every_name: bool  # whether `vector_keys` gives the keys that compiled tables already hold

    def embed_phrases(self, phrases: Sequence[str]) -> NDArray[np.float32]: ...

    def vector_keys(self, aliases: Sequence[Alias]) -> list[str]:
        """A folded name for each vector that a place with these aliases gets."""

    def embed_places(self, rows: Sequence[int], keys: Sequence[str], aliases: AliasSource) -> NDArray[np.float32]:
        """A vector for each pair of a row and one of its `vector_keys`."""
