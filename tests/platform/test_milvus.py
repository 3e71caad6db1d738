"""The Milvus store and writer against a real server, with FAISS as the reference."""

import signal
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from time import monotonic

import grpc
import numpy as np
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from pymilvus.grpc_gen import milvus_pb2

from deploy.local.milvus import milvus_server
from placewise.call import Call
from placewise.errors import PlacewiseError, UnavailableError
from placewise.places import PlaceType
from placewise.release.home import Home
from placewise.release.overlay import EditedPlace, Overlay
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.settings import Settings
from placewise.vectors import PlaceVectors
from placewise.vectors.choice import choose_store
from placewise.vectors.milvus_connection import Connection
from placewise.vectors.milvus_writer import MilvusWriter
from tests.calls import during
from tests.waiting import eventually

PREFIXES = (f"test{number}" for number in count())


@pytest.fixture(scope="module")
def milvus(tmp_path_factory):
    with milvus_server(tmp_path_factory.mktemp("milvus")) as server:
        yield server


@pytest.fixture(scope="module")
def snapshot(small_home):
    return Snapshot(Home(small_home).current())


@pytest.fixture
def settings(milvus):
    """Of a collection that does not exist yet."""
    return Settings(milvus_uri=f"http://{milvus.address}", milvus_prefix=next(PREFIXES), backend_timeout_s=30)


@pytest.fixture(scope="module")
def loaded(milvus, snapshot):
    """The settings of a collection that no test changes."""
    settings = Settings(milvus_uri=f"http://{milvus.address}", backend_timeout_s=30)
    MilvusWriter(settings).ensure(snapshot)
    return settings


def store(snapshot, settings, **changes):
    return choose_store(snapshot.manifest.id, snapshot.places, settings.model_copy(update=changes))


def writer_at(port, settings):
    return MilvusWriter(settings.model_copy(update={"milvus_uri": f"http://127.0.0.1:{port}"}))


def unit_vectors(number, seed):
    vectors = np.random.default_rng(seed).normal(size=(number, 64)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def edited(snapshot, names):
    """With these names, by row, at random vectors."""
    own = {row: PlaceVectors(keys, unit_vectors(len(keys), [row, snapshot.revision])) for row, keys in names.items()}
    places = {row: EditedPlace({}, vectors) for row, vectors in own.items()}
    return snapshot.with_overlay(Overlay(snapshot.revision, snapshot.revision + 1, places))


def search_once(reader):
    """Inside row 5."""
    return reader.search(unit_vectors(1, 0), [Scope([(5, 6)])], 1)[0]


def assert_same(found, expected):
    for hits, reference in zip(found, expected, strict=True):
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in reference], abs=1e-5)
        assert {hit[:2] for hit in hits if hit.score > hits[-1].score + 1e-5} <= {hit[:2] for hit in reference}


def assert_holds(snapshot, settings):
    """Every place's best name, for a few queries."""
    total = len(snapshot.places)
    search = unit_vectors(3, 0), [Scope([(0, total)])] * 3, total
    assert_same(store(snapshot, settings).search(*search), snapshot.vectors.search(*search))


@contextmanager
def frozen(milvus):
    milvus.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        milvus.signal(signal.SIGCONT)


@contextmanager
def relay(milvus, before, credentials=None):
    """Passes requests on to Milvus, each after `before(context)`. Yields its port."""

    class Handler(grpc.GenericRpcHandler):
        def service(self, details):
            def forward(request, context):
                before(context)
                return channel.unary_unary(details.method)(request)

            return grpc.unary_unary_rpc_method_handler(forward)

    server = grpc.server(ThreadPoolExecutor(1), [Handler()])
    port = (
        server.add_secure_port("127.0.0.1:0", credentials) if credentials else server.add_insecure_port("127.0.0.1:0")
    )
    with grpc.insecure_channel(milvus.address) as channel:
        server.start()
        try:
            yield port
        finally:
            server.stop(0).wait()


@st.composite
def scopes(draw, total):
    edges = sorted(draw(st.sets(st.integers(0, total), max_size=draw(st.sampled_from([2, 8, 600])))))
    ranges = draw(st.sampled_from([[(0, total)], list(zip(edges[::2], edges[1::2], strict=False))]))
    return Scope(ranges, draw(st.frozensets(st.sampled_from(PlaceType))), draw(st.booleans()))


@given(data=st.data(), wanted=st.sampled_from([1, 10, 24, 200]))
def test_it_finds_what_faiss_finds(snapshot, loaded, data, wanted):
    vectors = snapshot.places.arrays["vector.float"]
    kinds = data.draw(st.lists(scopes(len(snapshot.places)), min_size=1, max_size=3))
    ids = data.draw(st.lists(st.integers(0, len(vectors) - 1), max_size=8))
    search = vectors[ids].astype(np.float32), [kinds[at % len(kinds)] for at in ids], wanted
    assert_same(store(snapshot, loaded).search(*search), snapshot.vectors.search(*search))


@pytest.mark.parametrize(("step", "length"), [(2, 1), (40, 35)])
def test_many_queries_in_a_scope_of_many_ranges(snapshot, loaded, step, length):
    scope = Scope([(start, start + length) for start in range(0, len(snapshot.places) - length, step)])
    search = unit_vectors(50, 1), [scope] * 50, 10
    assert_same(store(snapshot, loaded).search(*search), snapshot.vectors.search(*search))


def test_a_place_with_many_names_does_not_crowd_out_the_others(snapshot, settings):
    query = unit_vectors(1, 2)
    crowd = EditedPlace({}, PlaceVectors([f"name{number}" for number in range(500)], query.repeat(500, axis=0)))
    MilvusWriter(settings).ensure(snapshot.with_overlay(Overlay(0, 1, {7: crowd})))
    [hits] = store(snapshot, settings).search(query, [Scope([(0, len(snapshot.places))])], 5)
    assert hits[0].place == 7
    assert len({hit.place for hit in hits}) == 5


def test_upserts_replace_all_of_a_places_vectors(snapshot, settings):
    writer = MilvusWriter(settings)
    writer.ensure(snapshot)
    everything = {row: ["one", "two"] for row in range(len(snapshot.places))}
    for names in ({5: ["a", 'b" or place >= 0', "\\'{c}"]}, {5: ["a"], 6: ["ü"]}, everything):
        snapshot = edited(snapshot, names)
        for _ in range(2):
            writer.upsert(snapshot, names)
            assert_holds(snapshot, settings)


def test_a_place_has_vectors_at_every_step_of_an_upsert(milvus, snapshot, settings):
    MilvusWriter(settings).ensure(snapshot)
    reader, later, seen = store(snapshot, settings), edited(snapshot, {5: ["new"]}), []

    def look(_=None):
        seen.append(search_once(reader))

    with relay(milvus, look) as port:
        writer_at(port, settings).upsert(later, [5])
    look()
    assert all(seen)
    assert seen[0][0].key != seen[-1][0].key == "new"


def test_ensure_catches_up_and_undoes_what_was_never_published(snapshot, settings):
    writer, published = MilvusWriter(settings), edited(snapshot, {5: ["kept"]})
    writer.ensure(snapshot)
    for ensuring in (writer, MilvusWriter(settings)):
        writer.upsert(edited(snapshot, {6: ["abandoned"]}), [6])
        ensuring.ensure(published)
        assert_holds(published, settings)


def test_ensure_restores_entities_that_were_lost(snapshot, settings):
    writer, connection = MilvusWriter(settings), Connection(settings)
    writer.ensure(snapshot)
    name = connection.collection(snapshot.manifest.id)
    connection.send("Delete", milvus_pb2.DeleteRequest(collection_name=name, expr="id in [1, 2, 3, 4, 5, 6]"), 30)
    connection.send("Query", milvus_pb2.QueryRequest(collection_name=name, output_fields=["count(*)"]), 30)
    writer.ensure(snapshot)
    assert_holds(snapshot, settings)


def test_ensure_only_reads_when_all_is_well(milvus, snapshot, settings):
    requests = []
    with relay(milvus, requests.append) as port:
        writer = writer_at(port, settings)
        writer.ensure(snapshot)
        later = edited(snapshot, {5: ["new"]})
        writer.upsert(later, [5])
        requests.clear()
        writer.ensure(later)
    assert len(requests) == 4  # the state twice, the index and the count


def test_a_load_cut_short_never_answers_and_is_done_again(milvus, snapshot, settings):
    snapshot, allowed = edited(snapshot, {5: ["new"]}), []

    def cut(context):
        if not allowed:
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut")
        allowed.pop()

    refusals = 0
    with relay(milvus, cut) as port:
        for requests in count():
            allowed[:] = range(requests)
            with pytest.raises(UnavailableError):
                writer_at(port, settings).ensure(snapshot)
            try:
                assert_holds(snapshot, settings)
                break
            except UnavailableError:
                refusals += 1
    assert refusals > 4
    MilvusWriter(settings).ensure(snapshot)
    assert_holds(snapshot, settings)


def test_a_dropped_collection_is_unavailable(snapshot, settings):
    writer = MilvusWriter(settings)
    writer.ensure(snapshot)
    for _ in range(2):
        writer.drop(snapshot.manifest.id)
        with pytest.raises(UnavailableError, match="collection"):
            assert_holds(snapshot, settings)


def test_tls_the_token_and_the_trace_reach_the_server(milvus, snapshot, loaded, tmp_path):
    authority, headers = trustme.CA(), {}
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    identity = authority.issue_cert("127.0.0.1")
    credentials = grpc.ssl_server_credentials([(identity.private_key_pem.bytes(), identity.cert_chain_pems[0].bytes())])
    with relay(milvus, lambda context: headers.update(context.invocation_metadata()), credentials) as port:
        uri = f"https://127.0.0.1:{port}/geo"
        with pytest.raises(UnavailableError) as untrusted:
            search_once(store(snapshot, Settings(milvus_uri=uri, milvus_token="reader:secret")))
        assert not headers
        assert "secret" not in str(untrusted.value)
        trusting = Settings(milvus_uri=uri, milvus_token="reader:secret", tls_ca=tmp_path / "ca.pem")
        traced = Call(lambda: True, headers={"traceparent": "00-abc-def-01"})
        assert during(traced, lambda: search_once(store(snapshot, trusting, backend_timeout_s=30)))
    expected = {"authorization": b64encode(b"reader:secret").decode(), "dbname": "geo", "traceparent": "00-abc-def-01"}
    assert headers.items() >= expected.items()


@pytest.mark.parametrize("uri", ["milvus:19530", "x.db", "http://", "http://user:secret@host:port", "ftp://host:1"])
def test_a_bad_uri_is_refused_without_its_password(snapshot, uri):
    with pytest.raises(PlacewiseError, match="PLACEWISE_MILVUS_URI must be") as refusal:
        store(snapshot, Settings(milvus_uri=uri))
    assert "secret" not in str(refusal.value)


def test_a_frozen_server_is_given_up_on(milvus, snapshot, loaded):
    impatient = loaded.model_copy(update={"backend_timeout_s": 0.1})
    with frozen(milvus):
        for work in (lambda: assert_holds(snapshot, impatient), lambda: MilvusWriter(impatient).ensure(snapshot)):
            with pytest.raises(UnavailableError, match="DEADLINE_EXCEEDED"):
                work()


def test_hasty_callers_too_stop_waiting_for_a_frozen_server(milvus, snapshot, loaded):
    def refusal():
        with pytest.raises(UnavailableError) as raised:
            during(Call(lambda: True, monotonic() + 0.15), lambda: search_once(reader))
        return str(raised.value)

    reader = store(snapshot, loaded, backend_timeout_s=0.3)
    with frozen(milvus):
        eventually(lambda: "is not answering" in refusal())


def test_edits_survive_a_crash_of_the_server(milvus, snapshot, settings):
    writer, later = MilvusWriter(settings), edited(snapshot, {5: ["new"]})
    writer.ensure(snapshot)
    writer.upsert(later, [5])
    milvus.stop(0)
    with pytest.raises(UnavailableError):
        writer.ensure(later)
    milvus.start()
    eventually(lambda: writer.ensure(later) or True)
    assert_holds(later, settings)
