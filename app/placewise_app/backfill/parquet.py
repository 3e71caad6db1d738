"""Parquet. Columns pass through Arrow with their types, metadata and compression."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from placewise.errors import PlacewiseError
from placewise_app.backfill.table import Cell, Report, find_column
from placewise_app.backfill.tags import Tags

MOST_BATCH_ROWS, MOST_BATCH_BYTES = 1 << 16, 1 << 26
_IDS = pa.list_(pa.field("element", pa.string()))
_TYPES = {"confidence": pa.float64(), "ancestor_ids": _IDS, "other_ids": _IDS, "other_ancestor_ids": _IDS}
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {
    pa.string(): "string",
    pa.float64(): "double",
    _IDS: {"type": "array", "elementType": "string", "containsNull": True},
}


class Parquet:
    warnings = ()

    def __init__(self, path: Path, column: str) -> None:
        self._path = path
        with self._opened() as file:
            self.headings: list[str] = file.schema_arrow.names
        self._column = self.headings[find_column(path, self.headings, column)]

    def cells(self, report: Report) -> Iterator[Cell]:
        with self._opened() as file:
            for batch in _batches(file, report, [self._column]):
                yield from self._cells(batch)

    def encode(self, headings: Sequence[str], tags: Tags) -> Tags:
        return tags

    def copy(
        self, output: BinaryIO, headings: Sequence[str], encoded: Callable[[Cell], object], report: Report
    ) -> None:
        added = [pa.field(name, _TYPES.get(tag, pa.string())) for name, tag in zip(headings, Tags._fields, strict=True)]
        with self._opened(self._int96_unit()) as file:
            schema = pa.schema([*file.schema_arrow, *added], _with_spark_fields(file.schema_arrow.metadata, added))
            with pq.ParquetWriter(output, schema, **_storage(file)) as writer:
                for batch in _batches(file, report):
                    cells = self._cells(batch)
                    rows = list(map(encoded, cells))
                    # Each distinct phrase's tags are converted once, and Arrow repeats them.
                    distinct: dict[Cell, Any] = dict(zip(cells, rows, strict=True))
                    positions = {cell: at for at, cell in enumerate(distinct)}
                    tags = pa.array(map(tuple, distinct.values()), pa.struct(added))
                    columns = tags.take(pa.array([positions[cell] for cell in cells])).flatten()
                    writer.write_batch(pa.record_batch([*batch.columns, *columns], schema=schema))
                # A file can hold metadata beside its schema's.
                known = {b"ARROW:schema", *(schema.metadata or ())}
                if rest := {key: text for key, text in (file.metadata.metadata or {}).items() if key not in known}:
                    writer.add_key_value_metadata(rest)

    def _cells(self, batch: pa.RecordBatch) -> list[Cell]:
        column = batch.column(self._column)
        try:
            cells: list[Cell] = column.cast(pa.large_string()).to_pylist()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise PlacewiseError(f"{self._path}: {self._column!r} holds {column.type}, not UTF-8 text") from error
        return [None if cell == "nan" else cell for cell in cells] if pa.types.is_floating(column.type) else cells

    def _int96_unit(self) -> str:
        """Spark's and Hive's old timestamps hold more than Arrow's: as nanoseconds, the year 9999 would wrap around."""
        with self._opened("ns") as fine, self._opened("us") as wide:
            if not (paths := [column.path for column in fine.schema if column.physical_type == "INT96"]):
                return "ns"
            for nanos, micros in zip(*(_batches(file, lambda _: None, paths) for file in (fine, wide)), strict=True):
                if not nanos.cast(micros.schema, safe=False).equals(micros):
                    return "us"
        return "ns"

    @contextmanager
    def _opened(self, int96_unit: str = "ns") -> Iterator[pq.ParquetFile]:
        try:
            options = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": int96_unit}
            with pq.ParquetFile(self._path, **options) as file:
                yield file
        except pa.ArrowException as error:
            raise PlacewiseError(f"{self._path} cannot be copied as Parquet: {error}") from error


def _batches(file: pq.ParquetFile, report: Report, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    done = 0
    for at in range(file.num_row_groups):
        group = file.metadata.row_group(at)
        size = min(MOST_BATCH_ROWS, 1 + MOST_BATCH_BYTES * group.num_rows // (group.total_byte_size + 1))
        for batch in file.iter_batches(size, [at], columns):
            yield batch
            done += len(batch)
            report(done / file.metadata.num_rows)


def _storage(file: pq.ParquetFile) -> dict[str, object]:
    """The writer's options that store values as the file does."""
    stored = {(column.physical_type, column.logical_type.type) for column in file.schema}
    codec = file.metadata.row_group(0).column(0).compression if file.num_row_groups else "SNAPPY"
    return {
        "compression": "NONE" if codec == "UNCOMPRESSED" else codec,
        "use_deprecated_int96_timestamps": ("INT96", "NONE") in stored,
        "use_compliant_nested_type": False,  # so that the elements of lists keep their names
        "store_decimal_as_integer": not stored.isdisjoint([("INT32", "DECIMAL"), ("INT64", "DECIMAL")]),
    }


def _with_spark_fields(metadata: dict[bytes, bytes] | None, added: list[pa.Field]) -> dict[bytes, bytes] | None:
    """Spark trusts its own copy of the schema, and would not show the added columns."""
    if not metadata or _SPARK_SCHEMA not in metadata:
        return metadata
    schema = orjson.loads(metadata[_SPARK_SCHEMA])
    schema["fields"] += [
        {"name": field.name, "type": _SPARK_TYPES[field.type], "nullable": True, "metadata": {}} for field in added
    ]
    return metadata | {_SPARK_SCHEMA: orjson.dumps(schema)}
