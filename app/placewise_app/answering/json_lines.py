"""Responses as protobuf JSON. Protobuf's own printer is pure Python, and slower than finding the answer."""

from collections.abc import Sequence
from functools import lru_cache

import orjson

from placewise.v1 import place_pb2
from placewise.v1 import place_service_pb2 as pb
from placewise_app.answering.engine import Engine
from placewise_app.commands.options import message_dict

_STATUSES = {number: name for name, number in pb.MatchStatus.items()}
_TYPES = {number: name for name, number in place_pb2.PlaceType.items()}


def json_lines(engine: Engine, phrases: Sequence[str]) -> bytes:
    return b"".join(map(json_line, engine.answer(phrases)))


def json_line(response: pb.StandardizeResponse) -> bytes:
    """What `message_dict` gives; a test holds the two together for every field of the contract."""
    fields: dict[str, object] = {
        "status": _STATUSES.get(response.status, response.status),
        "matches": [_match(match) for match in response.matches],
        "filter_ids": response.filter_ids[:],
        "release_id": response.release_id,
        "edit_revision": str(response.edit_revision),
        "degraded": response.degraded,
    }
    if response.HasField("error"):
        fields["error"] = message_dict(response.error)
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def _match(match: pb.Match) -> dict[str, object]:
    fields: dict[str, object] = {"place": _place(match.place.SerializeToString()), "confidence": match.confidence}
    if match.HasField("explanation"):
        fields["explanation"] = message_dict(match.explanation)
    return fields


@lru_cache(maxsize=16384)
def _place(serialized: bytes) -> orjson.Fragment:
    place = place_pb2.Place.FromString(serialized)
    fields = {
        "id": place.id,
        "name": place.name,
        "display_name": place.display_name,
        "type": _TYPES.get(place.type, place.type),
        "location": {"latitude": place.location.latitude, "longitude": place.location.longitude},
        "ancestors": [
            {"id": each.id, "name": each.name, "type": _TYPES.get(each.type, each.type), "own_type": each.own_type}
            for each in place.ancestors
        ],
        "region_code": place.region_code,
        "population": str(place.population),
        "own_type": place.own_type,
    }
    if not place.HasField("location"):
        del fields["location"]
    return orjson.Fragment(orjson.dumps(fields).decode())  # as bytes it would keep orjson's whole buffer
