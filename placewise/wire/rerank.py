"""Rerank's messages, to and from the library's types."""

import json
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError

from placewise.errors import InvalidArgumentError
from placewise.rerank.request import (
    DEFAULT_PAIRWISE_TOP_K,
    Candidate,
    Origin,
    Pairwise,
    Ranking,
    Request,
    check_count,
)
from placewise.v1 import rerank_service_pb2 as pb
from placewise.v1.place_pb2 import LatLng
from placewise.wire.places import to_point

_PAIRWISE = {
    pb.PAIRWISE_MODE_UNSPECIFIED: Pairwise.LATENT,
    pb.PAIRWISE_MODE_LATENT: Pairwise.LATENT,
    pb.PAIRWISE_MODE_JOINT: Pairwise.JOINT,
    pb.PAIRWISE_MODE_NONE: Pairwise.NONE,
}


def parse_object(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line, parse_constant=str)  # protobuf takes NaN quoted; it is then refused by name
    except (ValueError, RecursionError) as error:
        raise InvalidArgumentError(
            "request", f"is not JSON ({error}); each line must hold one whole request"
        ) from error
    if not isinstance(fields, dict):
        raise InvalidArgumentError("request", "is not a JSON object; each line must hold one whole request")
    return fields


def parse_request(fields: dict[str, Any]) -> pb.RerankRequest:
    """From protobuf JSON."""
    try:
        return ParseDict(fields, pb.RerankRequest())
    except ParseError as error:
        raise InvalidArgumentError("request", " ".join(str(error).split())) from error


def to_request(message: pb.RerankRequest) -> Request:
    check_count(message.candidates)  # before the work of converting them
    if message.pairwise_mode not in _PAIRWISE:
        raise InvalidArgumentError("pairwise_mode", f"{message.pairwise_mode} is not a PairwiseMode")
    return Request(
        query=message.query,
        candidates=[_to_candidate(candidate) for candidate in message.candidates],
        origin=_to_origin(message.origin) if message.HasField("origin") else None,
        top_n=message.top_n,
        pairwise=_PAIRWISE[message.pairwise_mode],
        pairwise_top_k=message.pairwise_top_k or DEFAULT_PAIRWISE_TOP_K,
        full_matrix=message.full_matrix,
        explain=message.explain,
        refuse_degraded=message.refuse_degraded,
    )


def from_ranking(ranking: Ranking) -> pb.RerankResponse:
    response = pb.RerankResponse(degraded=ranking.degraded)
    for result in ranking.results:
        message = response.results.add(
            id=result.id,
            score=result.score,
            pointwise_logit=result.pointwise_logit,
            copeland_score=result.copeland_score,
            distance_m=result.distance_m,
        )
        if explanation := result.explanation:
            message.explanation.descriptors.extend(explanation.descriptors)
            message.explanation.pointwise_rank = explanation.pointwise_rank
            message.explanation.pairwise_wins = len(explanation.wins_over)
            message.explanation.wins_over.extend(explanation.wins_over)
    if ranking.origin:
        response.origin_point.CopyFrom(LatLng(**ranking.origin.point._asdict()))
        response.origin_place_id = ranking.origin.place_id
    return response


def _to_candidate(message: pb.Candidate) -> Candidate:
    has = message.HasField
    return Candidate(
        message.id,
        message.name,
        message.categories[:],
        message.distance_m if has("distance_m") else None,
        message.rating if has("rating") else None,
        message.review_count if has("review_count") else None,
        to_point(message.location) if has("location") else None,
    )


def _to_origin(message: pb.Origin) -> Origin:
    has = message.HasField
    return Origin(
        to_point(message.point) if has("point") else None,
        message.place_id if has("place_id") else None,
        message.phrase if has("phrase") else None,
    )
