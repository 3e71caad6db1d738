"""What the training loop needs of an encoder family."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import nn

from placewise.encoder.stored import EncoderCard
from placewise.inference import ModelInputs
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.recipe import EncoderRecipe


class Texts(NamedTuple):
    """A network's inputs for many texts, padded to the longest."""

    inputs: ModelInputs
    lengths: NDArray[Any]
    padded: tuple[str, ...]  # the inputs whose second axis is the length

    def take(self, rows: NDArray[np.intp]) -> ModelInputs:
        """With no more padding than these rows need."""
        length = self.lengths[rows].max()
        return {name: each[rows, :length] if name in self.padded else each[rows] for name, each in self.inputs.items()}


class Family(Protocol):
    network: nn.Module  # from `Texts.inputs` to vectors, of which the leading coordinates are served
    width: int  # of those vectors
    card: EncoderCard
    per_name: bool  # whether a place has a vector for each name, or one

    def texts(
        self, phrases: Sequence[str], scripts: Sequence[int], places: NDArray[np.int32], names: NDArray[np.int32]
    ) -> Texts:
        """The phrases, then each place under the key beside it."""


def start_family(corpus: Corpus, recipe: EncoderRecipe) -> Family:
    if recipe.family == "compact":
        from placewise_trainer.encoder.compact import CompactFamily

        return CompactFamily(corpus, recipe)
    from placewise_trainer.encoder.transformer import TransformerFamily

    return TransformerFamily(corpus, recipe)


def by_length(lengths: Sequence[int] | NDArray[np.intp], size: int) -> Iterator[NDArray[np.intp]]:
    """Positions in batches of like length, which need little padding."""
    order = np.argsort(lengths, kind="stable")
    return (order[start : start + size] for start in range(0, len(order), size))
