"""Any message, and any bytes, for every method of real servers. FUZZ_SCALE multiplies the number of examples."""

import os
import shutil
import sys
from functools import cache

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.v1 import index_service_pb2, place_service_pb2, rerank_service_pb2
from tests.servers import running

SCALE = int(os.environ.get("FUZZ_SCALE", 1))
METHODS = {
    method.name: method
    for contract in (place_service_pb2, rerank_service_pb2, index_service_pb2)
    for service in contract.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
REFUSALS = {grpc.StatusCode[name] for name in ("INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION")}

# Most values are plausible, so that a request gets past its first check.
IDS = ["geonames:2800866", "geonames:2802361", "metro:2800866", "geonames:2960316", "geonames:0"]
NAMES = ["Brussels", "Gent, BE", "Antwrpen", "zzyx town", "Люксембург", "greater liege"]
WORDS = {
    "id": IDS,
    "phrase": NAMES,
    "alias": NAMES,
    "code": ["", "BE", "lu"],
    "token": ["", "1", "²", "-1", "9" * 30, "9" * 5000],
    "release_id": ["", ".", "..", "../releases", "current", ".partial"],
}
AWKWARD = st.text(max_size=12) | st.sampled_from(
    ["\x00", " ", "%s{0}", "'\";--", "x" * 300, "é" * 20_000, "ﷺ" * 100, "😀" * 5000]
)


def mostly(usual, rare):
    return st.integers(0, 5).flatmap(lambda roll: rare if roll == 5 else usual)


def integers(bits):
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    return mostly(st.integers(0, 3), st.sampled_from([low, -1, high]) | st.integers(low, high))


def values(field):
    match field.type:
        case Field.TYPE_MESSAGE:
            return messages(field.message_type)
        case Field.TYPE_STRING:
            endings = [ending for ending in WORDS if field.name.removesuffix("s").endswith(ending)]
            return mostly(st.sampled_from(WORDS[max(endings, key=len)] if endings else ["cafe", "tire shop"]), AWKWARD)
        case Field.TYPE_BOOL:
            return st.booleans()
        case Field.TYPE_DOUBLE:
            extremes = [float("nan"), float("inf"), -float("inf"), sys.float_info.max, 5e-324, -0.0]
            return mostly(st.floats(0, 5), st.sampled_from(extremes) | st.floats())
    return integers(64 if field.type == Field.TYPE_INT64 else 32)  # enums too, which may hold any number


@cache
def messages(descriptor):
    fields = {
        field.name: st.lists(values(field), max_size=3) if field.is_repeated else values(field)
        for field in descriptor.fields
    }
    needed = {name: fields.pop(name) for name in ("id", "place_id", "alias", "query") if name in fields}
    if descriptor.name == "Origin":
        needed, fields = {}, needed | fields
    return st.fixed_dictionaries(needed, optional=fields).map(lambda given: GetMessageClass(descriptor)(**given))


@pytest.fixture(scope="module")
def send(small_home, small_source, tmp_path_factory):
    """To `placewise serve`, whose gateway passes admin calls to its indexer. No status may blame the server."""
    home = shutil.copytree(small_home, tmp_path_factory.mktemp("fuzz") / "home")
    with running("serve", home, sources=small_source) as server, grpc.insecure_channel(server.address) as channel:

        def call(name, data):
            responses = channel.unary_stream(f"/{METHODS[name].containing_service.full_name}/{name}")(data, timeout=60)
            try:
                next(responses, None)  # a watch never ends
                return grpc.StatusCode.OK
            except grpc.RpcError as error:
                is_ahead = error.code() is grpc.StatusCode.UNAVAILABLE and "min_edit_revision" in error.details()
                assert error.code() in REFUSALS or is_ahead, f"{error}\n{server.log()[-2000:]}"
                return error.code()
            finally:
                responses.cancel()

        yield call
        assert not server.events("a worker ended")


@pytest.mark.parametrize("name", [name for name in METHODS if name != "RefreshIndex"])
@settings(max_examples=10 * SCALE)
@given(st.data())
def test_any_message_whole_or_damaged(send, name, data):
    message = data.draw(messages(METHODS[name].input_type)).SerializeToString()
    send(name, message)
    start = data.draw(st.integers(0, len(message)))
    send(name, message[:start] + data.draw(st.binary(max_size=6)) + message[start + data.draw(st.integers(0, 3)) :])


@pytest.mark.parametrize("name", METHODS)
def test_bytes_that_are_no_message(send, name):
    assert send(name, b"\x0a\xff") is grpc.StatusCode.INVALID_ARGUMENT


@pytest.fixture(scope="module")
def folder(small_source, tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    shutil.copy(small_source, path / "good.jsonl")
    (path / "empty.csv").touch()
    for name in ("junk.csv", "junk.zip", "junk.parquet", "junk/model.onnx", "junk/ranker.json"):
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_bytes(bytes(range(256)))
    return path


@settings(max_examples=2 * SCALE)  # each starts a process
@given(st.data())
def test_a_refresh_from_any_files(send, folder, data):
    """Its fields are paths that the server reads, so they are drawn from inside one folder."""
    names = ["missing", "a\0b", "x" * 300, "good.jsonl/inner", *sorted(path.name for path in folder.iterdir())]
    paths = st.sampled_from(names).map(lambda name: f"{folder}/{name}")
    field = data.draw(st.sampled_from(["sources", "alias_paths", "metros_path", "models_path"]))
    value = data.draw(paths if field.endswith("path") else st.lists(paths, min_size=1, max_size=2))
    send("RefreshIndex", index_service_pb2.RefreshIndexRequest(**{field: value}).SerializeToString())
