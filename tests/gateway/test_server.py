import threading
import time
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from placewise.rerank.reranker import Reranker
from placewise.settings import Settings
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise.v1.rerank_service_pb2 import RerankRequest
from placewise.v1.rerank_service_pb2_grpc import RerankServiceStub
from placewise_gateway.admission import QUICK_S
from placewise_gateway.place_service import PlaceService
from placewise_gateway.server import Gateway

GHENT = "geonames:2797656"
SERVING = health_pb2.HealthCheckResponse.SERVING


@pytest.fixture
def hold(monkeypatch):
    """Makes a method wait until it is let go."""
    gate = SimpleNamespace(entered=threading.Event(), go=threading.Event())

    def patch(owner, name):
        method = getattr(owner, name)

        def held(*arguments):
            gate.entered.set()
            gate.go.wait(60)
            return method(*arguments)

        monkeypatch.setattr(owner, name, held)
        return gate

    yield patch
    gate.go.set()


def test_stopping_fails_health_and_lets_a_call_in_flight_finish(small_home, hold):
    gate = hold(PlaceService, "Standardize")
    gateway = Gateway(Settings(home=small_home, port=0))
    with grpc.insecure_channel(gateway.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(health).status == SERVING
        call = PlaceServiceStub(channel).Standardize.future(pb.StandardizeRequest(phrase="Ghent"))
        assert gate.entered.wait(30)
        stopping = threading.Thread(target=gateway.stop)
        stopping.start()
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        health.cancel()
        gate.go.set()
        assert call.result(30).filter_ids == [GHENT]
        stopping.join()


def test_a_slow_single_call_does_not_hold_up_those_that_come_later(small_home, hold):
    gate = hold(PlaceService, "GetInfo")
    gateway = Gateway(Settings(home=small_home, port=0))
    with grpc.insecure_channel(gateway.address) as channel:
        stub = PlaceServiceStub(channel)
        slow = stub.GetInfo.future(pb.GetInfoRequest())
        assert gate.entered.wait(30)
        time.sleep(2 * QUICK_S)
        assert stub.Standardize(pb.StandardizeRequest(phrase="Ghent"), 30).filter_ids == [GHENT]
        assert not slow.done()
        gate.go.set()
    gateway.stop()


def test_a_flood_of_rerank_calls_is_refused_and_starves_nothing(small_home, hold):
    gate = hold(Reranker, "rerank")
    gateway = Gateway(Settings(home=small_home, port=0, handler_threads=2, max_waiting_calls=8))
    with grpc.insecure_channel(gateway.address) as channel:
        rerank = RerankServiceStub(channel).Rerank
        ended, calls = threading.Semaphore(0), [rerank.future(RerankRequest(query="tea")) for _ in range(20)]
        for call in calls:
            call.add_done_callback(lambda _: ended.release())
        assert all(ended.acquire(timeout=30) for _ in range(17))  # one runs and two wait
        assert {call.code() for call in calls if call.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
        assert PlaceServiceStub(channel).Standardize(pb.StandardizeRequest(phrase="Ghent"), 30).filter_ids == [GHENT]
        assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 30).status == SERVING
        gate.go.set()
        assert [call.code() for call in calls].count(grpc.StatusCode.OK) == 3
        rerank(RerankRequest(query="tea"), 30)
    gateway.stop()
