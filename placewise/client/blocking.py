"""The blocking client."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, cast

import grpc

from placewise.client import messages
from placewise.client.connections import Connections, Metadata
from placewise.client.messages import Phrase
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import Place
from placewise.v1.rerank_service_pb2 import RerankRequest, RerankResponse


class Client(Connections):
    """Safe across threads. Calls raise InvalidArgumentError, NotFoundError or a ServerError."""

    _api = grpc

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def standardize(
        self, request: Phrase, *, timeout_s: float | None = None, metadata: Metadata = None, **options: Any
    ) -> pb.StandardizeResponse:
        """A phrase, with any of `standardize_request`'s options, or a whole request."""
        message = messages.with_options(request, options)
        return cast(pb.StandardizeResponse, self._call("Standardize", message, timeout_s, metadata))

    def batch_standardize(self, requests: Iterable[Phrase], **options: Any) -> list[pb.StandardizeResponse]:
        """`stream_standardize`'s answers as a list."""
        return list(self.stream_standardize(requests, **options))

    def stream_standardize(
        self, requests: Iterable[Phrase], *, timeout_s: float | None = None, metadata: Metadata = None, **options: Any
    ) -> Iterator[pb.StandardizeResponse]:
        """Any number, answered in order and read only a few parts ahead. A bad item's response has `error` set."""
        for batch in self._calls("BatchStandardize", messages.phrase_batches(requests, options), timeout_s, metadata):
            yield from batch.responses

    def get_place(
        self, place_id: str, language_code: str = "", *, timeout_s: float | None = None, metadata: Metadata = None
    ) -> Place:
        request = pb.GetPlaceRequest(id=place_id, language_code=language_code)
        return cast(Place, self._call("GetPlace", request, timeout_s, metadata))

    def batch_get_places(
        self,
        place_ids: Iterable[str],
        language_code: str = "",
        *,
        timeout_s: float | None = None,
        metadata: Metadata = None,
    ) -> list[Place | None]:
        """Any number, in order, with None for an unknown id."""
        batches = self._calls("BatchGetPlaces", messages.id_batches(place_ids, language_code), timeout_s, metadata)
        return [place for batch in batches for place in messages.places_in(batch)]

    def list_members(
        self, place_id: str, language_code: str = "", *, timeout_s: float | None = None, metadata: Metadata = None
    ) -> Iterator[Place]:
        """Every page, most populous first."""
        for request in messages.member_pages(place_id, language_code):
            page = self._call("ListMembers", request, timeout_s, metadata)
            request.page_token = page.next_page_token
            yield from page.places

    def rerank(
        self,
        request: str | RerankRequest,
        candidates: Iterable[Any] | None = None,
        *,
        timeout_s: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> RerankResponse:
        """A whole request, or a query with candidates (messages or dicts) and any other of the request's fields."""
        message = messages.rerank_request(request, candidates, fields)
        return cast(RerankResponse, self._call("Rerank", message, timeout_s, metadata))

    def get_info(self, *, timeout_s: float | None = None, metadata: Metadata = None) -> pb.GetInfoResponse:
        return cast(pb.GetInfoResponse, self._call("GetInfo", pb.GetInfoRequest(), timeout_s, metadata))

    def _call(self, name: str, request: object, timeout_s: float | None, metadata: Metadata) -> Any:
        with self._typed_errors():
            return self._method(name)(request, **self._arguments(timeout_s, metadata))

    def _calls(
        self, name: str, requests: Iterable[object], timeout_s: float | None, metadata: Metadata
    ) -> Iterator[Any]:
        starting = (self._method(name).future(each, **self._arguments(timeout_s, metadata)) for each in requests)
        with self._pipelined(starting) as calls:
            for call in calls:
                with self._typed_errors():
                    yield call.result()
