"""Deadlines, statuses, retries, balancing, TLS and metadata, against real gRPC servers that follow a script."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import trustme
from opentelemetry import propagate, trace

from placewise import errors
from placewise.channels import open_channel
from placewise.client import BATCH_SIZE, Client, Tls
from placewise.v1 import index_service_pb2 as index
from placewise.v1.index_service_pb2_grpc import IndexServiceStub


def failing(code):
    return lambda context: context.abort(grpc.StatusCode[code], "as scripted")


def until_abandoned(context):
    over = threading.Event()
    if context.add_callback(over.set):
        over.wait(60)


@pytest.mark.parametrize(
    ("code", "kind", "attempts"),
    [
        ("UNAVAILABLE", errors.ServerUnavailableError, 4),
        ("RESOURCE_EXHAUSTED", errors.OverloadedError, 1),
        ("UNAUTHENTICATED", errors.UnauthenticatedError, 1),
        ("INTERNAL", errors.ServerError, 1),
    ],
)
def test_a_status_is_a_typed_error(connect, scripted, code, kind, attempts):
    server = scripted(failing(code))
    with pytest.raises(errors.ServerError, match="as scripted") as raised:
        connect(server.address).batch_standardize(["Oslo"])
    assert (type(raised.value), raised.value.code, len(server.calls)) == (kind, code, attempts)


def test_too_large_a_request_is_not_overload(connect, scripted):
    with pytest.raises(errors.ServerError, match="larger than max") as raised:
        connect(scripted().address).standardize("x" * 2**22)
    assert type(raised.value) is errors.ServerError


def test_the_default_deadline_and_a_calls_own(connect, scripted):
    with pytest.raises(errors.DeadlineExceededError):
        connect(scripted(until_abandoned).address, timeout_s=0.05).get_info()
    remaining = []
    client = connect(scripted(lambda context: remaining.append(context.time_remaining())).address, timeout_s=100)
    client.standardize("Oslo")
    client.batch_standardize(["Oslo"], timeout_s=1000)
    assert [round(seconds / 100) for seconds in remaining] == [1, 10]


def test_parts_overlap_and_a_failure_cancels_the_rest(connect, scripted):
    both, cancelled = threading.Barrier(2, timeout=30), threading.Event()
    numbers = iter("12")

    def script(context):
        both.wait()
        if ("part", "1") in context.invocation_metadata():
            context.abort(grpc.StatusCode.INTERNAL, "as scripted")
        until_abandoned(context)
        cancelled.set()

    client = connect(scripted(script).address, 100, propagate=lambda headers: headers.update(part=next(numbers)))
    with pytest.raises(errors.ServerError, match="as scripted") as raised:
        client.batch_standardize(["Oslo"] * 5 * BATCH_SIZE)
    assert cancelled.wait(30), raised  # which still refers to the calls, so that collection cannot cancel them


def test_only_safe_calls_are_retried(scripted):
    server = scripted(failing("UNAVAILABLE"))
    with open_channel(server.address) as channel:
        stub = IndexServiceStub(channel)
        for method in ("AddAlias", "RollbackRelease", "RefreshIndex", "ListReleases"):
            with pytest.raises(grpc.RpcError):
                getattr(stub, method)(getattr(index, f"{method}Request")(), metadata=[("method", method)])
    assert [call["method"] for call in server.calls] == ["AddAlias", "RollbackRelease", "RefreshIndex"] + [
        "ListReleases"
    ] * 4


def test_retries_stop_when_most_calls_fail(scripted):
    server = scripted(failing("UNAVAILABLE"))
    with Client(server.address) as client, ThreadPoolExecutor(20) as pool:
        assert all(call.exception() for call in [pool.submit(client.get_info) for _ in range(300)])
    assert 300 < len(server.calls) <= 300 + 250


def test_a_failing_gateway_fails_no_call_however_large(connect, scripted, call_until):
    bad, good = scripted(), scripted()
    client = connect([good.address, bad.address])
    call_until(lambda: bad.calls and good.calls, client)
    bad.calls, bad.script = [], failing("UNAVAILABLE")
    for _ in range(4):
        client.rerank("x" * 2**20)
    assert bad.calls


def test_a_gateway_that_returns_gets_calls_again(connect, scripted, call_until):
    first, second = scripted(), scripted()
    client = connect(f"{first.address}, {second.address}")
    call_until(lambda: first.calls and second.calls, client)
    first.server.stop(0).wait()
    for _ in range(20):
        client.get_info()
    again = scripted(address=first.address)
    call_until(lambda: again.calls, client)


def test_with_no_gateway_a_call_fails_or_if_asked_waits(connect, scripted):
    gone = scripted()
    gone.server.stop(0).wait()
    with pytest.raises(errors.UnavailableError):
        connect(gone.address).get_info()
    threading.Timer(0.5, scripted, kwargs={"address": gone.address}).start()
    assert connect(gone.address, wait_for_ready=True).get_info().version == ""


def test_each_connection_is_its_own(connect, scripted):
    server = scripted()
    client = connect(server.address, connections=3)
    for _ in range(6):
        client.get_info()
    assert len({call["peer"] for call in server.calls}) == 3


@pytest.mark.parametrize("address", ["localhost:1,localhost:2", "127.0.0.1:1,[::1]:1", "127.0.0.1:1,"])
def test_several_addresses_must_be_ips_of_one_version(address):
    with pytest.raises(errors.InvalidArgumentError, match=r"^address: "):
        Client(address)


def test_a_trace_and_a_calls_metadata_are_passed_on(connect, scripted):
    server = scripted()
    client = connect(server.address, propagate=propagate.inject)
    span = trace.NonRecordingSpan(trace.SpanContext(0xAB, 0xCD, False, trace.TraceFlags(1)))
    with trace.use_span(span):
        client.standardize("Oslo")
        client.batch_get_places(["a"], metadata={"X-Request-Id": "7"})
    assert [call["traceparent"] for call in server.calls] == [f"00-{0xAB:032x}-{0xCD:016x}-01"] * 2
    assert [call.get("x-request-id") for call in server.calls] == [None, "7"]


def test_mutual_tls(connect, scripted, call_until, tmp_path):
    authority = trustme.CA()
    server, caller = authority.issue_cert("127.0.0.1", "gateway.example"), authority.issue_cert("caller.example")
    tls = Tls(tmp_path / "ca", tmp_path / "cert", tmp_path / "key")
    for blob, path in zip((authority.cert_pem, caller.cert_chain_pems[0], caller.private_key_pem), tls, strict=False):
        blob.write_to_path(path)
    identity = (server.private_key_pem.bytes(), server.cert_chain_pems[0].bytes())
    credentials = grpc.ssl_server_credentials([identity], authority.cert_pem.bytes(), require_client_auth=True)
    first, second = (scripted(credentials=credentials) for _ in range(2))

    call_until(lambda: first.calls and second.calls, connect([first.address, second.address], tls=tls))
    connect(first.address, tls=tls._replace(server_name="gateway.example")).get_info()
    for wrong in (None, Tls(tls.ca), tls._replace(ca=None), tls._replace(server_name="other.example")):
        with pytest.raises(errors.ServerUnavailableError):
            connect(first.address, tls=wrong).get_info()
