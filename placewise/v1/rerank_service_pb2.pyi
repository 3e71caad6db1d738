from placewise.v1 import place_pb2 as _place_pb2
from placewise.v1 import place_service_pb2 as _place_service_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PairwiseMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PAIRWISE_MODE_UNSPECIFIED: _ClassVar[PairwiseMode]
    PAIRWISE_MODE_LATENT: _ClassVar[PairwiseMode]
    PAIRWISE_MODE_JOINT: _ClassVar[PairwiseMode]
    PAIRWISE_MODE_NONE: _ClassVar[PairwiseMode]
PAIRWISE_MODE_UNSPECIFIED: PairwiseMode
PAIRWISE_MODE_LATENT: PairwiseMode
PAIRWISE_MODE_JOINT: PairwiseMode
PAIRWISE_MODE_NONE: PairwiseMode

class Candidate(_message.Message):
    __slots__ = ("id", "name", "categories", "distance_m", "rating", "review_count", "location")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    RATING_FIELD_NUMBER: _ClassVar[int]
    REVIEW_COUNT_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    categories: _containers.RepeatedScalarFieldContainer[str]
    distance_m: float
    rating: float
    review_count: int
    location: _place_pb2.LatLng
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., categories: _Optional[_Iterable[str]] = ..., distance_m: _Optional[float] = ..., rating: _Optional[float] = ..., review_count: _Optional[int] = ..., location: _Optional[_Union[_place_pb2.LatLng, _Mapping]] = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ("point", "place_id", "phrase")
    POINT_FIELD_NUMBER: _ClassVar[int]
    PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    PHRASE_FIELD_NUMBER: _ClassVar[int]
    point: _place_pb2.LatLng
    place_id: str
    phrase: str
    def __init__(self, point: _Optional[_Union[_place_pb2.LatLng, _Mapping]] = ..., place_id: _Optional[str] = ..., phrase: _Optional[str] = ...) -> None: ...

class RerankRequest(_message.Message):
    __slots__ = ("query", "candidates", "origin", "top_n", "pairwise_mode", "pairwise_top_k", "full_matrix", "explain", "refuse_degraded")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TOP_N_FIELD_NUMBER: _ClassVar[int]
    PAIRWISE_MODE_FIELD_NUMBER: _ClassVar[int]
    PAIRWISE_TOP_K_FIELD_NUMBER: _ClassVar[int]
    FULL_MATRIX_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    REFUSE_DEGRADED_FIELD_NUMBER: _ClassVar[int]
    query: str
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    origin: Origin
    top_n: int
    pairwise_mode: PairwiseMode
    pairwise_top_k: int
    full_matrix: bool
    explain: bool
    refuse_degraded: bool
    def __init__(self, query: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., top_n: _Optional[int] = ..., pairwise_mode: _Optional[_Union[PairwiseMode, str]] = ..., pairwise_top_k: _Optional[int] = ..., full_matrix: _Optional[bool] = ..., explain: _Optional[bool] = ..., refuse_degraded: _Optional[bool] = ...) -> None: ...

class RerankExplanation(_message.Message):
    __slots__ = ("descriptors", "pointwise_rank", "pairwise_wins", "wins_over")
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_RANK_FIELD_NUMBER: _ClassVar[int]
    PAIRWISE_WINS_FIELD_NUMBER: _ClassVar[int]
    WINS_OVER_FIELD_NUMBER: _ClassVar[int]
    descriptors: _containers.RepeatedScalarFieldContainer[str]
    pointwise_rank: int
    pairwise_wins: int
    wins_over: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, descriptors: _Optional[_Iterable[str]] = ..., pointwise_rank: _Optional[int] = ..., pairwise_wins: _Optional[int] = ..., wins_over: _Optional[_Iterable[str]] = ...) -> None: ...

class RerankResult(_message.Message):
    __slots__ = ("id", "score", "pointwise_logit", "copeland_score", "distance_m", "explanation")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    POINTWISE_LOGIT_FIELD_NUMBER: _ClassVar[int]
    COPELAND_SCORE_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    score: float
    pointwise_logit: float
    copeland_score: float
    distance_m: float
    explanation: RerankExplanation
    def __init__(self, id: _Optional[str] = ..., score: _Optional[float] = ..., pointwise_logit: _Optional[float] = ..., copeland_score: _Optional[float] = ..., distance_m: _Optional[float] = ..., explanation: _Optional[_Union[RerankExplanation, _Mapping]] = ...) -> None: ...

class RerankResponse(_message.Message):
    __slots__ = ("results", "origin_point", "origin_place_id", "error", "degraded")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_POINT_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[RerankResult]
    origin_point: _place_pb2.LatLng
    origin_place_id: str
    error: _place_service_pb2.ItemError
    degraded: bool
    def __init__(self, results: _Optional[_Iterable[_Union[RerankResult, _Mapping]]] = ..., origin_point: _Optional[_Union[_place_pb2.LatLng, _Mapping]] = ..., origin_place_id: _Optional[str] = ..., error: _Optional[_Union[_place_service_pb2.ItemError, _Mapping]] = ..., degraded: _Optional[bool] = ...) -> None: ...
