"""Rerank when something that it needs is down, and when nobody waits for it."""

from dataclasses import replace
from itertools import count

import pytest

from deploy.local.server import free_port
from placewise.call import Call
from placewise.errors import UnavailableError
from placewise.geo import Point
from placewise.inference.choice import choose_reranker
from placewise.rerank.request import Candidate, Origin, Pairwise, Request
from placewise.rerank.reranker import Reranker
from placewise.settings import Settings
from placewise.v1 import rerank_service_pb2 as pb
from placewise_gateway.rerank_service import RerankService
from tests.calls import during

CAFES = [
    Candidate(f"c{at}", f"Cafe {at}", ["Cafe"], None, 3 + at % 5 / 2, 7 * at, Point(0, at / 99)) for at in range(9)
]
REQUEST = Request("best coffee", CAFES)


def down(*_):
    raise UnavailableError("down")


def test_without_the_cross_encoder_the_order_is_the_request_s():
    service = RerankService(choose_reranker(Settings(triton_address=f"127.0.0.1:{free_port()}")))
    candidates = [{"id": "z", "distance_m": 5}, {"id": "a"}, {"id": "m"}]
    response = service.Rerank(pb.RerankRequest(query="coffee", candidates=candidates, top_n=2, explain=True))
    assert response == pb.RerankResponse(results=candidates[:2], degraded=True)
    with pytest.raises(UnavailableError, match="Triton at 127"):
        service.Rerank(pb.RerankRequest(query="coffee", candidates=candidates, refuse_degraded=True))


def test_without_the_joint_stage_the_order_is_stage_one_s(reranker, monkeypatch):
    expected, joint = (
        reranker.rerank(replace(REQUEST, pairwise=Pairwise.NONE)),
        replace(REQUEST, pairwise=Pairwise.JOINT),
    )
    backbone, stages = reranker._network._encoder, count()
    encode = backbone.encode
    monkeypatch.setattr(backbone, "encode", lambda *rows: (down if next(stages) % 2 else encode)(*rows))
    assert not expected.degraded and reranker.rerank(joint) == replace(expected, degraded=True)
    with pytest.raises(UnavailableError):
        reranker.rerank(replace(joint, refuse_degraded=True))


def test_without_the_origin_the_list_is_ranked_without_distances(reranker):
    lost, request = Reranker(reranker._network, down), replace(REQUEST, origin=Origin(phrase="bostn"))
    assert lost.rerank(request) == replace(reranker.rerank(REQUEST), degraded=True)
    with pytest.raises(UnavailableError):
        lost.rerank(replace(request, refuse_degraded=True))


def test_a_cancelled_call_stops_computing(reranker, monkeypatch):
    graph, runs = reranker._network._encoder._graph, []
    run = graph.run
    monkeypatch.setattr(graph, "run", lambda inputs: runs.append(1) or run(inputs))
    request = Request("coffee", [Candidate(str(at), "Cafe") for at in range(1000)])
    with pytest.raises(UnavailableError, match="cancelled"):
        during(Call(lambda: not runs), lambda: reranker.rerank(request))
    assert 1 <= len(runs) <= 4  # one for each thread, of some thirty


def test_the_stages_are_timed(reranker):
    during(call := Call(lambda: True), lambda: reranker.rerank(REQUEST))
    assert [stage.name for stage in call.stages] == ["tokenize", "cross_encode", "pairwise"]
