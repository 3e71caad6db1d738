import json
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.errors import PlacewiseError

IDS = {"Boston, MA": "geonames:4930956", "Köln": "geonames:2886242", "": None, None: None}
COLUMNS = {
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.timestamp("ns", "Asia/Tokyo"): st.integers(0, 2**62),
    pa.decimal128(9, 2): st.just(Decimal("1.10")),
    pa.binary(): st.binary(max_size=3),
    pa.map_(pa.string(), pa.list_(pa.int8())): st.just([("a", [1, None])]),
}


@settings(max_examples=20)
@given(
    rows=st.lists(st.tuples(st.sampled_from(list(IDS)), *(st.none() | each for each in COLUMNS.values())), max_size=7),
    text=st.sampled_from([pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())]),
)
def test_types_values_and_metadata_stay(fill, tmp_path_factory, rows, text):
    others = (pa.field(name, kind, metadata={"unit": "x"}) for name, kind in zip("aab c", COLUMNS, strict=True))
    schema = pa.schema([("location", text), *others], {"owner": "finance"})
    table = pa.table(
        [pa.array([row[at] for row in rows], field.type) for at, field in enumerate(schema)], schema=schema
    )
    source, output = (tmp_path_factory.getbasetemp() / name for name in ("in.parquet", "out.parquet"))
    with pq.ParquetWriter(source, schema, compression="zstd", store_decimal_as_integer=True) as writer:
        writer.write_table(table, row_group_size=3)
        writer.add_key_value_metadata({"beside": "the schema"})
    fill(source, output=output)
    before, after = pq.ParquetFile(source), pq.ParquetFile(output)
    assert after.read().select(range(len(schema))).equals(before.read(), check_metadata=True)
    assert after.read()["place_id"].to_pylist() == [IDS[row[0]] for row in rows]
    assert after.metadata.metadata[b"beside"] == b"the schema"
    assert all(mine.equals(theirs) for mine, theirs in zip(after.schema, before.schema, strict=False))
    assert not rows or after.metadata.row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize(("unit", "moment"), [("us", datetime(9999, 12, 31)), ("ns", 1_700_000_000_000_000_001)])
def test_sparks_timestamps_and_schema(fill, tmp_path, unit, moment):
    key, path = b"org.apache.spark.sql.parquet.row.metadata", tmp_path / "a.parquet"
    table = pa.table({"location": ["Köln"], "until": pa.array([moment], pa.timestamp(unit))})
    with pq.ParquetWriter(path, table.schema, use_deprecated_int96_timestamps=True, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({key: json.dumps({"fields": [{"name": name} for name in table.column_names]})})
    fill(path)
    file = pq.ParquetFile(path, coerce_int96_timestamp_unit=unit)
    assert file.schema[1].physical_type == "INT96"
    assert file.read()["until"].equals(table["until"])
    assert [field["name"] for field in json.loads(file.metadata.metadata[key])["fields"]] == file.schema_arrow.names


def test_columns_that_are_not_text(fill, tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"location": [1.5, float("nan")], "towns": [["Köln"], []]}), path)
    assert fill(path).statuses == {"numeric": 1, "empty": 1}
    with pytest.raises(PlacewiseError, match="'towns' holds list"):
        fill(path, "towns")
    path.write_text("location\nKöln\n")
    with pytest.raises(PlacewiseError, match="as Parquet"):
        fill(path)
