import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from placewise.v1 import place_pb2 as _place_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODE_UNSPECIFIED: _ClassVar[Mode]
    MODE_HYBRID: _ClassVar[Mode]
    MODE_LEXICAL: _ClassVar[Mode]
    MODE_DENSE: _ClassVar[Mode]

class MatchStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MATCH_STATUS_UNSPECIFIED: _ClassVar[MatchStatus]
    MATCH_STATUS_MATCHED: _ClassVar[MatchStatus]
    MATCH_STATUS_AMBIGUOUS: _ClassVar[MatchStatus]
    MATCH_STATUS_NO_MATCH: _ClassVar[MatchStatus]
    MATCH_STATUS_UNDETERMINED: _ClassVar[MatchStatus]
MODE_UNSPECIFIED: Mode
MODE_HYBRID: Mode
MODE_LEXICAL: Mode
MODE_DENSE: Mode
MATCH_STATUS_UNSPECIFIED: MatchStatus
MATCH_STATUS_MATCHED: MatchStatus
MATCH_STATUS_AMBIGUOUS: MatchStatus
MATCH_STATUS_NO_MATCH: MatchStatus
MATCH_STATUS_UNDETERMINED: MatchStatus

class Filter(_message.Message):
    __slots__ = ("types", "region_codes", "within_place_id")
    TYPES_FIELD_NUMBER: _ClassVar[int]
    REGION_CODES_FIELD_NUMBER: _ClassVar[int]
    WITHIN_PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    types: _containers.RepeatedScalarFieldContainer[_place_pb2.PlaceType]
    region_codes: _containers.RepeatedScalarFieldContainer[str]
    within_place_id: str
    def __init__(self, types: _Optional[_Iterable[_Union[_place_pb2.PlaceType, str]]] = ..., region_codes: _Optional[_Iterable[str]] = ..., within_place_id: _Optional[str] = ...) -> None: ...

class Bias(_message.Message):
    __slots__ = ("region_code", "point")
    REGION_CODE_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    region_code: str
    point: _place_pb2.LatLng
    def __init__(self, region_code: _Optional[str] = ..., point: _Optional[_Union[_place_pb2.LatLng, _Mapping]] = ...) -> None: ...

class StandardizeRequest(_message.Message):
    __slots__ = ("phrase", "top_k", "filter", "bias", "mode", "explain", "language_code", "min_edit_revision", "refuse_degraded")
    PHRASE_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    BIAS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_CODE_FIELD_NUMBER: _ClassVar[int]
    MIN_EDIT_REVISION_FIELD_NUMBER: _ClassVar[int]
    REFUSE_DEGRADED_FIELD_NUMBER: _ClassVar[int]
    phrase: str
    top_k: int
    filter: Filter
    bias: Bias
    mode: Mode
    explain: bool
    language_code: str
    min_edit_revision: int
    refuse_degraded: bool
    def __init__(self, phrase: _Optional[str] = ..., top_k: _Optional[int] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., bias: _Optional[_Union[Bias, _Mapping]] = ..., mode: _Optional[_Union[Mode, str]] = ..., explain: _Optional[bool] = ..., language_code: _Optional[str] = ..., min_edit_revision: _Optional[int] = ..., refuse_degraded: _Optional[bool] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("name", "qualifiers", "modifiers", "unexplained", "source", "nearest_name", "features")
    class FeaturesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    QUALIFIERS_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    UNEXPLAINED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    NEAREST_NAME_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    name: str
    qualifiers: _containers.RepeatedScalarFieldContainer[str]
    modifiers: _containers.RepeatedScalarFieldContainer[str]
    unexplained: _containers.RepeatedScalarFieldContainer[str]
    source: str
    nearest_name: str
    features: _containers.ScalarMap[str, float]
    def __init__(self, name: _Optional[str] = ..., qualifiers: _Optional[_Iterable[str]] = ..., modifiers: _Optional[_Iterable[str]] = ..., unexplained: _Optional[_Iterable[str]] = ..., source: _Optional[str] = ..., nearest_name: _Optional[str] = ..., features: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("place", "confidence", "explanation")
    PLACE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    place: _place_pb2.Place
    confidence: float
    explanation: Explanation
    def __init__(self, place: _Optional[_Union[_place_pb2.Place, _Mapping]] = ..., confidence: _Optional[float] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ...) -> None: ...

class StandardizeResponse(_message.Message):
    __slots__ = ("status", "matches", "filter_ids", "release_id", "edit_revision", "error", "degraded")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    FILTER_IDS_FIELD_NUMBER: _ClassVar[int]
    RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    EDIT_REVISION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_FIELD_NUMBER: _ClassVar[int]
    status: MatchStatus
    matches: _containers.RepeatedCompositeFieldContainer[Match]
    filter_ids: _containers.RepeatedScalarFieldContainer[str]
    release_id: str
    edit_revision: int
    error: ItemError
    degraded: bool
    def __init__(self, status: _Optional[_Union[MatchStatus, str]] = ..., matches: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., filter_ids: _Optional[_Iterable[str]] = ..., release_id: _Optional[str] = ..., edit_revision: _Optional[int] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ..., degraded: _Optional[bool] = ...) -> None: ...

class ItemError(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class BatchStandardizeRequest(_message.Message):
    __slots__ = ("requests",)
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[StandardizeRequest]
    def __init__(self, requests: _Optional[_Iterable[_Union[StandardizeRequest, _Mapping]]] = ...) -> None: ...

class BatchStandardizeResponse(_message.Message):
    __slots__ = ("responses",)
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    responses: _containers.RepeatedCompositeFieldContainer[StandardizeResponse]
    def __init__(self, responses: _Optional[_Iterable[_Union[StandardizeResponse, _Mapping]]] = ...) -> None: ...

class GetPlaceRequest(_message.Message):
    __slots__ = ("id", "language_code")
    ID_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_CODE_FIELD_NUMBER: _ClassVar[int]
    id: str
    language_code: str
    def __init__(self, id: _Optional[str] = ..., language_code: _Optional[str] = ...) -> None: ...

class BatchGetPlacesRequest(_message.Message):
    __slots__ = ("ids", "language_code")
    IDS_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_CODE_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    language_code: str
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., language_code: _Optional[str] = ...) -> None: ...

class PlaceResult(_message.Message):
    __slots__ = ("place", "error")
    PLACE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    place: _place_pb2.Place
    error: ItemError
    def __init__(self, place: _Optional[_Union[_place_pb2.Place, _Mapping]] = ..., error: _Optional[_Union[ItemError, _Mapping]] = ...) -> None: ...

class BatchGetPlacesResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[PlaceResult]
    def __init__(self, results: _Optional[_Iterable[_Union[PlaceResult, _Mapping]]] = ...) -> None: ...

class ListMembersRequest(_message.Message):
    __slots__ = ("id", "page_size", "page_token", "language_code")
    ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_CODE_FIELD_NUMBER: _ClassVar[int]
    id: str
    page_size: int
    page_token: str
    language_code: str
    def __init__(self, id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., language_code: _Optional[str] = ...) -> None: ...

class ListMembersResponse(_message.Message):
    __slots__ = ("places", "next_page_token", "total_size")
    PLACES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    places: _containers.RepeatedCompositeFieldContainer[_place_pb2.Place]
    next_page_token: str
    total_size: int
    def __init__(self, places: _Optional[_Iterable[_Union[_place_pb2.Place, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total_size: _Optional[int] = ...) -> None: ...

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_phrase_length", "max_batch_size", "max_top_k", "max_rerank_candidates", "max_pairwise_top_k")
    MAX_PHRASE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_TOP_K_FIELD_NUMBER: _ClassVar[int]
    MAX_RERANK_CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    MAX_PAIRWISE_TOP_K_FIELD_NUMBER: _ClassVar[int]
    max_phrase_length: int
    max_batch_size: int
    max_top_k: int
    max_rerank_candidates: int
    max_pairwise_top_k: int
    def __init__(self, max_phrase_length: _Optional[int] = ..., max_batch_size: _Optional[int] = ..., max_top_k: _Optional[int] = ..., max_rerank_candidates: _Optional[int] = ..., max_pairwise_top_k: _Optional[int] = ...) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("version", "release_id", "release_create_time", "edit_revision", "place_count", "encoder_fingerprint", "limits")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    RELEASE_CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    EDIT_REVISION_FIELD_NUMBER: _ClassVar[int]
    PLACE_COUNT_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    version: str
    release_id: str
    release_create_time: _timestamp_pb2.Timestamp
    edit_revision: int
    place_count: int
    encoder_fingerprint: str
    limits: Limits
    def __init__(self, version: _Optional[str] = ..., release_id: _Optional[str] = ..., release_create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., edit_revision: _Optional[int] = ..., place_count: _Optional[int] = ..., encoder_fingerprint: _Optional[str] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ...) -> None: ...
