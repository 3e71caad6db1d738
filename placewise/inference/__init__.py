"""Running a model, wherever it lives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

# The same place in a checkout and in an installed wheel.
MODEL_REPOSITORY = Path(__file__).parents[2] / "model_repository"


class Model(Protocol):
    def run(self, inputs: Mapping[str, NDArray[Any]]) -> Sequence[NDArray[Any]]:
        """The graph's outputs, in its order. Every array's first axis is the batch. Safe across threads."""


def shipped_model(name: str) -> Path:
    """The folder of a shipped model's highest version."""
    return max((path for path in (MODEL_REPOSITORY / name).iterdir() if path.name.isdigit()), key=lambda p: int(p.name))
