"""Writing a release's collection, which holds one entity for each name of each place.

Milvus refuses to search a collection without an index, so the index is made last and marks the collection as whole.
A release's own entity has its position as its id, and an edited one a hash of its contents. So ids alone show what
differs, and a place's new entities can go in before its old ones leave.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue
from numpy.typing import NDArray
from pymilvus.grpc_gen import common_pb2, milvus_pb2, schema_pb2
from xxhash import xxh3_64_intdigest

from placewise.encoder import DIMENSIONS
from placewise.errors import UnavailableError
from placewise.parts import in_parts
from placewise.release.columns import Strings
from placewise.release.place_table import WELL_KNOWN
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.vectors import PlaceVectors
from placewise.vectors.milvus_connection import Connection, RefusedError, columns, parameters

_BATCH = 4096  # entities in a write, or places in a query
_WORK_TIMEOUT_S, _LOAD_TIMEOUT_S = 120, 600
_EDITED = 1 << 62  # set in the id of an edited entity
_NO_INDEX = 700  # Milvus's code
_FIELDS = [
    schema_pb2.FieldSchema(name="id", data_type="Int64", is_primary_key=True),
    schema_pb2.FieldSchema(name="place", data_type="Int32"),
    schema_pb2.FieldSchema(name="type", data_type="Int8"),
    schema_pb2.FieldSchema(name="well_known", data_type="Bool"),
    schema_pb2.FieldSchema(name="key", data_type="VarChar", type_params=parameters(max_length=65_535)),
    schema_pb2.FieldSchema(name="vector", data_type="FloatVector", type_params=parameters(dim=DIMENSIONS)),
]


class _Entity(NamedTuple):
    id: int
    place: int
    key: str
    vector: NDArray[np.floating]


class MilvusWriter:
    """Every method raises UnavailableError if Milvus fails, and can be called again.

    Calls for different releases may overlap. Those for one release must take turns, each with its latest snapshot.
    """

    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._probe_timeout_s = settings.backend_timeout_s
        self._written: dict[str, dict[int, PlaceVectors]] = {}  # each release's edits in Milvus, if known

    def ensure(self, snapshot: Snapshot) -> None:
        """Returns once the collection is searchable and holds just the snapshot's vectors. Cheap if it already does."""
        collection = self._collection(snapshot.manifest.id)
        wanted = {row: place.vectors for row, place in snapshot.edited.items() if place.vectors}
        written = self._written.pop(snapshot.manifest.id, None)
        if whole := collection.is_whole():
            collection.load()
            if written is None:
                collection.reconcile(snapshot, {*wanted, *collection.edited_places()})
            elif differing := [row for row in written | wanted if written.get(row) is not wanted.get(row)]:
                collection.reconcile(snapshot, differing)
        counts = np.diff(snapshot.places.arrays["vector.starts"])
        counts[list(wanted)] = [len(own.keys) for own in wanted.values()]
        # The quick read may trail, so a strong one confirms a loss before a live collection is dropped.
        if not whole or all(collection.count(level) < counts.sum() for level in ("Bounded", "Strong")):
            collection.fill(snapshot)
        self._written[snapshot.manifest.id] = wanted

    def upsert(self, snapshot: Snapshot, rows: Collection[int]) -> None:
        """Gives the places the snapshot's vectors, and returns once searches see them."""
        collection = self._collection(snapshot.manifest.id)
        written = self._written.pop(snapshot.manifest.id, None)
        collection.load()
        collection.reconcile(snapshot, rows)
        if written is not None:
            written.update((row, own) for row in rows if (own := _edited_vectors(snapshot, row)))
            self._written[snapshot.manifest.id] = written

    def drop(self, release_id: str) -> None:
        self._written.pop(release_id, None)
        self._collection(release_id).drop()

    def _collection(self, release_id: str) -> "_Collection":
        return _Collection(self._connection, self._connection.collection(release_id), self._probe_timeout_s)


class _Collection:
    def __init__(self, connection: Connection, name: str, probe_timeout_s: float) -> None:
        self._connection, self._name, self._probe_timeout_s = connection, name, probe_timeout_s

    def is_whole(self) -> bool:
        try:
            return self._exists() and bool(self._send("DescribeIndex").index_descriptions)
        except RefusedError as error:
            if error.code == _NO_INDEX:
                return False
            raise

    def drop(self) -> None:
        if self._exists():
            self._send("DropCollection")

    def fill(self, snapshot: Snapshot) -> None:
        self.drop()
        schema = schema_pb2.CollectionSchema(name=self._name, fields=_FIELDS)
        self._send("CreateCollection", schema=schema.SerializeToString(), consistency_level="Bounded")
        # The well-known places go first, so that a scan of those alone reads one run.
        rows = np.argsort(snapshot.places.arrays["place.prominence"] < WELL_KNOWN, kind="stable").tolist()
        self._insert(snapshot, _entities(snapshot, rows))
        self._connection.send("Flush", milvus_pb2.FlushRequest(collection_names=[self._name]), _WORK_TIMEOUT_S)
        index = parameters(index_type="FLAT", metric_type="IP", params="{}")
        self._send("CreateIndex", field_name="vector", extra_params=index)
        self.load()
        self.count("Strong")

    def load(self) -> None:
        expires = time.monotonic() + _LOAD_TIMEOUT_S
        while (state := self._state()) != common_pb2.LoadStateLoaded:
            if time.monotonic() > expires:
                raise UnavailableError(f"Milvus has not loaded {self._name} in {_LOAD_TIMEOUT_S} s")
            if state != common_pb2.LoadStateLoading:
                self._send("LoadCollection")
            time.sleep(0.05)

    def reconcile(self, snapshot: Snapshot, rows: Iterable[int]) -> None:
        self.count("Strong")
        for part in in_parts(sorted(rows), _BATCH):
            stored = set(self._query(f"({part[0]} <= place <= {part[-1]}) and place in {part}", "id"))
            wanted = {entity.id: entity for entity in _entities(snapshot, part)}
            self._insert(snapshot, (entity for entity in wanted.values() if entity.id not in stored))
            for ids in in_parts(stored - wanted.keys(), _BATCH):
                self._send("Delete", expr=f"id in {ids}")
        self.count("Strong")

    def edited_places(self) -> Sequence[int]:
        return self._query(f"id >= {_EDITED}", "place", "Strong")

    def count(self, consistency: str) -> int:
        """A strong read returns once every earlier write is visible, to weaker reads too."""
        return self._query("", "count(*)", consistency)[0]

    def _query(self, condition: str, field: str, consistency: str = "Bounded") -> Sequence[int]:
        response = self._send("Query", expr=condition, output_fields=[field], consistency_level=consistency)
        values: Sequence[int] = columns(response.fields_data).get(field, ())
        return values

    def _insert(self, snapshot: Snapshot, entities: Iterable[_Entity]) -> None:
        for batch in in_parts(entities, _BATCH):
            self._send("Insert", fields_data=_field_data(snapshot, batch), num_rows=len(batch))

    def _exists(self) -> bool:
        return bool(self._state() != common_pb2.LoadStateNotExist)

    def _state(self) -> int:
        """Every operation starts here, so a server that does not answer fails it quickly."""
        request = milvus_pb2.GetLoadStateRequest(collection_name=self._name)
        return int(self._connection.send("GetLoadState", request, self._probe_timeout_s).state)

    def _send(self, method: str, **fields: object) -> Any:
        request = getattr(milvus_pb2, f"{method}Request")(collection_name=self._name, **fields)
        return self._connection.send(method, request, _WORK_TIMEOUT_S)


def _edited_vectors(snapshot: Snapshot, row: int) -> PlaceVectors | None:
    return snapshot.edited[row].vectors if row in snapshot.edited else None


def _entities(snapshot: Snapshot, rows: Iterable[int]) -> Iterator[_Entity]:
    arrays = snapshot.places.arrays
    keys, starts, vectors = Strings(arrays, "vector.key"), arrays["vector.starts"].data, arrays["vector.float"]
    for row in rows:
        if own := _edited_vectors(snapshot, row):
            for key, vector in zip(*own, strict=True):
                digest = xxh3_64_intdigest(key.encode() + vector.tobytes(), seed=row)
                yield _Entity(_EDITED | digest >> 2, row, key, vector)
        else:
            yield from (_Entity(at, row, keys[at], vectors[at]) for at in range(starts[row], starts[row + 1]))


def _field_data(snapshot: Snapshot, entities: list[_Entity]) -> list[Any]:
    ids, rows, keys, vectors = map(list, zip(*entities, strict=True))
    arrays = snapshot.places.arrays
    # Packed floats and bytes have one wire form, which spares making a Python float of each.
    floats = schema_pb2.FloatArray.FromString(BytesValue(value=np.array(vectors, "<f4").tobytes()).SerializeToString())
    values = [
        {"scalars": {"long_data": {"data": ids}}},
        {"scalars": {"int_data": {"data": rows}}},
        {"scalars": {"int_data": {"data": arrays["place.type"][rows].tolist()}}},
        {"scalars": {"bool_data": {"data": (arrays["place.prominence"][rows] >= WELL_KNOWN).tolist()}}},
        {"scalars": {"string_data": {"data": keys}}},
        {"vectors": {"dim": DIMENSIONS, "float_vector": floats}},
    ]
    return [
        schema_pb2.FieldData(field_name=field.name, type=field.data_type, **value)
        for field, value in zip(_FIELDS, values, strict=True)
    ]
