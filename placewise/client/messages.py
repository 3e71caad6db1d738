"""Requests from plain arguments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from placewise.parts import in_parts
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import LatLng, Place
from placewise.v1.rerank_service_pb2 import RerankRequest

PlaceTypeName = Literal["continent", "country", "admin1", "admin2", "metro", "city"]
ModeName = Literal["hybrid", "lexical", "dense"]
Phrase = str | pb.StandardizeRequest
Item = TypeVar("Item")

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
    min_edit_revision: int = 0,
    refuse_degraded: bool = False,
) -> pb.StandardizeRequest:
    """A request from flat arguments. `bias_point` is a latitude and a longitude."""
    request = pb.StandardizeRequest(
        phrase=phrase,
        top_k=top_k,
        mode=f"MODE_{mode.upper()}",
        explain=explain,
        language_code=language_code,
        min_edit_revision=min_edit_revision,
        refuse_degraded=refuse_degraded,
    )
    if types or region_codes or within_place_id:
        names = [f"PLACE_TYPE_{name.upper()}" for name in types]
        request.filter.CopyFrom(pb.Filter(types=names, region_codes=region_codes, within_place_id=within_place_id))
    if bias_region_code or bias_point:
        point = LatLng(latitude=bias_point[0], longitude=bias_point[1]) if bias_point else None
        request.bias.CopyFrom(pb.Bias(region_code=bias_region_code, point=point))
    return request


def with_options(phrase: Phrase, options: Mapping[str, Any]) -> pb.StandardizeRequest:
    """`options` are those of `standardize_request`. A whole request's own fields are merged over them."""
    request = pb.StandardizeRequest(phrase=phrase) if isinstance(phrase, str) else phrase
    if not options:
        return request
    merged = standardize_request("", **options)
    merged.MergeFrom(request)
    return merged


def phrase_batches(phrases: Iterable[Phrase], options: Mapping[str, Any]) -> Iterator[pb.BatchStandardizeRequest]:
    for part in _in_parts(phrases):
        yield pb.BatchStandardizeRequest(requests=[with_options(phrase, options) for phrase in part])


def id_batches(place_ids: Iterable[str], language_code: str) -> Iterator[pb.BatchGetPlacesRequest]:
    return (pb.BatchGetPlacesRequest(ids=part, language_code=language_code) for part in _in_parts(place_ids))


def places_in(batch: pb.BatchGetPlacesResponse) -> list[Place | None]:
    return [result.place if result.HasField("place") else None for result in batch.results]


def member_pages(place_id: str, language_code: str) -> Iterator[pb.ListMembersRequest]:
    """The same request again and again, for as long as the caller sets its `page_token` to one that is not empty."""
    request = pb.ListMembersRequest(id=place_id, page_size=BATCH_SIZE, language_code=language_code)
    yield request
    while request.page_token:
        yield request


def rerank_request(
    request: str | RerankRequest, candidates: Iterable[Any] | None, fields: Mapping[str, Any]
) -> RerankRequest:
    message = RerankRequest(candidates=candidates, **fields)
    message.MergeFrom(RerankRequest(query=request) if isinstance(request, str) else request)
    return message


def _in_parts(items: Iterable[Item]) -> Iterator[list[Item]]:
    if isinstance(items, str):
        raise TypeError("a batch is a list of strings, not one string")
    yield from in_parts(items, BATCH_SIZE)
