import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import httpx
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from placewise.client import Client
from placewise.errors import NotFoundError
from placewise.release.home import Home
from placewise.v1.place_service_pb2 import StandardizeRequest
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from tests.servers import running
from tests.waiting import eventually

GHENT = "geonames:2797656"
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def test_serve_supervises_its_workers_and_the_one_indexer(own_home, placewise):
    with running("serve", own_home, workers=2) as server:
        host, port = server.address.split(":")
        assert host == "127.0.0.1"
        unbuilt = own_home.parent / "unbuilt"
        second = placewise("serve", "--port", port, home=unbuilt)
        assert (second.returncode, "--port" in second.stderr) == (1, True)
        assert not unbuilt.exists()  # refused before the long first build

        assert placewise("alias", "add", GHENT, "Zzyxville", home=own_home).returncode == 0  # it reaches the server
        assert placewise("alias", "add", GHENT, "Qwoptown", "--server", server.address).returncode == 0
        workers = psutil.Process(server.process.pid).children()
        assert len(workers) == 2
        workers[0].kill()
        eventually(lambda: server.events("a worker ended") and len(psutil.Process(server.process.pid).children()) == 2)
        for _ in range(6):  # each connection lands on either worker
            with Client(server.address) as client:
                eventually(
                    lambda: (
                        [each.filter_ids for each in client.batch_standardize(["Zzyxville", "Qwoptown"])]
                        == [[GHENT]] * 2
                    )
                )
        workers = psutil.Process(server.process.pid).children()
        server.process.terminate()
        assert server.process.wait() == 0
        assert [json.loads(line)["event"] for line in server.log().splitlines()][-2:] == ["stopping", "stopped"]
        assert not any(worker.is_running() for worker in workers)
        assert "zzyxville" not in server.log().lower()


def test_the_indexers_address_is_used_unless_a_home_is_named(own_home, small_home, tmp_path, placewise, monkeypatch):
    aside = shutil.copytree(small_home, tmp_path / "aside")
    with running("indexer", own_home) as indexer:
        monkeypatch.setenv("PLACEWISE_INDEXER_ADDRESS", indexer.address)
        placewise("alias", "add", GHENT, "Zzyxville", home=aside)
        placewise("alias", "add", GHENT, "Qwoptown", "--home", aside)
        logs = [placewise("alias", "list", "--json", "--home", each).stdout for each in (own_home, aside)]
    assert [json.loads(log)["alias"] for log in logs] == ["Zzyxville", "Qwoptown"]


def test_a_damaged_release_stops_start_up(own_home, placewise):
    (Home(own_home).current() / "place.name.npy").write_bytes(b"")
    result = placewise("serve", "--port", 0, "--workers", 1, home=own_home)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("error: ")
    assert "placewise index refresh" in result.stderr


def test_a_gateway_waits_for_a_release_and_then_reports_health_metrics_and_traces(small_home, tmp_path):
    spans, collector = [], grpc.server(ThreadPoolExecutor(1))

    def export(request, _):
        spans.extend(span for each in request.resource_spans for scope in each.scope_spans for span in scope.spans)
        return trace_service_pb2.ExportTraceServiceResponse()

    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(SimpleNamespace(Export=export), collector)
    endpoint = f"http://127.0.0.1:{collector.add_insecure_port('127.0.0.1:0')}"
    collector.start()
    own_home, waiting = tmp_path / "home", "waiting for the indexer's first release"
    with running(
        "gateway", own_home, until=waiting, health_port=0, metrics_port=0, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint
    ) as server:

        def is_serving(service):
            with grpc.insecure_channel(server.health) as channel:
                status = (
                    health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service)).status
                )
            return status == health_pb2.HealthCheckResponse.SERVING

        assert (is_serving("liveness"), is_serving("")) == (True, False)
        shutil.copytree(small_home, tmp_path / "ready").rename(own_home)
        [ready] = eventually(lambda: server.events("serving"))
        assert is_serving("")
        with grpc.insecure_channel(ready["address"]) as channel:
            metadata = [("traceparent", f"00-{TRACE}-{PARENT}-01")]
            PlaceServiceStub(channel).Standardize(StandardizeRequest(phrase="antwerpn"), metadata=metadata)
        with Client(ready["address"]) as client:
            client.batch_standardize(["Ghent", "", "x" * 300])
            with pytest.raises(NotFoundError):
                client.get_place("secret id")
        page = httpx.get(f"http://{server.metrics}/metrics", trust_env=False).text
        logged = server.log()
    collector.stop(None)

    families = text_string_to_metric_families(page)
    values = {(each.name, *sorted(each.labels.values())): each.value for family in families for each in family.samples}
    assert (
        values["placewise_calls_total", "OK", "Standardize"]
        == values["placewise_calls_total", "GetPlace", "NOT_FOUND"]
        == 1
    )
    assert (values["placewise_phrases_total", "matched"], values["placewise_phrases_total", "no_match"]) == (2, 1)
    assert values["placewise_degraded_answers_total", "Standardize"] == 0
    assert values["placewise_stage_seconds_count", "search"] >= 1
    assert 0 < values["placewise_release_age_seconds",] < 86400

    traced = {span.name: span for span in spans if span.trace_id.hex() == TRACE}
    assert traced["Standardize"].parent_span_id.hex() == PARENT
    assert traced["search"].parent_span_id == traced["Standardize"].span_id
    assert not any(secret in text for secret in ("antwerpn", "secret id") for text in (page, str(spans), logged))
