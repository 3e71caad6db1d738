"""The Triton client against a real server, with inference in this process as the reference."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic

import grpc
import numpy as np
import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.grpc import service_pb2_grpc

from deploy.local.triton import TritonServer
from placewise.call import Call
from placewise.encoder.stored import open_encoder
from placewise.errors import UnavailableError
from placewise.inference import shipped_model
from placewise.inference.choice import choose_encoder, choose_reranker
from placewise.inference.repository import publish
from placewise.inference.triton import read_statistics
from placewise.rerank.request import Candidate, Pairwise, Request
from placewise.rerank.reranker import Reranker
from placewise.settings import Settings
from tests.calls import during
from tests.inference.models import negated_encoder
from tests.waiting import eventually

SHIPPED = shipped_model("encoder") / "model.onnx"
PHRASES = ["paris", "", "München, Bayern", "東京", "x" * 22, "x" * 23, "llanfair" * 20]
REQUEST = Request("tacos", [Candidate(f"c{at}", "Taco " * (at % 40), ["Mexican"], 90.0 * at) for at in range(100)])


@pytest.fixture(scope="module")
def triton(tmp_path_factory):
    server = TritonServer(tmp_path_factory.mktemp("triton"), instances=1)
    server.start()
    server.wait_until_ready(120)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def remote(triton):
    return Settings(triton_address=triton.address, backend_timeout_s=60)


@pytest.fixture(scope="module")
def expected():
    return open_encoder(SHIPPED, None).embed_phrases(PHRASES)


@contextmanager
def frozen(server):
    server.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.signal(signal.SIGCONT)


def same(vectors, expected):
    return vectors.shape == expected.shape and np.allclose(vectors, expected, atol=1e-5)


def test_padding_changes_no_vector(remote):
    local, served = open_encoder(SHIPPED, None), choose_encoder(SHIPPED, None, remote)

    @settings(max_examples=25)
    @given(st.lists(st.text(max_size=60) | st.sampled_from(PHRASES), max_size=8))
    def check(phrases):
        assert same(served.embed_phrases(phrases), local.embed_phrases(phrases))

    check()


@pytest.mark.parametrize("bulk", [False, True])
def test_a_large_call_is_split(remote, expected, bulk):
    assert same(
        choose_encoder(SHIPPED, None, remote, bulk=bulk).embed_phrases(PHRASES * 300), np.tile(expected, (300, 1))
    )


def test_rerank_scores_as_it_does_in_process(remote):
    local, served = Reranker.open(), choose_reranker(remote)
    for request in (REQUEST, replace(REQUEST, candidates=REQUEST.candidates[:6], pairwise=Pairwise.JOINT)):
        want, got = ({each.id: each for each in one.rerank(request).results} for one in (local, served))
        for field in ("pointwise_logit", "score"):
            assert [getattr(got[id], field) for id in want] == pytest.approx(
                [getattr(each, field) for each in want.values()], abs=2e-3
            )


def test_phrases_of_different_lengths_share_batches(triton, remote):
    encoder, sent = choose_encoder(SHIPPED, None, remote), threading.Semaphore(0)
    before, phrases = read_statistics(remote), ["x" * length for length in range(1, 21)]
    vectors = open_encoder(SHIPPED, None).embed_phrases(phrases)
    with ThreadPoolExecutor(len(phrases)) as pool:
        for _ in range(5):
            with frozen(triton):  # so that they arrive together however busy this machine is
                answers = pool.map(lambda phrase: sent.release() or encoder.embed_phrases([phrase]), phrases)
                assert all(sent.acquire(timeout=60) for _ in phrases)
            assert same(np.vstack(list(answers)), vectors)
    assert eventually(lambda: read_statistics(remote).rows >= before.rows + 100)
    assert read_statistics(remote).mean_batch(before) > 1.1


def test_a_published_encoder_joins_the_old_one_without_a_failed_request(triton, remote, expected, tmp_path):
    path = negated_encoder(tmp_path) / "model.onnx"
    old, new = choose_encoder(SHIPPED, None, remote), choose_encoder(path, None, remote)
    with pytest.raises(UnavailableError, match="placewise triton publish"):
        new.embed_phrases(PHRASES)
    with ThreadPoolExecutor() as pool:
        building = pool.submit(choose_encoder(path, None, remote, bulk=True).embed_phrases, PHRASES)
        pool.submit(publish, tmp_path, triton.repository)
        while not building.done():
            assert same(old.embed_phrases(PHRASES), expected)
    assert same(building.result(), -expected) and same(old.embed_phrases(PHRASES), expected)
    assert eventually(lambda: same(new.embed_phrases(PHRASES), -expected))


def test_a_published_transformer_is_served_up_to_its_last_position(triton, remote, tmp_path):
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    from placewise.encoder.stored import EncoderCard
    from placewise_trainer.encoder.transformer import PooledNetwork
    from placewise_trainer.export import export_onnx
    from tests.encoder.tiny_qwen3 import save_tiny_qwen3

    sizes = {"hidden_size": 64, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    network = PooledNetwork(BertModel(BertConfig(vocab_size=300, max_position_embeddings=21, **sizes)), "mean")
    tokenizer = AutoTokenizer.from_pretrained(save_tiny_qwen3(tmp_path / "tokenizer")).backend_tokenizer.to_str()
    card, path = EncoderCard("transformer", max_length=21, tokenizer=tokenizer), tmp_path / "model.onnx"
    example = {"token_ids": torch.ones(2, 3).long(), "mask": torch.tensor([[1, 1, 1], [1, 0, 0]])}
    axes = {name: {0: "batch", 1: "length"} for name in example} | {"vector": {0: "batch"}}
    export_onnx(network, example, ["vector"], axes, path, card.metadata())
    assert publish(tmp_path, triton.repository).name == "encoder_transformer"
    vectors = eventually(lambda: [choose_encoder(path, None, remote).embed_phrases(PHRASES * 30)])[0]
    assert same(vectors, open_encoder(path, None).embed_phrases(PHRASES * 30))


def test_a_frozen_server_costs_the_deadline_and_no_more(triton, remote, expected):
    """The timeout is an hour, so only the call's own deadline can end the wait."""
    patient = remote.model_copy(update={"backend_timeout_s": 3600})
    encoder, reranker = choose_encoder(SHIPPED, None, patient), choose_reranker(patient)
    with frozen(triton):
        with pytest.raises(UnavailableError, match="time"):
            during(Call(lambda: True, monotonic() + 0.1), lambda: encoder.embed_phrases(["paris"]))
        ranking = during(Call(lambda: True, monotonic() + 0.1), lambda: reranker.rerank(REQUEST))
    assert ranking.degraded and [each.id for each in ranking.results] == [each.id for each in REQUEST.candidates]
    assert same(encoder.embed_phrases(PHRASES), expected)


def test_a_restart_fails_queries_for_a_while_and_a_build_not_at_all(triton, remote, expected):
    encoder, builder = choose_encoder(SHIPPED, None, remote), choose_encoder(SHIPPED, None, remote, bulk=True)
    assert same(encoder.embed_phrases(PHRASES), builder.embed_phrases(PHRASES))
    triton.stop()
    (triton.repository / ".partial.model.onnx").touch()  # what a crashed `publish` leaves must not stop it
    (triton.repository / "encoder/.partial").mkdir()
    with ThreadPoolExecutor() as pool:
        building = pool.submit(builder.embed_phrases, PHRASES)
        for _ in range(5):
            with pytest.raises(UnavailableError, match="Triton"):
                encoder.embed_phrases(PHRASES)
        triton.start()
        triton.wait_until_ready(120)
        assert same(building.result(), expected)
    assert eventually(lambda: same(encoder.embed_phrases(PHRASES), expected))


def test_mutual_tls_and_trace_headers_reach_the_server(triton, expected, tmp_path):
    """Through a proxy that ends TLS, which can also see the headers."""
    authority, headers = trustme.CA(), []
    identity = authority.issue_cert("127.0.0.1")
    pems = {"tls_ca": authority.cert_pem, "tls_cert": identity.cert_chain_pems[0], "tls_key": identity.private_key_pem}
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    behind = service_pb2_grpc.GRPCInferenceServiceStub(grpc.insecure_channel(triton.address))

    class Proxy(service_pb2_grpc.GRPCInferenceServiceServicer):
        def ModelInfer(self, request, context):
            headers.append(dict(context.invocation_metadata()).get("traceparent"))
            return behind.ModelInfer(request)

    proxy = grpc.server(ThreadPoolExecutor())
    service_pb2_grpc.add_GRPCInferenceServiceServicer_to_server(Proxy(), proxy)
    ca, cert, key = (pem.bytes() for pem in pems.values())
    port = proxy.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, cert)], ca, True))
    proxy.start()
    files = {name: tmp_path / name for name in pems}
    secure = Settings(triton_address=f"127.0.0.1:{port}", triton_tls=True, backend_timeout_s=60, **files)
    encoder, call = choose_encoder(SHIPPED, None, secure), Call(lambda: True, headers={"traceparent": "00-ab"})
    for count in (1, len(PHRASES)):
        assert same(during(call, lambda count=count: encoder.embed_phrases(PHRASES[:count])), expected[:count])
    proxy.stop(0)
    assert headers == ["00-ab"] * 3
