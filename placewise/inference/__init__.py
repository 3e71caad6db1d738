"""Running a model, wherever it lives."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

# The same place in a checkout and in an installed wheel.
MODEL_REPOSITORY = Path(__file__).parents[2] / "model_repository"

ModelInputs = Mapping[str, NDArray[Any]]  # every array's first axis is the batch
Pad = Callable[[list[int], int], ModelInputs]  # the rows at these positions, padded to this length


class Model(Protocol):
    """A network from a row of tokens to a vector. It chooses the batches, since what is fast depends on where it is."""

    def encode(self, lengths: Sequence[int], pad: Pad) -> NDArray[np.float32]:
        """A vector for each of one or more rows. Safe across threads.

        Raises UnavailableError if the model is down or too slow, or if nobody awaits the current call any more.
        """


def shipped_model(name: str) -> Path:
    """The folder of a shipped model's highest version."""
    return max((path for path in (MODEL_REPOSITORY / name).iterdir() if path.name.isdigit()), key=lambda p: int(p.name))
