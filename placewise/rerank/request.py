"""What a caller asks for and gets back, and the limits on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from placewise.errors import InvalidArgumentError
from placewise.geo import Point

MAX_CANDIDATES = 2000
MAX_PAIRWISE_TOP_K = 30  # the pairwise stage's cost grows with its square
DEFAULT_PAIRWISE_TOP_K = 10


class Pairwise(StrEnum):
    """How stage two compares a pair."""

    LATENT = "latent"  # from stage one's representations
    JOINT = "joint"  # the paper's: the query and both candidates through the cross-encoder
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Candidate:
    """A number that is None is unknown, which the model does not confuse with zero."""

    id: str
    name: str = ""
    categories: Sequence[str] = ()
    distance_m: float | None = None
    rating: float | None = None
    review_count: int | None = None
    location: Point | None = None


@dataclass(frozen=True, slots=True)
class Origin:
    """Where distances are measured from: one of the three."""

    point: Point | None = None
    place_id: str | None = None
    phrase: str | None = None


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    candidates: Sequence[Candidate]
    origin: Origin | None = None
    top_n: int = 0  # 0 returns all
    pairwise: Pairwise = Pairwise.LATENT
    pairwise_top_k: int = DEFAULT_PAIRWISE_TOP_K
    full_matrix: bool = False
    explain: bool = False
    refuse_degraded: bool = False


@dataclass(frozen=True, slots=True)
class Explanation:
    descriptors: tuple[str, ...]
    pointwise_rank: int  # from 1
    wins_over: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    score: float  # falls as the results go on: from 1 to 2 in the top K, from 0 to 1 after it
    pointwise_logit: float
    copeland_score: float | None  # None outside the top K
    distance_m: float | None
    explanation: Explanation | None = None


class ResolvedOrigin(NamedTuple):
    point: Point
    place_id: str = ""  # the place that an id or a phrase named


@dataclass(frozen=True, slots=True)
class Ranking:
    results: list[Result]
    origin: ResolvedOrigin | None = None
    degraded: bool = False  # a stage, or the search for the origin, was down or too slow


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


def check_count(candidates: Sequence[_Identified]) -> None:
    if len(candidates) > MAX_CANDIDATES:
        first = _quoted(candidates[MAX_CANDIDATES].id)
        problem = f"has {len(candidates)}; the limit is {MAX_CANDIDATES} (candidate {first} is the first past it)"
        raise InvalidArgumentError("candidates", problem)


def check_request(request: Request) -> None:
    check_count(request.candidates)
    if request.candidates and not request.query.strip():
        raise InvalidArgumentError("query", "must not be empty")
    if request.top_n < 0:
        raise InvalidArgumentError("top_n", "must not be negative")
    if not 1 <= request.pairwise_top_k <= MAX_PAIRWISE_TOP_K:
        raise InvalidArgumentError("pairwise_top_k", f"must be from 1 to {MAX_PAIRWISE_TOP_K}")
    if request.origin:
        _check_origin(request.origin)
    positions: dict[str, int] = {}
    for at, candidate in enumerate(request.candidates):
        try:
            if (first := positions.setdefault(candidate.id, at)) != at:
                raise InvalidArgumentError("id", f"repeats the id of candidates[{first}]")
            _check_candidate(candidate)
        except InvalidArgumentError as error:
            problem = f"{error.problem} (candidate {_quoted(candidate.id)})"
            raise InvalidArgumentError(f"candidates[{at}].{error.field}", problem) from None


def _check_origin(origin: Origin) -> None:
    if sum(part is not None for part in (origin.point, origin.place_id, origin.phrase)) != 1:
        raise InvalidArgumentError("origin", "give exactly one of a point, a place id and a phrase")
    if origin.point:
        origin.point.check("origin.point")


def _check_candidate(candidate: Candidate) -> None:
    """Each comparison is written so that NaN fails it."""
    if not candidate.id:
        raise InvalidArgumentError("id", "must not be empty")
    if isinstance(candidate.categories, str):
        raise InvalidArgumentError("categories", "must be a list of strings")
    if candidate.distance_m is not None and not 0 <= candidate.distance_m < math.inf:
        raise InvalidArgumentError("distance_m", f"must be finite and not negative, got {candidate.distance_m}")
    if candidate.rating is not None and not 0 <= candidate.rating <= 5:
        raise InvalidArgumentError("rating", f"must be from 0 to 5, got {candidate.rating}")
    if candidate.review_count is not None and not 0 <= candidate.review_count < math.inf:
        raise InvalidArgumentError("review_count", f"must be finite and not negative, got {candidate.review_count}")
    if candidate.location:
        candidate.location.check("location")


def _quoted(candidate_id: str) -> str:
    """Cut short, because an error travels in gRPC metadata, which has a small size limit."""
    return repr(candidate_id[:100])
