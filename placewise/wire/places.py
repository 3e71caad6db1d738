"""Places and points, to and from their messages."""

from enum import IntEnum
from functools import lru_cache
from typing import TypeVar

from placewise.errors import InvalidArgumentError
from placewise.geo import Point
from placewise.places import Place
from placewise.v1 import place_pb2 as pb

Member = TypeVar("Member", bound=IntEnum)


def to_member(kind: type[Member], number: int, field: str) -> Member:
    """The library's enums have the contract's numbers, without its unspecified zero."""
    try:
        return kind(number)
    except ValueError:
        raise InvalidArgumentError(field, f"{number} is not one of {', '.join(kind.__members__)}") from None


def to_point(message: pb.LatLng) -> Point:
    return Point(message.latitude, message.longitude)


@lru_cache(maxsize=8192)
def from_place(place: Place) -> pb.Place:
    """Shared between calls: copy it, never change it."""
    return pb.Place(
        id=place.id,
        name=place.name,
        display_name=place.display_name,
        type=f"PLACE_TYPE_{place.type.name}",
        location=place.location and place.location._asdict(),
        ancestors=[
            pb.Ancestor(id=each.id, name=each.name, type=f"PLACE_TYPE_{each.type.name}", own_type=each.own_type)
            for each in place.ancestors
        ],
        region_code=place.region_code,
        population=place.population,
        own_type=place.own_type,
    )
