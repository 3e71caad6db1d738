"""The asyncio client."""

from collections.abc import AsyncIterator, Iterable
from typing import Any, Self, cast

import grpc

from placewise.client import messages
from placewise.client.connections import Connections, Metadata
from placewise.client.messages import Phrase
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import Place
from placewise.v1.rerank_service_pb2 import RerankRequest, RerankResponse


class AsyncClient(Connections):
    """`Client`'s methods, to be awaited. Create it in the event loop that uses it."""

    _api = grpc.aio

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close()

    async def standardize(
        self, request: Phrase, *, timeout_s: float | None = None, metadata: Metadata = None, **options: Any
    ) -> pb.StandardizeResponse:
        message = messages.with_options(request, options)
        return cast(pb.StandardizeResponse, await self._call("Standardize", message, timeout_s, metadata))

    async def batch_standardize(self, requests: Iterable[Phrase], **options: Any) -> list[pb.StandardizeResponse]:
        return [response async for response in self.stream_standardize(requests, **options)]

    async def stream_standardize(
        self, requests: Iterable[Phrase], *, timeout_s: float | None = None, metadata: Metadata = None, **options: Any
    ) -> AsyncIterator[pb.StandardizeResponse]:
        batches = messages.phrase_batches(requests, options)
        async for batch in self._calls("BatchStandardize", batches, timeout_s, metadata):
            for response in batch.responses:
                yield response

    async def get_place(
        self, place_id: str, language_code: str = "", *, timeout_s: float | None = None, metadata: Metadata = None
    ) -> Place:
        request = pb.GetPlaceRequest(id=place_id, language_code=language_code)
        return cast(Place, await self._call("GetPlace", request, timeout_s, metadata))

    async def batch_get_places(
        self,
        place_ids: Iterable[str],
        language_code: str = "",
        *,
        timeout_s: float | None = None,
        metadata: Metadata = None,
    ) -> list[Place | None]:
        batches = self._calls("BatchGetPlaces", messages.id_batches(place_ids, language_code), timeout_s, metadata)
        return [place async for batch in batches for place in messages.places_in(batch)]

    async def list_members(
        self, place_id: str, language_code: str = "", *, timeout_s: float | None = None, metadata: Metadata = None
    ) -> AsyncIterator[Place]:
        for request in messages.member_pages(place_id, language_code):
            page = await self._call("ListMembers", request, timeout_s, metadata)
            request.page_token = page.next_page_token
            for place in page.places:
                yield place

    async def rerank(
        self,
        request: str | RerankRequest,
        candidates: Iterable[Any] | None = None,
        *,
        timeout_s: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> RerankResponse:
        message = messages.rerank_request(request, candidates, fields)
        return cast(RerankResponse, await self._call("Rerank", message, timeout_s, metadata))

    async def get_info(self, *, timeout_s: float | None = None, metadata: Metadata = None) -> pb.GetInfoResponse:
        return cast(pb.GetInfoResponse, await self._call("GetInfo", pb.GetInfoRequest(), timeout_s, metadata))

    async def _call(self, name: str, request: object, timeout_s: float | None, metadata: Metadata) -> Any:
        with self._typed_errors():
            return await self._method(name)(request, **self._arguments(timeout_s, metadata))

    async def _calls(
        self, name: str, requests: Iterable[object], timeout_s: float | None, metadata: Metadata
    ) -> AsyncIterator[Any]:
        starting = (self._method(name)(each, **self._arguments(timeout_s, metadata)) for each in requests)
        with self._pipelined(starting) as calls:
            for call in calls:
                with self._typed_errors():
                    yield await call
