"""Strings, lists and hash indexes laid out in flat arrays, so that a release maps into memory with no parsing.

Reads go through memoryviews, which index several times faster than numpy does for single items.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from io import BytesIO
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Arrays = Mapping[str, NDArray[Any]]


def offsets_of(lengths: Iterable[int]) -> NDArray[np.int64]:
    return np.cumsum(np.fromiter(chain([0], lengths), np.int64))


def hash_key(key: str) -> int:
    return xxh3_64_intdigest(key.encode(errors="replace"))


class Strings:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self._bytes = arrays[name].data
        self._offsets = arrays[f"{name}.offsets"].data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._bytes[self._offsets[row] : self._offsets[row + 1]], "utf-8")

    @staticmethod
    def pack(name: str, strings: Iterable[str]) -> Arrays:
        joined = BytesIO()
        offsets = offsets_of(map(joined.write, map(str.encode, strings)))
        return {name: np.frombuffer(joined.getvalue(), np.uint8), f"{name}.offsets": offsets}


class Lists:
    """A list of integers for each row."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._values = arrays[name].data
        self._offsets = arrays[f"{name}.offsets"].data

    def __getitem__(self, row: int) -> Sequence[int]:
        return self._values[self._offsets[row] : self._offsets[row + 1]]

    @staticmethod
    def pack(name: str, lists: Collection[Collection[int]]) -> Arrays:
        return {name: np.fromiter(chain.from_iterable(lists), np.int32), f"{name}.offsets": offsets_of(map(len, lists))}


class Index:
    """From a string to its integers. Only 64-bit hashes are kept: among a million keys, one look-up in 10^13 errs."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._hashes = arrays[f"{name}.hashes"].data
        self._lists = Lists(arrays, name)

    def get(self, key: str) -> Sequence[int]:
        hashed, hashes = hash_key(key), self._hashes
        at = bisect_left(hashes, hashed)
        return self._lists[at] if at < len(hashes) and hashes[at] == hashed else ()

    @staticmethod
    def pack(name: str, keys: Iterable[str], values: Iterable[int]) -> Arrays:
        """A key's values keep the order they are given in."""
        hashes = np.fromiter(map(hash_key, keys), np.uint64)
        order = np.argsort(hashes, kind="stable")
        distinct, starts = np.unique(hashes[order], return_index=True)
        return {
            name: np.fromiter(values, np.int32)[order],
            f"{name}.hashes": distinct,
            f"{name}.offsets": np.append(starts, len(hashes)),
        }
