"""Vector search in this process: FAISS scans 8-bit codes, and the best are scored again in float."""

import copy
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import faiss
import numpy as np
from numpy.typing import NDArray

from placewise.encoder import DIMENSIONS
from placewise.places import PlaceType
from placewise.release.columns import Arrays, Strings
from placewise.release.place_table import WELL_KNOWN, PlaceTable
from placewise.scope import Scope
from placewise.vectors import Hit, PlaceVectors
from placewise.vectors.blocks import Run, likeliest_blocks

_NAMES_PER_PLACE = 4  # how many more names than places the first scan keeps
_CODES_PER_THREAD, _THREADS = 600_000, min(os.cpu_count() or 1, 4)  # fewer codes would not repay a thread's start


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
    """Codes are in the order of their slots, each tier's places in turn, so a filter by container scans a few runs.

    Edited places have their codes in a second array in that order. Its ids are the slots, counted on from the
    release's last vector.
    """

    def __init__(self, arrays: Arrays, places: PlaceTable) -> None:
        self._places = places
        self._keys, self._floats = Strings(arrays, "vector.key"), arrays["vector.float"]
        self._first_vectors, self._first_codes = arrays["vector.starts"], arrays["vector.code_starts"].data
        self._quantizer, self._spreads = _quantizer(arrays["vector.bounds"]), arrays["vector.bounds"][DIMENSIONS:]
        self._released = Run(arrays["vector.code"], arrays["vector.code_ids"])
        self._edited = Run(np.empty((0, DIMENSIONS), np.uint8), np.empty(0, np.int64))
        self._replaced: dict[int, PlaceVectors] = {}
        self._of_types = lru_cache(maxsize=None)(self._type_bitmap)  # there are only 63 sets of types

    def replacing(self, places: Mapping[int, PlaceVectors]) -> "FaissStore":
        rows, earlier = np.fromiter(places, np.int64), self._edited
        obscure = self._places.arrays["place.prominence"][rows] < WELL_KNOWN
        new = len(self._floats) + obscure * len(self._places) + rows
        vectors = [np.empty((0, DIMENSIONS), np.float32), *(own.vectors for own in places.values())]
        codes = np.concatenate(
            [earlier.codes, self._quantizer.compute_codes(np.concatenate(vectors, dtype=np.float32))]
        )
        ids = np.concatenate([earlier.ids, new.repeat([len(own.keys) for own in places.values()])])
        order = np.argsort(ids, kind="stable")
        order = order[(order >= len(earlier.ids)) | ~np.isin(ids[order], new)]  # without these places' earlier edits
        store = copy.copy(self)
        store._edited, store._replaced = Run(codes.take(order, axis=0), ids[order]), {**self._replaced, **places}
        return store

    def search(self, queries: NDArray[np.float32], scopes: Sequence[Scope], count: int) -> list[list[Hit]]:
        alike = defaultdict(list)
        for at, (ranges, *rest) in enumerate(scopes):
            alike[*ranges, *rest].append(at)
        # An edited place's old codes are still scanned, and take room in the list.
        depth = count * _NAMES_PER_PLACE * (len(self._floats) + len(self._edited.ids)) // len(self._floats)
        found: dict[int, list[Hit]] = {}
        for own in alike.values():
            found.update(zip(own, self._search(queries[own], scopes[own[0]], count, depth), strict=True))
        return [found[at] for at in range(len(queries))]

    def _search(self, queries: NDArray[np.float32], scope: Scope, count: int, depth: int) -> list[list[Hit]]:
        runs, found, crowded = self._runs(scope), [], []
        # The blocks that are best over all may hold no place of the types.
        narrowed = [runs] * len(queries) if scope.types else likeliest_blocks(runs, queries * self._spreads, depth)
        for at, (query, own) in enumerate(zip(queries, narrowed, strict=True)):
            ids = self._shortlist(query, own, scope.types, depth)
            found.append(self._best_of_each_place(query, ids, count))
            if len(found[at]) < count and len(ids) == depth:  # a few places with many names filled the list
                crowded.append(at)
        if crowded:
            for at, hits in zip(crowded, self._search(queries[crowded], scope, count, 4 * depth), strict=True):
                found[at] = hits
        return found

    def _runs(self, scope: Scope) -> list[Run]:
        tiers = (0,) if scope.well_known else (0, len(self._places))
        slots = [(tier + low, tier + high) for tier in tiers for low, high in scope.ranges]
        bounds = [(self._released, self._first_codes[low], self._first_codes[high]) for low, high in slots]
        if self._replaced and slots:
            edited = self._edited.ids.searchsorted(np.add(slots, len(self._floats))).tolist()
            bounds += [(self._edited, start, end) for start, end in edited]
        return [Run(codes[start:end], ids[start:end]) for (codes, ids), start, end in bounds if start < end]

    def _shortlist(
        self, query: NDArray[np.float32], runs: Sequence[Run], types: frozenset[PlaceType], depth: int
    ) -> NDArray[np.int64]:
        """The ids of the best codes, ascending. Memory bounds a long scan, and each core has its own way there."""
        scan = partial(self._scan, query, self._of_types(types) if types else None, depth)
        if (threads := min(sum(len(run.ids) for run in runs) // _CODES_PER_THREAD, _THREADS)) < 2:
            ids = scan(runs)[1]
        else:
            shares = (map(Run, np.array_split(codes, threads), np.array_split(ids, threads)) for codes, ids in runs)
            with ThreadPoolExecutor(threads) as pool:
                scores, ids = map(np.concatenate, zip(*pool.map(scan, zip(*shares, strict=True)), strict=True))
            ids = ids[np.lexsort((ids, -scores))[:depth]]
        return np.sort(ids[ids >= 0])

    def _scan(
        self, query: NDArray[np.float32], allowed: NDArray[np.uint8] | None, depth: int, runs: Sequence[Run]
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        # An index's own search would visit every row to apply a range. Its scanner takes any run of codes.
        selector = None if allowed is None else faiss.IDSelectorBitmap(allowed)
        scanner = self._quantizer.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, False, selector, False)
        scores, best = np.full(depth, -np.inf, np.float32), np.full(depth, -1, np.int64)
        heap = faiss.swig_ptr(scores), faiss.swig_ptr(best), depth
        scanner.set_query(faiss.swig_ptr(query))
        scanner.set_list(0, 0.0)
        for codes, ids in runs:
            scanner.scan_codes(len(ids), faiss.swig_ptr(codes), faiss.swig_ptr(ids), *heap)
        # Python does not own the scanner, and claiming it with `thisown` corrupts SWIG's table of types.
        scanner.__swig_destroy__(scanner)
        return scores, best

    def _best_of_each_place(self, query: NDArray[np.float32], ids: NDArray[np.int64], count: int) -> list[Hit]:
        released = ids.searchsorted(len(self._floats))
        ids, edited = ids[:released], ids[released:]
        # Not a matrix product, whose rounding depends on a row's position: equal vectors must tie.
        scores = np.vecdot(self._floats.take(ids, axis=0).astype(np.float32), query)
        owners = self._first_vectors.searchsorted(ids, "right") - 1
        order = np.argsort(-scores, kind="stable")
        hits: dict[int, Hit] = {}
        for place, at, score in zip(owners[order].tolist(), ids[order].tolist(), scores[order].tolist(), strict=True):
            if place not in hits and place not in self._replaced:
                hits[place] = Hit(place, self._keys[at], score)
                if len(hits) == count:
                    break
        if not len(edited):
            return list(hits.values())
        for place in set(((edited - len(self._floats)) % len(self._places)).tolist()):
            keys, vectors = self._replaced[place]
            own = vectors.dot(query).tolist()
            hits[place] = Hit(place, keys[own.index(max(own))], max(own))
        return sorted(hits.values(), key=lambda hit: (-hit.score, hit.place))[:count]

    def _type_bitmap(self, types: frozenset[PlaceType]) -> NDArray[np.uint8]:
        """By id."""
        allowed = np.isin(self._places.arrays["place.type"], list(types))
        by_id = np.concatenate([allowed.repeat(np.diff(self._first_vectors)), allowed, allowed])
        return np.packbits(by_id, bitorder="little")


def _quantizer(bounds: NDArray[np.float32]) -> "faiss.ScalarQuantizer":
    quantizer = faiss.ScalarQuantizer(DIMENSIONS, faiss.ScalarQuantizer.QT_8bit)
    faiss.copy_array_to_vector(bounds, quantizer.trained)
    return quantizer
