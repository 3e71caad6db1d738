"""Places and the kinds of name they go by."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from placewise.geo import Point


class PlaceType(IntEnum):
    """The numbers are the contract's, and releases store them."""

    CONTINENT = 1
    COUNTRY = 2
    ADMIN1 = 3
    ADMIN2 = 4
    METRO = 5
    CITY = 6


class AliasKind(IntEnum):
    """Where a name comes from. Of two that fold alike, a place keeps the lower number. Releases store the numbers."""

    NAME = 0  # the canonical name
    CODE = 1  # a code that people write: "MA", "USA"
    CURATED = 2  # a verified nickname, abbreviation or local form
    RESPELLED = 3  # derived from the name: "Saint Louis", "Muenster"
    SHORT = 4  # derived from the name: "Suffolk" for Suffolk County
    PART = 5  # names something inside the place that has no id of its own: "Upper Peninsula"
    ALTERNATE = 6  # the source's other names, unverified
    TRANSLATION = 7
    RARE_CODE = 8  # airport codes, and ISO codes that people seldom write
    TRANSLITERATION = 9  # a machine's ASCII for a name in another script


class Alias(NamedTuple):
    text: str
    kind: AliasKind


@dataclass(frozen=True, slots=True)
class Ancestor:
    id: str
    name: str
    type: PlaceType
    own_type: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    id: str
    name: str
    display_name: str
    type: PlaceType
    location: Point | None
    ancestors: tuple[Ancestor, ...]  # smallest first
    region_code: str
    population: int
    own_type: str = ""  # a team's word for it, such as "campus"
