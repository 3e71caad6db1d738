"""What the two clients share: their connections, each call's deadline and metadata, and pipelining."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import grpc

from placewise.channels import Tls, open_channel, to_error
from placewise.errors import InvalidArgumentError
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise.v1.rerank_service_pb2_grpc import RerankServiceStub

Metadata = Mapping[str, str] | None

# A gateway that freezes, or whose machine vanishes, closes no connection: only an unanswered ping finds it out.
_KEEPALIVE = {"grpc.keepalive_time_ms": 10_000, "grpc.keepalive_timeout_ms": 5000, "grpc.http2.ping_timeout_ms": 5000}


class Connections:
    _api: Any  # grpc or grpc.aio

    def __init__(
        self,
        address: str | Sequence[str] = "127.0.0.1:50051",
        timeout_s: float = 30.0,
        tls: Tls | None = None,
        *,
        connections: int = 1,
        wait_for_ready: bool = False,
        propagate: Callable[[dict[str, str]], object] | None = None,
    ) -> None:
        """Calls take turns among the gateways at `address`: HOST:PORT, or several IP:PORT.

        `timeout_s` is for each call, part of a batch or page, with its retries. Each of the `connections` to a gateway
        reaches one of its workers. With `wait_for_ready`, a call that can reach no gateway waits for one until its
        deadline. `propagate`, such as OpenTelemetry's `inject`, fills in each call's metadata.
        """
        if connections < 1:
            raise InvalidArgumentError("connections", "must be at least 1")
        self._address = address if isinstance(address, str) else ",".join(address)
        self._timeout_s, self._wait_for_ready, self._propagate = timeout_s, wait_for_ready, propagate
        self._channels = [
            open_channel(self._address, tls, api=self._api, options=_KEEPALIVE) for _ in range(connections)
        ]
        self._methods = cycle([vars(PlaceServiceStub(each)) | vars(RerankServiceStub(each)) for each in self._channels])

    def _method(self, name: str) -> Any:
        """On the connection whose turn it is."""
        return next(self._methods)[name]

    def _arguments(self, timeout_s: float | None, metadata: Metadata) -> dict[str, Any]:
        headers: dict[str, str] = {}
        if self._propagate:
            self._propagate(headers)
        if metadata:
            headers |= {key.lower(): value for key, value in metadata.items()}
        return {
            "timeout": self._timeout_s if timeout_s is None else timeout_s,
            "metadata": tuple(headers.items()),
            "wait_for_ready": self._wait_for_ready,
        }

    @contextmanager
    def _typed_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise to_error(error, self._address) from error

    @contextmanager
    def _pipelined(self, starting: Iterable[Any]) -> Iterator[Iterator[Any]]:
        """The calls in order, started a few ahead of the one being awaited. Leaving the block cancels the rest."""
        started: deque[Any] = deque()

        def in_order() -> Iterator[Any]:
            for call in starting:
                started.append(call)
                if len(started) == 2 * len(self._channels):  # on each, one being answered and one on its way
                    yield started.popleft()
            while started:
                yield started.popleft()

        try:
            yield in_order()
        finally:
            for call in started:
                call.cancel()
