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

class EditPath(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EDIT_PATH_UNSPECIFIED: _ClassVar[EditPath]
    EDIT_PATH_TABLE: _ClassVar[EditPath]
    EDIT_PATH_EMBEDDING: _ClassVar[EditPath]
    EDIT_PATH_BOTH: _ClassVar[EditPath]

class ChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_KIND_UNSPECIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_ADDED: _ClassVar[ChangeKind]
    CHANGE_KIND_REMOVED: _ClassVar[ChangeKind]
    CHANGE_KIND_MOVED: _ClassVar[ChangeKind]
EDIT_PATH_UNSPECIFIED: EditPath
EDIT_PATH_TABLE: EditPath
EDIT_PATH_EMBEDDING: EditPath
EDIT_PATH_BOTH: EditPath
CHANGE_KIND_UNSPECIFIED: ChangeKind
CHANGE_KIND_ADDED: ChangeKind
CHANGE_KIND_REMOVED: ChangeKind
CHANGE_KIND_MOVED: ChangeKind

class AliasEdit(_message.Message):
    __slots__ = ("place_id", "alias", "remove", "path", "author", "reason", "revision", "create_time", "place_vanished")
    PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    PLACE_VANISHED_FIELD_NUMBER: _ClassVar[int]
    place_id: str
    alias: str
    remove: bool
    path: EditPath
    author: str
    reason: str
    revision: int
    create_time: _timestamp_pb2.Timestamp
    place_vanished: bool
    def __init__(self, place_id: _Optional[str] = ..., alias: _Optional[str] = ..., remove: _Optional[bool] = ..., path: _Optional[_Union[EditPath, str]] = ..., author: _Optional[str] = ..., reason: _Optional[str] = ..., revision: _Optional[int] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., place_vanished: _Optional[bool] = ...) -> None: ...

class PhraseChange(_message.Message):
    __slots__ = ("phrase", "before", "after")
    PHRASE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    phrase: str
    before: _containers.RepeatedCompositeFieldContainer[_place_pb2.Place]
    after: _containers.RepeatedCompositeFieldContainer[_place_pb2.Place]
    def __init__(self, phrase: _Optional[str] = ..., before: _Optional[_Iterable[_Union[_place_pb2.Place, _Mapping]]] = ..., after: _Optional[_Iterable[_Union[_place_pb2.Place, _Mapping]]] = ...) -> None: ...

class EditResult(_message.Message):
    __slots__ = ("revision", "new_edit_count", "changes", "ineffective")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    NEW_EDIT_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    INEFFECTIVE_FIELD_NUMBER: _ClassVar[int]
    revision: int
    new_edit_count: int
    changes: _containers.RepeatedCompositeFieldContainer[PhraseChange]
    ineffective: _containers.RepeatedCompositeFieldContainer[PhraseChange]
    def __init__(self, revision: _Optional[int] = ..., new_edit_count: _Optional[int] = ..., changes: _Optional[_Iterable[_Union[PhraseChange, _Mapping]]] = ..., ineffective: _Optional[_Iterable[_Union[PhraseChange, _Mapping]]] = ...) -> None: ...

class AddAliasRequest(_message.Message):
    __slots__ = ("place_id", "alias", "path", "author", "reason", "validate_only")
    PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    place_id: str
    alias: str
    path: EditPath
    author: str
    reason: str
    validate_only: bool
    def __init__(self, place_id: _Optional[str] = ..., alias: _Optional[str] = ..., path: _Optional[_Union[EditPath, str]] = ..., author: _Optional[str] = ..., reason: _Optional[str] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class AddAliasResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: EditResult
    def __init__(self, result: _Optional[_Union[EditResult, _Mapping]] = ...) -> None: ...

class RemoveAliasRequest(_message.Message):
    __slots__ = ("place_id", "alias", "path", "author", "reason", "validate_only")
    PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    place_id: str
    alias: str
    path: EditPath
    author: str
    reason: str
    validate_only: bool
    def __init__(self, place_id: _Optional[str] = ..., alias: _Optional[str] = ..., path: _Optional[_Union[EditPath, str]] = ..., author: _Optional[str] = ..., reason: _Optional[str] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class RemoveAliasResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: EditResult
    def __init__(self, result: _Optional[_Union[EditResult, _Mapping]] = ...) -> None: ...

class ImportAliasEditsRequest(_message.Message):
    __slots__ = ("edits", "validate_only")
    EDITS_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[AliasEdit]
    validate_only: bool
    def __init__(self, edits: _Optional[_Iterable[_Union[AliasEdit, _Mapping]]] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class ImportAliasEditsResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: EditResult
    def __init__(self, result: _Optional[_Union[EditResult, _Mapping]] = ...) -> None: ...

class ListAliasEditsRequest(_message.Message):
    __slots__ = ("place_id", "vanished_only", "page_size", "page_token")
    PLACE_ID_FIELD_NUMBER: _ClassVar[int]
    VANISHED_ONLY_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    place_id: str
    vanished_only: bool
    page_size: int
    page_token: str
    def __init__(self, place_id: _Optional[str] = ..., vanished_only: _Optional[bool] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListAliasEditsResponse(_message.Message):
    __slots__ = ("edits", "next_page_token")
    EDITS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    edits: _containers.RepeatedCompositeFieldContainer[AliasEdit]
    next_page_token: str
    def __init__(self, edits: _Optional[_Iterable[_Union[AliasEdit, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Release(_message.Message):
    __slots__ = ("id", "create_time", "place_count", "size_bytes", "current", "last_use_time")
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    PLACE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    LAST_USE_TIME_FIELD_NUMBER: _ClassVar[int]
    id: str
    create_time: _timestamp_pb2.Timestamp
    place_count: int
    size_bytes: int
    current: bool
    last_use_time: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., place_count: _Optional[int] = ..., size_bytes: _Optional[int] = ..., current: _Optional[bool] = ..., last_use_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class RefreshIndexRequest(_message.Message):
    __slots__ = ("sources", "metros_path", "alias_paths", "models_path", "reset_inputs", "only_if_changed", "skip_gate")
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    METROS_PATH_FIELD_NUMBER: _ClassVar[int]
    ALIAS_PATHS_FIELD_NUMBER: _ClassVar[int]
    MODELS_PATH_FIELD_NUMBER: _ClassVar[int]
    RESET_INPUTS_FIELD_NUMBER: _ClassVar[int]
    ONLY_IF_CHANGED_FIELD_NUMBER: _ClassVar[int]
    SKIP_GATE_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedScalarFieldContainer[str]
    metros_path: str
    alias_paths: _containers.RepeatedScalarFieldContainer[str]
    models_path: str
    reset_inputs: bool
    only_if_changed: bool
    skip_gate: bool
    def __init__(self, sources: _Optional[_Iterable[str]] = ..., metros_path: _Optional[str] = ..., alias_paths: _Optional[_Iterable[str]] = ..., models_path: _Optional[str] = ..., reset_inputs: _Optional[bool] = ..., only_if_changed: _Optional[bool] = ..., skip_gate: _Optional[bool] = ...) -> None: ...

class RefreshIndexResponse(_message.Message):
    __slots__ = ("release", "built", "embedded_count", "reused_count", "vanished_place_count")
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    BUILT_FIELD_NUMBER: _ClassVar[int]
    EMBEDDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    REUSED_COUNT_FIELD_NUMBER: _ClassVar[int]
    VANISHED_PLACE_COUNT_FIELD_NUMBER: _ClassVar[int]
    release: Release
    built: bool
    embedded_count: int
    reused_count: int
    vanished_place_count: int
    def __init__(self, release: _Optional[_Union[Release, _Mapping]] = ..., built: _Optional[bool] = ..., embedded_count: _Optional[int] = ..., reused_count: _Optional[int] = ..., vanished_place_count: _Optional[int] = ...) -> None: ...

class ListReleasesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListReleasesResponse(_message.Message):
    __slots__ = ("releases", "edit_revision")
    RELEASES_FIELD_NUMBER: _ClassVar[int]
    EDIT_REVISION_FIELD_NUMBER: _ClassVar[int]
    releases: _containers.RepeatedCompositeFieldContainer[Release]
    edit_revision: int
    def __init__(self, releases: _Optional[_Iterable[_Union[Release, _Mapping]]] = ..., edit_revision: _Optional[int] = ...) -> None: ...

class RollbackReleaseRequest(_message.Message):
    __slots__ = ("release_id",)
    RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    release_id: str
    def __init__(self, release_id: _Optional[str] = ...) -> None: ...

class RollbackReleaseResponse(_message.Message):
    __slots__ = ("release", "vanished_place_count")
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    VANISHED_PLACE_COUNT_FIELD_NUMBER: _ClassVar[int]
    release: Release
    vanished_place_count: int
    def __init__(self, release: _Optional[_Union[Release, _Mapping]] = ..., vanished_place_count: _Optional[int] = ...) -> None: ...

class PruneReleasesRequest(_message.Message):
    __slots__ = ("keep_count", "validate_only")
    KEEP_COUNT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    keep_count: int
    validate_only: bool
    def __init__(self, keep_count: _Optional[int] = ..., validate_only: _Optional[bool] = ...) -> None: ...

class PruneReleasesResponse(_message.Message):
    __slots__ = ("pruned_ids", "in_use_ids")
    PRUNED_IDS_FIELD_NUMBER: _ClassVar[int]
    IN_USE_IDS_FIELD_NUMBER: _ClassVar[int]
    pruned_ids: _containers.RepeatedScalarFieldContainer[str]
    in_use_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, pruned_ids: _Optional[_Iterable[str]] = ..., in_use_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class CompareReleasesRequest(_message.Message):
    __slots__ = ("from_release_id", "to_release_id")
    FROM_RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    TO_RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    from_release_id: str
    to_release_id: str
    def __init__(self, from_release_id: _Optional[str] = ..., to_release_id: _Optional[str] = ...) -> None: ...

class PlaceChange(_message.Message):
    __slots__ = ("id", "name", "kind", "old_ancestor_ids", "new_ancestor_ids")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OLD_ANCESTOR_IDS_FIELD_NUMBER: _ClassVar[int]
    NEW_ANCESTOR_IDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    kind: ChangeKind
    old_ancestor_ids: _containers.RepeatedScalarFieldContainer[str]
    new_ancestor_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., kind: _Optional[_Union[ChangeKind, str]] = ..., old_ancestor_ids: _Optional[_Iterable[str]] = ..., new_ancestor_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class CompareReleasesResponse(_message.Message):
    __slots__ = ("changes",)
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[PlaceChange]
    def __init__(self, changes: _Optional[_Iterable[_Union[PlaceChange, _Mapping]]] = ...) -> None: ...

class WatchChangesRequest(_message.Message):
    __slots__ = ("release_id",)
    RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    release_id: str
    def __init__(self, release_id: _Optional[str] = ...) -> None: ...

class WatchChangesResponse(_message.Message):
    __slots__ = ("release_id", "edit_revision")
    RELEASE_ID_FIELD_NUMBER: _ClassVar[int]
    EDIT_REVISION_FIELD_NUMBER: _ClassVar[int]
    release_id: str
    edit_revision: int
    def __init__(self, release_id: _Optional[str] = ..., edit_revision: _Optional[int] = ...) -> None: ...
