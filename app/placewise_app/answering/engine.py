"""What turns phrases into responses. An engine can be pickled, and then answers alike in another process."""

from collections.abc import Sequence
from typing import Protocol

from placewise.v1.place_service_pb2 import StandardizeResponse


class Engine(Protocol):
    def answer(self, phrases: Sequence[str]) -> list[StandardizeResponse]:
        """In order, with `error` set for a bad phrase."""

    def close(self) -> None: ...
