"""IndexService's methods, from request to response. The command line calls them without a server too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import repeat
from pathlib import Path

from placewise.admin import MAX_EDITS
from placewise.call import while_awaited
from placewise.errors import InvalidArgumentError
from placewise.parts import in_parts
from placewise.release.folder import count_places, read_release
from placewise.release.home import built_at
from placewise.release.place_table import PlaceTable
from placewise.v1 import index_service_pb2 as pb
from placewise_indexer.changes import compare_releases
from placewise_indexer.edit_log import Logged
from placewise_indexer.edits import Edit, Paths
from placewise_indexer.gate import gate_cases
from placewise_indexer.indexer import Indexer
from placewise_indexer.inputs import Inputs
from placewise_indexer.preview import preview
from placewise_indexer.refresh import refresh
from placewise_indexer.releases import Releases
from placewise_indexer.validation import BadEditError

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1000
EditRequest = pb.AddAliasRequest | pb.RemoveAliasRequest


class IndexService:
    def __init__(self, indexer: Indexer, *, shows_progress: bool = False) -> None:
        self.indexer, self.releases, self._shows_progress = indexer, Releases(indexer), shows_progress

    def AddAlias(self, request: pb.AddAliasRequest) -> pb.AddAliasResponse:
        return pb.AddAliasResponse(result=self._edit_one(request, remove=False))

    def RemoveAlias(self, request: pb.RemoveAliasRequest) -> pb.RemoveAliasResponse:
        return pb.RemoveAliasResponse(result=self._edit_one(request, remove=True))

    def ImportAliasEdits(self, request: pb.ImportAliasEditsRequest) -> pb.ImportAliasEditsResponse:
        if len(request.edits) > MAX_EDITS:
            raise InvalidArgumentError("edits", f"has {len(request.edits):,} items; the limit is {MAX_EDITS:,}")
        excused = frozenset(each.place_id for each in request.edits if each.place_vanished)
        try:
            result = self._edit([_to_edit(each, each.remove) for each in request.edits], request.validate_only, excused)
        except BadEditError as bad:
            raise InvalidArgumentError(f"edits[{bad.at}]", str(bad.error)) from bad
        return pb.ImportAliasEditsResponse(result=result)

    def ListAliasEdits(self, request: pb.ListAliasEditsRequest) -> pb.ListAliasEditsResponse:
        token, size = request.page_token or "0", min(request.page_size or PAGE_SIZE, MAX_PAGE_SIZE)
        if size < 0:
            raise InvalidArgumentError("page_size", "must not be negative")
        if not token.isdecimal() or len(token) > 18:
            raise InvalidArgumentError("page_token", "is not from this list; start again without it")
        among = {request.place_id} if request.place_id else None
        if request.vanished_only:
            among = {each for each in self.indexer.vanished_place_ids() if not among or each in among}
        page = self.indexer.log.read(among, int(token), size + 1)
        return pb.ListAliasEditsResponse(
            edits=[_from_logged(each, self.indexer.live().places) for each in page[:size]],
            next_page_token=str(page[size - 1].revision) if len(page) > size else "",
        )

    def RefreshIndex(self, request: pb.RefreshIndexRequest) -> pb.RefreshIndexResponse:
        paths = [Path(path) if path else None for path in (request.metros_path, request.models_path)]
        built = refresh(
            self.indexer,
            Inputs(paths[0], [*map(Path, request.alias_paths)], paths[1], request.sources[:]),
            reset=request.reset_inputs,
            only_if_changed=request.only_if_changed,
            gated=not request.skip_gate,
            watched=self._shows_progress,
        )
        return pb.RefreshIndexResponse(
            release=self._describe(built.folder if built else self.releases.find("")),
            built=bool(built),
            embedded_count=built.embedded if built else 0,
            reused_count=built.reused if built else 0,
            vanished_place_count=len(self.indexer.vanished_place_ids()),
        )

    def ListReleases(self, request: pb.ListReleasesRequest) -> pb.ListReleasesResponse:
        response = pb.ListReleasesResponse(edit_revision=self.indexer.log.revision())
        for release in reversed(self.indexer.home.stored()):
            with suppress(FileNotFoundError):  # pruned meanwhile
                response.releases.append(self._describe(release))
        return response

    def RollbackRelease(self, request: pb.RollbackReleaseRequest) -> pb.RollbackReleaseResponse:
        release = self._describe(self.releases.roll_back(request.release_id))
        return pb.RollbackReleaseResponse(release=release, vanished_place_count=len(self.indexer.vanished_place_ids()))

    def PruneReleases(self, request: pb.PruneReleasesRequest) -> pb.PruneReleasesResponse:
        if request.keep_count < 0:
            raise InvalidArgumentError("keep_count", "must not be negative")
        keep = request.keep_count or self.indexer.settings.keep_releases
        pruned, in_use = self.releases.prune(keep, validate_only=request.validate_only)
        return pb.PruneReleasesResponse(pruned_ids=[at.name for at in pruned], in_use_ids=[at.name for at in in_use])

    def CompareReleases(self, request: pb.CompareReleasesRequest) -> Iterator[pb.CompareReleasesResponse]:
        new = self.releases.find(request.to_release_id)
        old = (
            self.releases.find(request.from_release_id) if request.from_release_id else self.releases.served_before(new)
        )
        changes = compare_releases(*(PlaceTable(read_release(release)[1]) for release in (old, new)))
        for part in in_parts(changes, MAX_PAGE_SIZE):
            yield pb.CompareReleasesResponse(changes=part)

    def WatchChanges(self, request: pb.WatchChangesRequest) -> Iterator[pb.WatchChangesResponse]:
        indexer, sent = self.indexer, None
        with self.releases.in_use(request.release_id):
            for _ in while_awaited(repeat(None)):
                with indexer.news:
                    if indexer.closing.is_set():
                        return
                    release_id, revision = indexer.publisher.published()
                    state = pb.WatchChangesResponse(release_id=release_id, edit_revision=revision)
                    if state == sent:
                        indexer.news.wait(0.5)
                        continue
                yield (sent := state)

    def _edit_one(self, request: EditRequest, *, remove: bool) -> pb.EditResult:
        try:
            return self._edit([_to_edit(request, remove)], request.validate_only, frozenset())
        except BadEditError as bad:
            raise bad.error from None

    def _edit(self, edits: Sequence[Edit], validate_only: bool, excused: frozenset[str]) -> pb.EditResult:
        others = [case.query for case in gate_cases(self.indexer.settings)] if validate_only else []
        fresh, before, after = self.indexer.edit(edits, validate_only=validate_only, excused=excused)
        result = preview(fresh, before, after, others)
        result.revision, result.new_edit_count = (before if validate_only else after).snapshot.revision, len(fresh)
        return result

    def _describe(self, release: Path) -> pb.Release:
        return pb.Release(
            id=release.name,
            create_time=built_at(release),
            place_count=count_places(release),
            size_bytes=sum(path.stat().st_size for path in release.rglob("*")),
            current=release == self.indexer.home.current(),
            last_use_time=_moment(self.releases.last_use(release)),
        )


def _to_edit(message: EditRequest | pb.AliasEdit, remove: bool) -> Edit:
    if message.path not in pb.EditPath.values():
        raise InvalidArgumentError("path", f"{message.path} is not an EditPath")
    paths = Paths(message.path or Paths.BOTH)
    return Edit(message.place_id, message.alias.strip(), remove, paths, message.author, message.reason)


def _from_logged(logged: Logged, places: PlaceTable) -> pb.AliasEdit:
    edit = logged.edit
    return pb.AliasEdit(
        place_id=edit.place_id,
        alias=edit.alias,
        remove=edit.remove,
        path=f"EDIT_PATH_{edit.paths.name}",
        author=edit.author,
        reason=edit.reason,
        revision=logged.revision,
        create_time=_moment(logged.time),
        place_vanished=places.find(edit.place_id) is None,
    )


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
