"""The gRPC server: the services with health checks and reflection, on one address."""

import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from placewise.errors import PlacewiseError
from placewise.rerank.reranker import Reranker
from placewise.serving.statuses import with_statuses
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise.v1 import place_service_pb2, place_service_pb2_grpc, rerank_service_pb2, rerank_service_pb2_grpc
from placewise_gateway.place_service import PlaceService
from placewise_gateway.rerank_service import RerankService, locate_origin

# Without this a second server on a taken port starts silently and shares the calls.
_OPTIONS = [("grpc.so_reuseport", 0)]


class Service(NamedTuple):
    descriptor: ServiceDescriptor
    register: Callable[[Any, grpc.Server], None]
    methods: object  # has each of the service's methods, taking just the request


def place_service(standardizer: Standardizer) -> Service:
    descriptor = place_service_pb2.DESCRIPTOR.services_by_name["PlaceService"]
    return Service(descriptor, place_service_pb2_grpc.add_PlaceServiceServicer_to_server, PlaceService(standardizer))


def rerank_service(standardizer: Standardizer, settings: Settings) -> Service:
    descriptor = rerank_service_pb2.DESCRIPTOR.services_by_name["RerankService"]
    resolver = partial(locate_origin, standardizer)
    reranker = Reranker.open(settings.rerank_model, resolver, threads=settings.rerank_threads)
    return Service(descriptor, rerank_service_pb2_grpc.add_RerankServiceServicer_to_server, RerankService(reranker))


def check_port(settings: Settings) -> None:
    """Fail before a long first build, and with the system's own reason, which gRPC does not pass on."""
    try:
        family, *_, address = socket.getaddrinfo(settings.host.strip("[]"), settings.port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise _cannot_listen(settings, error.strerror) from error


class _Health(health.HealthServicer):  # type: ignore[misc]
    """Checks run on a thread of their own, so that a busy server is not taken for a dead one."""

    def __init__(self) -> None:
        super().__init__()
        self.Check = partial(super().Check)
        self.Check.experimental_thread_pool = ThreadPoolExecutor(1, "health")  # type: ignore[attr-defined]


class Gateway:
    """Listens from construction until `stop`."""

    def __init__(self, services: Sequence[Service], settings: Settings) -> None:
        self._grace_s = settings.shutdown_grace_s
        self._server = grpc.server(ThreadPoolExecutor(settings.handler_threads, "handler"), options=_OPTIONS)
        self._health = _Health()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for descriptor, register, methods in services:
            handlers = {method.name: with_statuses(getattr(methods, method.name)) for method in descriptor.methods}
            register(SimpleNamespace(**handlers), self._server)
            self._health.set(descriptor.full_name, health_pb2.HealthCheckResponse.SERVING)
        names = [service.descriptor.full_name for service in services]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)

        host = f"[{settings.host.strip('[]')}]" if ":" in settings.host else settings.host
        try:
            self.address = f"{host}:{self._server.add_insecure_port(f'{host}:{settings.port}')}"
        except RuntimeError as error:
            raise _cannot_listen(settings, "the address is taken or not this machine's") from error
        self._server.start()

    def stop(self) -> None:
        """Fail the health checks, refuse new calls, and give those in flight the grace period to finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(self._grace_s).wait()


def _cannot_listen(settings: Settings, reason: str | None) -> PlacewiseError:
    return PlacewiseError(
        f"Cannot listen on {settings.host}:{settings.port}: {reason}. "
        "Stop the program that uses it, or choose another with --port or PLACEWISE_PORT."
    )
