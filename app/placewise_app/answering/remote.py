"""The engine that asks a server."""

from collections.abc import Sequence

from placewise.v1.place_service_pb2 import StandardizeRequest, StandardizeResponse
from placewise_app.commands.options import open_client


class RemoteEngine:
    def __init__(self, server: str, template: StandardizeRequest) -> None:
        self._server, self._template = server, template
        self._client = open_client(server)

    def answer(self, phrases: Sequence[str]) -> list[StandardizeResponse]:
        requests = [StandardizeRequest(phrase=phrase) for phrase in phrases]
        for request in requests:
            request.MergeFrom(self._template)
        return self._client.batch_standardize(requests)

    def close(self) -> None:
        self._client.close()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy has its own connection, and so can reach another of the gateway's workers."""
        return RemoteEngine, (self._server, self._template)
