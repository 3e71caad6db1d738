"""Vector search in this process: FAISS scans 8-bit codes, and the best are scored again in float."""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product

import faiss
import numpy as np
from numpy.typing import NDArray

from placewise.encoder import DIMENSIONS
from placewise.places import PlaceType
from placewise.release.columns import Arrays, Strings
from placewise.release.place_table import WELL_KNOWN, PlaceTable
from placewise.scope import Scope
from placewise.vectors import Hit, PlaceVectors

_NAMES_PER_PLACE = 4  # how many more names than places the first scan keeps


def pack_vectors(vectors: NDArray[np.float16], tables: Arrays) -> Arrays:
    """The codes come in two tiers, the well-known places' first, so that a scan of those alone reads one run."""
    counts, known = np.diff(tables["vector.starts"]), tables["place.prominence"] >= WELL_KNOWN
    ids = np.argsort(~known.repeat(counts), kind="stable")
    low, high = vectors.min(axis=0).astype(np.float32), vectors.max(axis=0).astype(np.float32)
    bounds = np.concatenate([low, high - low])
    quantizer = _quantizer(bounds)
    chunks = np.split(ids, range(65_536, len(ids), 65_536))
    return {
        "vector.float": vectors,
        "vector.bounds": bounds,
        "vector.code": np.concatenate([quantizer.compute_codes(vectors[chunk].astype(np.float32)) for chunk in chunks]),
        "vector.code_ids": ids,
        "vector.code_starts": np.cumsum([0, *(counts * known), *(counts * ~known)]),  # for each tier, each place
    }


class FaissStore:
    """Vectors are in the order of their places, so a filter by container is a scan of part of the array."""

    def __init__(self, arrays: Arrays, places: PlaceTable) -> None:
        self._places = places
        self._keys = Strings(arrays, "vector.key")
        self._starts = arrays["vector.code_starts"].data
        self._floats, self._codes = arrays["vector.float"], arrays["vector.code"]
        self._quantizer = _quantizer(arrays["vector.bounds"])
        self._ids = arrays["vector.code_ids"]
        self._owners = np.repeat(np.arange(len(places), dtype=np.int32), np.diff(arrays["vector.starts"]))
        self._of_types = lru_cache(maxsize=None)(self._type_bitmap)  # there are only 63 sets of types
        self._replaced: dict[int, PlaceVectors] = {}

    def replacing(self, places: Mapping[int, PlaceVectors]) -> "FaissStore":
        store = copy.copy(self)
        store._replaced = {**self._replaced, **places}
        return store

    def search(self, queries: NDArray[np.float32], scopes: Sequence[Scope], count: int) -> list[list[Hit]]:
        return [self._search(query, scope, count) for query, scope in zip(queries, scopes, strict=True)]

    def _search(self, query: NDArray[np.float32], scope: Scope, count: int) -> list[Hit]:
        depth = count * _NAMES_PER_PLACE
        while True:
            ids = self._scan(query, scope, depth)
            hits = self._best_of_each_place(query, ids, count)
            if len(hits) == count or len(ids) < depth:
                break
            depth *= 4  # a few places with many names filled the list
        for place, (keys, vectors) in self._replaced.items():
            if keys and scope.admits(place, self._places):
                scores = vectors @ query
                hits.append(Hit(place, keys[int(scores.argmax())], float(scores.max())))
        return sorted(hits, key=lambda hit: -hit.score)[:count] if self._replaced else hits

    def _scan(self, query: NDArray[np.float32], scope: Scope, depth: int) -> NDArray[np.int64]:
        # An index's own search would visit every row to apply a range. Its scanner takes any run of codes.
        selector = faiss.IDSelectorBitmap(self._of_types(scope.types)) if scope.types else None
        scanner = self._quantizer.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, False, selector, False)
        scores, ids = np.full(depth, -np.inf, np.float32), np.full(depth, -1, np.int64)
        heap = faiss.swig_ptr(scores), faiss.swig_ptr(ids), depth
        scanner.set_query(faiss.swig_ptr(query))
        scanner.set_list(0, 0.0)
        tiers = (0,) if scope.well_known else (0, len(self._places))
        for tier, (low, high) in product(tiers, scope.ranges):
            start, end = self._starts[tier + low], self._starts[tier + high]
            if start < end:
                codes, row_ids = faiss.swig_ptr(self._codes[start:end]), faiss.swig_ptr(self._ids[start:end])
                scanner.scan_codes(end - start, codes, row_ids, *heap)
        # Python does not own the scanner, and claiming it with `thisown` corrupts SWIG's table of types.
        scanner.__swig_destroy__(scanner)
        return ids[ids >= 0]

    def _best_of_each_place(self, query: NDArray[np.float32], ids: NDArray[np.int64], count: int) -> list[Hit]:
        scores = self._floats[ids].astype(np.float32) @ query
        order = np.lexsort((ids, -scores))
        hits: dict[int, Hit] = {}
        ids = ids[order]
        for place, at, score in zip(self._owners[ids].tolist(), ids.tolist(), scores[order].tolist(), strict=True):
            if place not in hits and place not in self._replaced:
                hits[place] = Hit(place, self._keys[at], score)
                if len(hits) == count:
                    break
        return list(hits.values())

    def _type_bitmap(self, types: frozenset[PlaceType]) -> NDArray[np.uint8]:
        return np.packbits(np.isin(self._places.arrays["place.type"], list(types))[self._owners], bitorder="little")


def _quantizer(bounds: NDArray[np.float32]) -> "faiss.ScalarQuantizer":
    quantizer = faiss.ScalarQuantizer(DIMENSIONS, faiss.ScalarQuantizer.QT_8bit)
    faiss.copy_array_to_vector(bounds, quantizer.trained)
    return quantizer
