"""Both clients against the real gateway."""

import inspect
import subprocess
import sys
from itertools import count, islice

import pytest

from placewise import errors
from placewise.client import BATCH_SIZE, AsyncClient, Client, standardize_request

OSLO, PARIS_TEXAS = "geonames:3143244", "geonames:4717560"


def test_every_method(connect, address):
    client = connect(address)
    assert client.standardize("Oslo").filter_ids == [OSLO]
    assert client.get_place("geonames:2921044", "de").name == "Deutschland"
    assert [place and place.id for place in client.batch_get_places([OSLO, "none"] * 300)] == [OSLO, None] * 300
    members = [place.id for place in client.list_members("metro:5128581")]
    assert len(members) == len(set(members)) > BATCH_SIZE
    candidates = [{"id": "a", "categories": ["Cafe"]}, {"id": "b", "categories": ["Tire shop"]}]
    assert [result.id for result in client.rerank("flat tire", candidates, top_n=1).results] == ["b"]
    assert client.get_info().limits.max_batch_size >= BATCH_SIZE


def test_the_clients_have_the_same_methods():
    def methods(kind):
        return {name: inspect.signature(each).parameters for name, each in vars(kind).items() if name[0] != "_"}

    assert methods(Client) == methods(AsyncClient)


def test_options_apply_to_phrases_and_requests_and_change_neither(connect, address):
    client, request = connect(address), standardize_request("Paris", top_k=1)
    texan = {"within_place_id": "geonames:4736286", "types": ["city"]}
    assert client.standardize("Paris", **texan).filter_ids == [PARIS_TEXAS]
    assert [each.filter_ids for each in client.batch_standardize(["Paris", request], **texan)] == [[PARIS_TEXAS]] * 2
    assert request == standardize_request("Paris", top_k=1)


def test_a_long_batch_keeps_its_order_and_its_bad_items(connect, address):
    phrases = ["Oslo", "x" * 300, "Paris, TX"] * BATCH_SIZE
    answers = connect(address, connections=2).batch_standardize(phrases)
    expected = [([OSLO], False), ([], True), ([PARIS_TEXAS], False)] * BATCH_SIZE
    assert [(each.filter_ids, each.HasField("error")) for each in answers] == expected


def test_a_stream_reads_a_bounded_way_ahead(connect, address):
    read = count()
    answers = connect(address).stream_standardize("Oslo" for _ in read)
    assert [each.filter_ids for each in islice(answers, BATCH_SIZE + 1)][-1] == [OSLO]
    assert next(read) == 3 * BATCH_SIZE


def test_a_string_is_not_a_batch_of_letters(connect, address):
    with pytest.raises(TypeError, match="not one string"):
        connect(address).batch_standardize("Oslo")


def test_a_wrong_request_is_a_typed_error(connect, address):
    client = connect(address)
    with pytest.raises(errors.NotFoundError, match="geonames:0"):
        next(client.list_members("geonames:0"))
    with pytest.raises(errors.InvalidArgumentError) as raised:
        client.standardize("Oslo", top_k=51)
    assert raised.value.field == "top_k"


def test_importing_loads_only_grpcio_and_protobuf():
    def packages(modules):
        names = subprocess.check_output(
            [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True
        )
        return {name.partition(".")[0] for name in names.split()} - sys.stdlib_module_names

    assert packages("placewise.client") - packages("grpc, google.protobuf.descriptor_pb2") == {"placewise"}
