"""A gateway: PlaceService and RerankService on whatever the indexer has published."""

import os
from collections.abc import Callable
from contextlib import ExitStack

from google.protobuf.descriptor import ServiceDescriptor

from placewise.inference.choice import choose_reranker
from placewise.release.snapshot import Snapshot
from placewise.serving.server import MAX_ADMIN_BYTES, Server, Service, in_pool
from placewise.serving.statuses import Method, with_statuses
from placewise.settings import Settings
from placewise.v1 import place_service_pb2, rerank_service_pb2
from placewise_gateway.admission import lanes
from placewise_gateway.following import Follower
from placewise_gateway.forwarding import forwarded_index_service
from placewise_gateway.place_service import PlaceService
from placewise_gateway.rerank_service import RerankService, locate_origin
from placewise_gateway.watching import Watcher

CONNECTION_AGE_MS = 120_000  # clients then look the name up again, and so find new pods
_PLACES = place_service_pb2.DESCRIPTOR.services_by_name["PlaceService"]
_RERANK = rerank_service_pb2.DESCRIPTOR.services_by_name["RerankService"]
_TRACES_TO = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Gateway:
    """In this process, from construction until `stop`."""

    def __init__(self, settings: Settings, *, forwards_admin: bool = False, shares_port: bool = False) -> None:
        self.follower = follower = Follower(settings)
        reranker = choose_reranker(settings, lambda origin: locate_origin(follower.standardizer, origin))
        self._lane_of = lanes(settings)
        self._observers: list[Callable[[str, Method], Method]] = []
        with ExitStack() as running:
            on_poll = self._observe(settings, running)
            services = [
                self._service(_PLACES, PlaceService(follower)),
                self._service(_RERANK, RerankService(reranker)),
            ]
            options = {"grpc.so_reuseport": int(shares_port), "grpc.max_connection_age_ms": CONNECTION_AGE_MS}
            if forwards_admin:
                services.append(forwarded_index_service(settings))
                options["grpc.max_receive_message_length"] = MAX_ADMIN_BYTES
            running.callback(Watcher(follower, settings, on_poll).stop)
            server = Server(services, settings, settings.port, options)
            running.callback(server.stop)
            self.address, self.stop = server.address, running.pop_all().close

    def _observe(self, settings: Settings, running: ExitStack) -> Callable[[Snapshot], None]:
        """Metrics and tracing are loaded only if something will read them."""
        if any(map(os.environ.get, _TRACES_TO)):
            from placewise_gateway.tracing import Tracing

            tracing = Tracing()
            running.callback(tracing.stop)
            self._observers.append(tracing.traced)
        if settings.metrics_port is None:
            return lambda _: None
        from placewise_gateway import metrics

        self._observers.append(metrics.measured)
        return metrics.record_release

    def _service(self, descriptor: ServiceDescriptor, methods: object) -> Service:
        handlers = {}
        for each in descriptor.methods:
            lane = self._lane_of(each.name)
            method = lane.admitting(getattr(methods, each.name))
            for observer in self._observers:
                method = observer(each.name, method)
            handlers[each.name] = in_pool(with_statuses(each, method), lane)
        return Service(descriptor, handlers)
