"""Cutting rows of many lengths into batches, and putting the batches' vectors back in the rows' order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.errors import UnavailableError


class Batch(NamedTuple):
    positions: list[int]
    length: int


class Batching(NamedTuple):
    step: int  # a row is padded to a multiple of this, so its shape never depends on the other rows
    tokens: int  # the most in a batch, unless one row has more
    rows: int = 256
    longest: int = 1 << 20  # a model may have no position past this, even for padding

    def cut(self, lengths: Sequence[int]) -> list[Batch]:
        """The largest first, so that batches that run side by side finish together."""
        groups: dict[int, list[int]] = {}
        for at, length in enumerate(lengths):
            groups.setdefault(length + -length % self.step, []).append(at)
        batches = []
        for length, positions in groups.items():
            size, padded = max(1, min(self.rows, self.tokens // length)), min(length, self.longest)
            batches += [Batch(positions[start : start + size], padded) for start in range(0, len(positions), size)]
        return sorted(batches, key=lambda batch: -batch.length * len(batch.positions))


def gather(batches: Sequence[Batch], outputs: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """`outputs` stops short once nobody awaits the call."""
    if len(outputs) < len(batches):
        raise UnavailableError("the call was cancelled or passed its deadline")
    if len(batches) == 1:
        return outputs[0]
    return np.concatenate(outputs)[np.argsort([at for batch in batches for at in batch.positions])]
