"""RerankService's method, from request to response. The command line calls it without a server too."""

from placewise.errors import InvalidArgumentError, NotFoundError
from placewise.rerank.request import Origin, ResolvedOrigin
from placewise.rerank.reranker import Reranker
from placewise.standardize.query import Query
from placewise.standardize.standardizer import Standardizer
from placewise.v1 import rerank_service_pb2 as pb
from placewise.wire.rerank import from_ranking, to_request


class RerankService:
    def __init__(self, reranker: Reranker) -> None:
        self._reranker = reranker

    def Rerank(self, request: pb.RerankRequest) -> pb.RerankResponse:
        return from_ranking(self._reranker.rerank(to_request(request)))


def locate_origin(standardizer: Standardizer, origin: Origin) -> ResolvedOrigin:
    """The centre of the place that an origin's id or phrase names."""
    if origin.phrase is None:
        place = standardizer.places.get(origin.place_id or "")
    else:
        try:
            matches = standardizer.standardize(Query(origin.phrase, refuse_degraded=True)).matches
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"origin.{error.field}", error.problem) from error
        if not matches:
            raise NotFoundError(f"origin.phrase: {origin.phrase!r} names no known place")
        place = matches[0].place
    if place.location is None:
        raise InvalidArgumentError("origin", f"{place.id} has no coordinates: give a point")
    return ResolvedOrigin(place.location, place.id)
