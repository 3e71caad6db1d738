"""What a caller asks Standardize, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from placewise.geo import Point
from placewise.places import Place, PlaceType

MAX_PHRASE_LENGTH = 256
MAX_TOP_K = 50
DEFAULT_TOP_K = 5


class Mode(IntEnum):
    HYBRID = 1
    LEXICAL = 2
    DENSE = 3


class Status(IntEnum):
    MATCHED = 1
    AMBIGUOUS = 2
    NO_MATCH = 3
    UNDETERMINED = 4


@dataclass(slots=True)
class Query:
    """The fields of StandardizeRequest, which documents them."""

    phrase: str
    top_k: int = DEFAULT_TOP_K
    types: Sequence[PlaceType] = ()
    region_codes: Sequence[str] = ()
    within_place_id: str = ""
    bias_region_code: str = ""
    bias_point: Point | None = None
    mode: Mode = Mode.HYBRID
    explain: bool = False
    language_code: str = ""
    refuse_degraded: bool = False


class Explanation(NamedTuple):
    name: str
    qualifiers: list[str]
    modifiers: list[str]
    unexplained: list[str]
    source: str
    nearest_name: str
    features: dict[str, float]


class Match(NamedTuple):
    place: Place
    confidence: float
    explanation: Explanation | None = None


class Answer(NamedTuple):
    status: Status
    matches: list[Match]
    filter_ids: list[str]
    release_id: str
    edit_revision: int
    degraded: bool = False
