from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlaceType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PLACE_TYPE_UNSPECIFIED: _ClassVar[PlaceType]
    PLACE_TYPE_CONTINENT: _ClassVar[PlaceType]
    PLACE_TYPE_COUNTRY: _ClassVar[PlaceType]
    PLACE_TYPE_ADMIN1: _ClassVar[PlaceType]
    PLACE_TYPE_ADMIN2: _ClassVar[PlaceType]
    PLACE_TYPE_METRO: _ClassVar[PlaceType]
    PLACE_TYPE_CITY: _ClassVar[PlaceType]
PLACE_TYPE_UNSPECIFIED: PlaceType
PLACE_TYPE_CONTINENT: PlaceType
PLACE_TYPE_COUNTRY: PlaceType
PLACE_TYPE_ADMIN1: PlaceType
PLACE_TYPE_ADMIN2: PlaceType
PLACE_TYPE_METRO: PlaceType
PLACE_TYPE_CITY: PlaceType

class LatLng(_message.Message):
    __slots__ = ("latitude", "longitude")
    LATITUDE_FIELD_NUMBER: _ClassVar[int]
    LONGITUDE_FIELD_NUMBER: _ClassVar[int]
    latitude: float
    longitude: float
    def __init__(self, latitude: _Optional[float] = ..., longitude: _Optional[float] = ...) -> None: ...

class Ancestor(_message.Message):
    __slots__ = ("id", "name", "type", "own_type")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    OWN_TYPE_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    type: PlaceType
    own_type: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., type: _Optional[_Union[PlaceType, str]] = ..., own_type: _Optional[str] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("id", "name", "display_name", "type", "location", "ancestors", "region_code", "population", "own_type")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DISPLAY_NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    ANCESTORS_FIELD_NUMBER: _ClassVar[int]
    REGION_CODE_FIELD_NUMBER: _ClassVar[int]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    OWN_TYPE_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    display_name: str
    type: PlaceType
    location: LatLng
    ancestors: _containers.RepeatedCompositeFieldContainer[Ancestor]
    region_code: str
    population: int
    own_type: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., display_name: _Optional[str] = ..., type: _Optional[_Union[PlaceType, str]] = ..., location: _Optional[_Union[LatLng, _Mapping]] = ..., ancestors: _Optional[_Iterable[_Union[Ancestor, _Mapping]]] = ..., region_code: _Optional[str] = ..., population: _Optional[int] = ..., own_type: _Optional[str] = ...) -> None: ...
