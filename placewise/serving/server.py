"""A gRPC server: services with health checks and reflection, on one address."""

import socket
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from placewise.errors import PlacewiseError
from placewise.serving.access import server_credentials
from placewise.serving.statuses import Handler
from placewise.settings import Settings

MAX_ADMIN_BYTES = 32 << 20  # of a request; gRPC's own 4 MB holds where there are no admin calls
MOST_WATCHERS = 2048  # each stream holds a thread
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server on a taken port starts silently and shares the calls
    "grpc.http2.min_ping_interval_without_data_ms": 5000,  # clients ping to notice a machine that has died
}
_KINDS: dict[bool, Any] = {False: grpc.unary_unary_rpc_method_handler, True: grpc.unary_stream_rpc_method_handler}


class Service(NamedTuple):
    descriptor: ServiceDescriptor
    handlers: Mapping[str, Handler]  # by method


def in_pool(handler: Handler, pool: ThreadPoolExecutor) -> Handler:
    """A handler that runs on these threads, not on the server's own."""
    pooled = partial(handler)
    pooled.experimental_thread_pool = pool  # type: ignore[attr-defined]
    return pooled


def reserve_port(host: str, port: int) -> socket.socket:
    """Hold a port for servers that will share it. It fails with the system's reason, which gRPC keeps to itself."""
    try:
        family, kind, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        held = socket.socket(family, kind)
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # the last run's closed connections may linger
        held.bind(address)
    except OSError as error:
        raise cannot_listen(host, port, error.strerror) from error
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return held


class Server:
    """Listens from construction until `stop`."""

    def __init__(self, services: Sequence[Service], settings: Settings, port: int, options: Mapping[str, int]) -> None:
        self._grace_s = settings.shutdown_grace_s
        self._server = grpc.server(ThreadPoolExecutor(4, "reflection"), options=[*{**_OPTIONS, **options}.items()])
        self._health = health.HealthServicer()
        # On a thread of their own, so that a busy server is not taken for a dead one.
        self._health.Check = in_pool(self._health.Check, ThreadPoolExecutor(1, "health"))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for descriptor, handlers in services:
            methods = {
                method.name: _KINDS[method.server_streaming](handlers[method.name]) for method in descriptor.methods
            }
            self._server.add_registered_method_handlers(descriptor.full_name, methods)
            self._health.set(descriptor.full_name, health_pb2.HealthCheckResponse.SERVING)
        names = [service.descriptor.full_name for service in services]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        self.address = listen(self._server, settings.host, port, server_credentials(settings))
        self._server.start()

    def stop(self) -> None:
        """Fail the health checks, refuse new calls, and give those in flight the grace period to finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(self._grace_s).wait()


def listen(server: grpc.Server, host: str, port: int, credentials: grpc.ServerCredentials | None) -> str:
    """Returns the address, with the port that was picked for 0."""
    address = address_of(host, port)
    try:
        bound = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError as error:
        raise cannot_listen(host, port, "the address is taken or not this machine's") from error
    return address_of(host, bound)


def address_of(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def cannot_listen(host: str, port: int, reason: str | None) -> PlacewiseError:
    return PlacewiseError(
        f"Cannot listen on {host}:{port}: {reason}. Stop the program that uses it, or choose another with --port "
        "or the PLACEWISE_ variable that names it."
    )
