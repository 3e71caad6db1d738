"""Vector search in Milvus: a FLAT scan of the release's collection, with the scope as its filter."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from pymilvus.grpc_gen import common_pb2, milvus_pb2

from placewise.breaker import Breaker
from placewise.scope import Scope
from placewise.settings import Settings
from placewise.vectors import Hit, PlaceVectors
from placewise.vectors.milvus_connection import Connection, columns, parameters

_NAMES_PER_PLACE = 8  # how many more names than places the first scan keeps
_DEEPEST = 16_384  # Milvus's limit
_QUERIES = 16  # in one request, which must fit the timeout
_LISTED = 32  # the longest range whose rows are listed. Each longer one costs Milvus a pass over the column


class MilvusStore:
    def __init__(self, release_id: str, place_count: int, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._collection = self._connection.collection(release_id)
        self._place_count = place_count
        self._breaker = Breaker("Milvus", settings.backend_timeout_s)

    def replacing(self, places: Mapping[int, PlaceVectors]) -> "MilvusStore":
        """The indexer publishes an edit only once its vectors are visible in the collection."""
        return self

    def search(self, queries: NDArray[np.float32], scopes: Sequence[Scope], count: int) -> list[list[Hit]]:
        found: list[list[Hit]] = [[] for _ in scopes]
        by_filter = defaultdict(list)
        for at, scope in enumerate(scopes):
            if scope.ranges:
                by_filter[expression(scope, self._place_count)].append(at)
        for condition, waiting in by_filter.items():
            depth = min(count * _NAMES_PER_PLACE, _DEEPEST)
            while waiting:
                crowded = []  # a few places with many names filled their lists
                for at, names in zip(waiting, self._scan(queries[waiting], condition, depth), strict=True):
                    found[at] = _best_of_each_place(names, count)
                    if len(found[at]) < count and len(names) == depth < _DEEPEST:
                        crowded.append(at)
                waiting, depth = crowded, min(depth * 4, _DEEPEST)
        return found

    def _scan(self, queries: NDArray[np.float32], condition: str, depth: int) -> Iterator[list[tuple[int, str, float]]]:
        for part in np.split(queries, range(_QUERIES, len(queries), _QUERIES)):
            vectors = common_pb2.PlaceholderValue(tag="$0", type="FloatVector", values=map(np.ndarray.tobytes, part))
            request = milvus_pb2.SearchRequest(
                collection_name=self._collection,
                placeholder_group=common_pb2.PlaceholderGroup(placeholders=[vectors]).SerializeToString(),
                nq=len(part),
                dsl=condition,
                dsl_type="BoolExprV1",
                output_fields=["place", "key"],
                search_params=parameters(anns_field="vector", metric_type="IP", topk=depth, params="{}"),
                consistency_level="Bounded",
            )
            with self._breaker.attempt() as timeout_s:
                results = self._connection.send("Search", request, timeout_s).results
            fields = columns(results.fields_data)
            names = list(zip(fields.get("place", ()), fields.get("key", ()), results.scores, strict=True))
            for start, end in pairwise(accumulate(results.topks or [0] * len(part), initial=0)):
                yield names[start:end]


def expression(scope: Scope, place_count: int) -> str:
    """Made of integers alone."""
    conditions = ["well_known == true"] if scope.well_known else []
    first, last = scope.ranges[0][0], scope.ranges[-1][1]
    if (first, last) != (0, place_count):
        conditions.append(f"({first} <= place < {last})")  # first, so that Milvus skips the rest outside it
    if len(scope.ranges) > 1:
        listed = [row for start, end in scope.ranges if end - start <= _LISTED for row in range(start, end)]
        spans = [f"({start} <= place < {end})" for start, end in scope.ranges if end - start > _LISTED]
        conditions.append(_any_of([*spans, f"place in {listed}"] if listed else spans))
    if scope.types:
        conditions.append(f"type in {sorted(map(int, scope.types))}")
    return " and ".join(conditions)


def _any_of(conditions: list[str]) -> str:
    """As a balanced tree: a chain of hundreds would pass the limits on nesting."""
    half = len(conditions) // 2
    return f"({_any_of(conditions[:half])} or {_any_of(conditions[half:])})" if half else conditions[0]


def _best_of_each_place(names: list[tuple[int, str, float]], count: int) -> list[Hit]:
    hits: dict[int, Hit] = {}
    for name in sorted(names, key=lambda name: (-name[2], name[0])):
        if name[0] not in hits:
            hits[name[0]] = Hit(*name)
            if len(hits) == count:
                break
    return list(hits.values())
