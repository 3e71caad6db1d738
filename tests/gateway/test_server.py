import threading

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from placewise.settings import Settings
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise_gateway.server import Gateway, place_service


def test_stopping_fails_health_and_lets_a_call_in_flight_finish(standardizer):
    entered, release = threading.Event(), threading.Event()
    service = place_service(standardizer)
    answer = service.methods.Standardize

    def held(request):
        entered.set()
        release.wait(30)
        return answer(request)

    service.methods.Standardize = held
    gateway = Gateway([service], Settings(port=0))
    with grpc.insecure_channel(gateway.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(health).status == health_pb2.HealthCheckResponse.SERVING
        call = PlaceServiceStub(channel).Standardize.future(pb.StandardizeRequest(phrase="Oslo"))
        assert entered.wait(30)
        stopping = threading.Thread(target=gateway.stop)
        stopping.start()
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        health.cancel()
        release.set()
        assert call.result(30).filter_ids == ["geonames:3143244"]
        stopping.join()


def test_a_busy_server_stays_healthy_and_drops_an_abandoned_batch(standardizer):
    entered, release, answered = threading.Event(), threading.Event(), []
    service = place_service(standardizer)

    def held(request):
        answered.append(request.phrase)
        entered.set()
        release.wait(30)
        return pb.StandardizeResponse()

    service.methods.Standardize = held
    gateway = Gateway([service], Settings(port=0, handler_threads=1))
    with grpc.insecure_channel(gateway.address) as channel:
        stub, check = PlaceServiceStub(channel), health_pb2_grpc.HealthStub(channel).Check
        call = stub.BatchStandardize.future(pb.BatchStandardizeRequest(requests=[{"phrase": "Oslo"}] * 50))
        assert entered.wait(30)
        call.cancel()
        for _ in range(3):  # round trips on the same connection, after which the server has seen the cancellation
            assert check(health_pb2.HealthCheckRequest(), timeout=10).status == health_pb2.HealthCheckResponse.SERVING
        release.set()
        stub.GetInfo(pb.GetInfoRequest(), timeout=30)  # queued behind the batch
    gateway.stop()
    assert len(answered) < 50
