"""The whole platform under load, while its parts are killed, frozen and replaced."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from pymilvus.grpc_gen import milvus_pb2

from deploy.local.stack import running_stack
from placewise.admin import AdminClient
from placewise.client import Client
from placewise.errors import ServerUnavailableError
from placewise.inference import shipped_model
from placewise.inference.repository import publish
from placewise.vectors.milvus_connection import Connection
from tests.platform.traffic import CALLS, Traffic, check
from tests.small_places import BRUSSELS, GHENT
from tests.waiting import eventually

NEEDED_BY = {"triton": ("misspelt", "dense", "rerank"), "milvus": ("misspelt", "dense")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("failures")


@pytest.fixture(scope="module")
def running(small_source, folder):
    # So long a timeout degrades nothing on a busy machine, and leaves a frozen backend to the caller's deadline.
    with running_stack(folder, sources=small_source, backend_timeout_s=30, prune_grace_h=0) as stack:
        yield stack


@pytest.fixture
def stack(running):
    """Whole, whatever the last test left."""
    for server in running.servers:
        server.signal(signal.SIGCONT)
        if not server.process:
            server.start()
    running.wait_until_whole()
    return running


def add_alias(stack, place_id, alias):
    with AdminClient(stack.indexer.address) as index:
        return eventually(lambda: index.add_alias(place_id, alias).revision)


def finds(address, phrase, place_id, **options):
    with Client(address) as client:
        return client.standardize(phrase, **options).filter_ids == [place_id]


def collections(stack):
    return set(
        Connection(stack.settings).send("ShowCollections", milvus_pb2.ShowCollectionsRequest(), 30).collection_names
    )


@pytest.mark.parametrize("name", NEEDED_BY)
def test_a_killed_backend_degrades_what_needs_it_until_it_returns(stack, name):
    backend = getattr(stack, name)
    with Traffic(stack.address) as traffic, Client(stack.address) as client:
        traffic.until_degraded()
        backend.stop(0)
        traffic.until_degraded(*NEEDED_BY[name])
        for kind in NEEDED_BY[name]:
            with pytest.raises(ServerUnavailableError, match=backend.name):
                CALLS[kind](client, refuse_degraded=True)
        check("exact", CALLS["exact"](client, refuse_degraded=True))
        backend.start()
        traffic.until_degraded()


@pytest.mark.parametrize("name", NEEDED_BY)
def test_a_frozen_backend_degrades_answers_inside_their_deadline(stack, name):
    backend = getattr(stack, name)
    with Client(stack.address, timeout_s=3) as client, ThreadPoolExecutor(len(CALLS) + 1) as pool:
        backend.signal(signal.SIGSTOP)
        refused = pool.submit(CALLS["misspelt"], client, refuse_degraded=True)
        for kind, response in zip(CALLS, pool.map(lambda call: call(client), CALLS.values()), strict=True):
            check(kind, response)
            assert response.degraded == (kind in NEEDED_BY[name])
        assert isinstance(refused.exception(), ServerUnavailableError)
    backend.signal(signal.SIGCONT)
    with Traffic(stack.address) as traffic:
        traffic.until_degraded()


def test_milvus_that_lost_its_data_is_filled_again_with_the_edits(stack, folder):
    add_alias(stack, GHENT, "Stroppendragers")
    with Traffic(stack.address) as traffic:
        stack.milvus.stop(0)
        (folder / "milvus.db").unlink()
        traffic.until_degraded(*NEEDED_BY["milvus"])
        stack.milvus.start()
        traffic.until_degraded()
    assert finds(stack.address, "Stropendragers", GHENT)


def test_no_call_is_lost_or_degraded_when_the_indexer_and_a_gateway_die(stack):
    revision, gateway = add_alias(stack, BRUSSELS, "Kiekenfretters"), stack.gateways[0]
    with Traffic(stack.address) as traffic:
        for server in (stack.indexer, gateway):
            traffic.next()
            server.stop(0)
        traffic.next()
        gateway.start()  # while the indexer is down
        gateway.wait_until_ready()
        assert finds(gateway.address, "Kiekenfreters", BRUSSELS, min_edit_revision=revision)
        stack.indexer.start()
        stack.indexer.wait_until_ready()
        revision = add_alias(stack, BRUSSELS, "Zinnekestad")
        assert all(finds(each.address, "Zinekestad", BRUSSELS, min_edit_revision=revision) for each in stack.gateways)
        traffic.next()
    assert not any(response.degraded for _, response in traffic.outcomes)


def test_a_gateway_starts_while_the_backends_are_down(stack):
    gateway = stack.gateways[1]
    for server in (stack.triton, stack.milvus, gateway):
        server.stop(0)
    gateway.start()
    gateway.wait_until_ready()
    with Traffic(gateway.address) as traffic:
        traffic.until_degraded(*NEEDED_BY["triton"])
        stack.triton.start()
        stack.milvus.start()
        traffic.until_degraded()


def rotated_encoder(folder):
    """It ranks as the shipped encoder does, but its queries mean nothing against the shipped one's vectors."""
    shutil.copytree(shipped_model("encoder"), folder)
    model = onnx.load(folder / "model.onnx")
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))[0].astype(np.float32)
    output = model.graph.output[0].name
    last = next(node for node in model.graph.node if output in node.output)
    last.output[0] = "unrotated"
    model.graph.initializer.append(onnx.numpy_helper.from_array(rotation, "rotation"))
    model.graph.node.append(onnx.helper.make_node("MatMul", ["unrotated", "rotation"], [output]))
    onnx.save(model, folder / "model.onnx")
    return folder


def test_the_encoder_changes_under_load_and_pruning_drops_the_old_collection(stack, tmp_path):
    def served():
        return {response.release_id for kind, response in traffic.next() if kind != "rerank"}

    models, [old_collection] = rotated_encoder(tmp_path / "models"), collections(stack)
    with Traffic(stack.address) as traffic, AdminClient(stack.indexer.address) as index:
        [old] = served()
        publish(models, stack.triton.repository)
        index.refresh(models_path=str(models))
        eventually(lambda: old not in served())
        [new] = served()
        before, after = (np.load(stack.home.releases / each / "vector.float.npy") for each in (old, new))
        assert abs((before * after).sum(axis=1).mean()) < 0.3  # so a mix of versions would have been a wrong answer
        assert old_collection in collections(stack)
        eventually(lambda: old in index.prune(1).pruned_ids)
        assert len(collections(stack) - {old_collection}) == len(collections(stack)) == 1
        traffic.next()
    assert not any(response.degraded for _, response in traffic.outcomes)
