"""A typed client of IndexService. Importing it loads only grpcio and protobuf."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Self, cast

import grpc

from placewise.channels import Tls, open_channel, to_error
from placewise.v1 import index_service_pb2 as pb
from placewise.v1.index_service_pb2_grpc import IndexServiceStub

PathName = Literal["both", "table", "embedding"]
MAX_EDITS = 100_000  # in one import
INDEX_SERVICE = pb.DESCRIPTOR.services_by_name["IndexService"]


def bearer(token: str | None) -> list[tuple[str, str]]:
    return [("authorization", f"Bearer {token.strip()}")] if token else []


class Admin:
    """`service` has IndexService's methods, each taking just the request. The contract documents their fields."""

    def __init__(self, service: Any) -> None:
        self._service = service

    def add_alias(
        self,
        place_id: str,
        alias: str,
        *,
        path: PathName = "both",
        author: str = "",
        reason: str = "",
        validate_only: bool = False,
    ) -> pb.EditResult:
        request = pb.AddAliasRequest(
            place_id=place_id,
            alias=alias,
            path=edit_path(path),
            author=author,
            reason=reason,
            validate_only=validate_only,
        )
        return cast(pb.EditResult, self._service.AddAlias(request).result)

    def remove_alias(
        self,
        place_id: str,
        alias: str,
        *,
        path: PathName = "both",
        author: str = "",
        reason: str = "",
        validate_only: bool = False,
    ) -> pb.EditResult:
        request = pb.RemoveAliasRequest(
            place_id=place_id,
            alias=alias,
            path=edit_path(path),
            author=author,
            reason=reason,
            validate_only=validate_only,
        )
        return cast(pb.EditResult, self._service.RemoveAlias(request).result)

    def import_alias_edits(self, edits: Iterable[pb.AliasEdit], *, validate_only: bool = False) -> pb.EditResult:
        request = pb.ImportAliasEditsRequest(edits=edits, validate_only=validate_only)
        return cast(pb.EditResult, self._service.ImportAliasEdits(request).result)

    def list_alias_edits(self, place_id: str = "", *, vanished_only: bool = False) -> Iterator[pb.AliasEdit]:
        """Every page, oldest first."""
        request = pb.ListAliasEditsRequest(place_id=place_id, vanished_only=vanished_only, page_size=1000)
        while True:
            page = self._service.ListAliasEdits(request)
            yield from page.edits
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def refresh(self, sources: Sequence[str] = (), **fields: Any) -> pb.RefreshIndexResponse:
        """With any other of RefreshIndexRequest's fields."""
        return cast(
            pb.RefreshIndexResponse, self._service.RefreshIndex(pb.RefreshIndexRequest(sources=sources, **fields))
        )

    def list_releases(self) -> pb.ListReleasesResponse:
        return cast(pb.ListReleasesResponse, self._service.ListReleases(pb.ListReleasesRequest()))

    def rollback(self, release_id: str = "") -> pb.RollbackReleaseResponse:
        request = pb.RollbackReleaseRequest(release_id=release_id)
        return cast(pb.RollbackReleaseResponse, self._service.RollbackRelease(request))

    def prune(self, keep_count: int = 0, *, validate_only: bool = False) -> pb.PruneReleasesResponse:
        request = pb.PruneReleasesRequest(keep_count=keep_count, validate_only=validate_only)
        return cast(pb.PruneReleasesResponse, self._service.PruneReleases(request))

    def compare_releases(self, from_release_id: str = "", to_release_id: str = "") -> Iterator[pb.PlaceChange]:
        request = pb.CompareReleasesRequest(from_release_id=from_release_id, to_release_id=to_release_id)
        return (change for part in self._service.CompareReleases(request) for change in part.changes)


class AdminClient(Admin):
    """Safe across threads. There is no deadline unless you give one, since a refresh can take many minutes."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        token: str | None = None,
        *,
        tls: Tls | None = None,
        timeout_s: float | None = None,
    ) -> None:
        self._channel = open_channel(address, tls)
        super().__init__(_Remote(self._channel, address, {"metadata": bearer(token), "timeout": timeout_s}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()


def edit_path(name: str) -> "pb.EditPath":
    return cast("pb.EditPath", pb.EditPath.Value(f"EDIT_PATH_{name.upper()}"))


class _Remote:
    def __init__(self, channel: grpc.Channel, address: str, options: dict[str, Any]) -> None:
        self._stub, self._address, self._options = IndexServiceStub(channel), address, options

    def __getattr__(self, method: str) -> Callable[[Any], Any]:
        streams = INDEX_SERVICE.methods_by_name[method].server_streaming

        def responses(request: Any) -> Iterator[Any]:
            try:
                answer = getattr(self._stub, method)(request, **self._options)
                yield from answer if streams else [answer]
            except grpc.RpcError as error:
                raise to_error(error, self._address) from error

        return responses if streams else lambda request: next(responses(request))
