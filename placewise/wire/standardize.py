"""Standardize's messages, to and from the library's types."""

from placewise.places import PlaceType
from placewise.standardize.query import DEFAULT_TOP_K, Answer, Mode, Query, Status
from placewise.v1 import place_service_pb2 as pb
from placewise.wire.places import from_place, to_member, to_point

_STATUSES = {
    Status.MATCHED: pb.MATCH_STATUS_MATCHED,
    Status.AMBIGUOUS: pb.MATCH_STATUS_AMBIGUOUS,
    Status.NO_MATCH: pb.MATCH_STATUS_NO_MATCH,
    Status.UNDETERMINED: pb.MATCH_STATUS_UNDETERMINED,
}


def to_query(message: pb.StandardizeRequest) -> Query:
    query = Query(
        message.phrase, message.top_k or DEFAULT_TOP_K, explain=message.explain, language_code=message.language_code
    )
    query.refuse_degraded = message.refuse_degraded
    if message.mode:
        query.mode = to_member(Mode, message.mode, "mode")
    if message.HasField("filter"):
        query.types = [to_member(PlaceType, number, "filter.types") for number in set(message.filter.types)]
        query.region_codes = message.filter.region_codes
        query.within_place_id = message.filter.within_place_id
    if message.HasField("bias"):
        query.bias_region_code = message.bias.region_code
        query.bias_point = to_point(message.bias.point) if message.bias.HasField("point") else None
    return query


def from_answer(answer: Answer) -> pb.StandardizeResponse:
    response = pb.StandardizeResponse(
        status=_STATUSES[answer.status],
        filter_ids=answer.filter_ids,
        release_id=answer.release_id,
        edit_revision=answer.edit_revision,
        degraded=answer.degraded,
    )
    for place, confidence, explanation in answer.matches:
        match = response.matches.add(confidence=confidence)
        match.place.CopyFrom(from_place(place))
        if explanation:
            match.explanation.CopyFrom(pb.Explanation(**explanation._asdict()))
    return response
