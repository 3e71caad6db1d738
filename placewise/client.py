"""A typed client. Importing it loads only grpcio and protobuf."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, Self, TypeVar

import grpc

from placewise.channels import Tls, open_channel, to_error
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import LatLng, Place
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise.v1.rerank_service_pb2 import RerankRequest, RerankResponse
from placewise.v1.rerank_service_pb2_grpc import RerankServiceStub

PlaceTypeName = Literal["continent", "country", "admin1", "admin2", "metro", "city"]
ModeName = Literal["hybrid", "lexical", "dense"]
Request = TypeVar("Request")
Response = TypeVar("Response")

BATCH_SIZE = 256  # longer lists are sent in parts


def standardize_request(
    phrase: str,
    *,
    top_k: int = 0,
    types: Sequence[PlaceTypeName] = (),
    region_codes: Sequence[str] = (),
    within_place_id: str = "",
    bias_region_code: str = "",
    bias_point: tuple[float, float] | None = None,
    mode: ModeName = "hybrid",
    explain: bool = False,
    language_code: str = "",
) -> pb.StandardizeRequest:
    """A request from flat arguments. `bias_point` is a latitude and a longitude."""
    request = pb.StandardizeRequest(
        phrase=phrase, top_k=top_k, mode=f"MODE_{mode.upper()}", explain=explain, language_code=language_code
    )
    if types or region_codes or within_place_id:
        names = [f"PLACE_TYPE_{name.upper()}" for name in types]
        request.filter.CopyFrom(pb.Filter(types=names, region_codes=region_codes, within_place_id=within_place_id))
    if bias_region_code or bias_point:
        point = LatLng(latitude=bias_point[0], longitude=bias_point[1]) if bias_point else None
        request.bias.CopyFrom(pb.Bias(region_code=bias_region_code, point=point))
    return request


class Client:
    """Safe across threads. Calls raise InvalidArgumentError, NotFoundError or ServerError."""

    def __init__(self, address: str = "127.0.0.1:50051", timeout_s: float = 30.0, tls: Tls | None = None) -> None:
        self._address, self._timeout_s = address, timeout_s
        self._channel = open_channel(address, tls)
        self._places = PlaceServiceStub(self._channel)
        self._rerank = RerankServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def standardize(self, request: str | pb.StandardizeRequest) -> pb.StandardizeResponse:
        """For filters, bias and the rest, pass `standardize_request(...)`."""
        response: pb.StandardizeResponse = self._call(self._places.Standardize, _as_request(request))
        return response

    def batch_standardize(self, requests: Iterable[str | pb.StandardizeRequest]) -> list[pb.StandardizeResponse]:
        """Any number, answered in order. A bad item's response has `error` set."""
        batches = (pb.BatchStandardizeRequest(requests=part) for part in _in_parts(map(_as_request, requests)))
        return [each for batch in batches for each in self._call(self._places.BatchStandardize, batch).responses]

    def get_place(self, place_id: str, language_code: str = "") -> Place:
        place: Place = self._call(self._places.GetPlace, pb.GetPlaceRequest(id=place_id, language_code=language_code))
        return place

    def batch_get_places(self, place_ids: Iterable[str], language_code: str = "") -> list[Place | None]:
        """Any number, in order, with None for an unknown id."""
        batches = (pb.BatchGetPlacesRequest(ids=part, language_code=language_code) for part in _in_parts(place_ids))
        results = (each for batch in batches for each in self._call(self._places.BatchGetPlaces, batch).results)
        return [result.place if result.HasField("place") else None for result in results]

    def list_members(self, place_id: str, language_code: str = "") -> Iterator[Place]:
        """Every page, most populous first."""
        request = pb.ListMembersRequest(id=place_id, page_size=BATCH_SIZE, language_code=language_code)
        while True:
            page = self._call(self._places.ListMembers, request)
            yield from page.places
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def rerank(
        self, request: str | RerankRequest, candidates: Iterable[Any] | None = None, **fields: Any
    ) -> RerankResponse:
        """A whole request, or a query with candidates (messages or dicts) and any other of the request's fields."""
        message = RerankRequest(candidates=candidates, **fields)
        message.MergeFrom(RerankRequest(query=request) if isinstance(request, str) else request)
        response: RerankResponse = self._call(self._rerank.Rerank, message)
        return response

    def get_info(self) -> pb.GetInfoResponse:
        info: pb.GetInfoResponse = self._call(self._places.GetInfo, pb.GetInfoRequest())
        return info

    def _call(self, method: Callable[..., Response], request: object) -> Response:
        try:
            return method(request, timeout=self._timeout_s)
        except grpc.RpcError as error:
            raise to_error(error, self._address) from error


def _as_request(request: str | pb.StandardizeRequest) -> pb.StandardizeRequest:
    return pb.StandardizeRequest(phrase=request) if isinstance(request, str) else request


def _in_parts(items: Iterable[Request]) -> Iterator[list[Request]]:
    remaining = iter(items)
    while part := list(islice(remaining, BATCH_SIZE)):
        yield part
