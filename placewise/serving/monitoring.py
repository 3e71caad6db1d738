"""The ports that an orchestrator reads: health checks without TLS, and Prometheus metrics. Both open at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from placewise.serving.server import address_of, cannot_listen, listen
from placewise.settings import Settings

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

LIVENESS = "liveness"  # a service that is serving from the start; the empty name is readiness
_METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


class Monitoring(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.addresses: dict[str, str] = {}
        self.environment: dict[str, str] = {}  # for the workers whose metrics it serves
        self._registry: CollectorRegistry | None = None
        self._health = health.HealthServicer()
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self.set_ready(False)
        if settings.health_port is not None:
            server = grpc.server(ThreadPoolExecutor(2, "health"), options=[("grpc.so_reuseport", 0)])
            health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
            self.addresses["health"] = listen(server, settings.host, settings.health_port, None)
            server.start()
            self.callback(server.stop, None)
        if settings.metrics_port is not None:
            self._serve_metrics(settings.host, settings.metrics_port)

    def set_ready(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        self._health.set("", statuses.SERVING if ready else statuses.NOT_SERVING)

    def watch(self, collector: Any) -> None:
        if self._registry:
            self._registry.register(collector)

    def forget(self, pid: int) -> None:
        """A dead worker's gauges."""
        if self._registry:
            from prometheus_client.multiprocess import mark_process_dead

            mark_process_dead(pid, self.environment[_METRICS_FOLDER])

    def _serve_metrics(self, host: str, port: int) -> None:
        from prometheus_client import CollectorRegistry, start_http_server
        from prometheus_client.multiprocess import MultiProcessCollector

        self._registry = CollectorRegistry()
        folder = self.environment[_METRICS_FOLDER] = self.enter_context(TemporaryDirectory(prefix="placewise-"))
        MultiProcessCollector(self._registry, folder)
        try:
            server, _ = start_http_server(port, host.strip("[]"), self._registry)
        except OSError as error:
            raise cannot_listen(host, port, error.strerror) from error
        self.callback(server.shutdown)
        self.addresses["metrics"] = address_of(host, server.server_port)
