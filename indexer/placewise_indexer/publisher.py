"""Bringing a release up to the edit log, and putting the result where gateways read it."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from placewise.errors import PlacewiseError, ReleaseError, UnavailableError
from placewise.release.folder import MANIFEST, sync
from placewise.release.home import Home, replacing
from placewise.release.overlay import Overlay, last_revision, read_overlay, segment_path, segments
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.edit_log import EditLog
from placewise_indexer.edits import Edit, edited_places

MOST_SEGMENTS = 32


class Publisher:
    """The home comes first; then Milvus and the storage, where there are any. Calls for one release take turns."""

    def __init__(self, home: Home, log: EditLog, settings: Settings) -> None:
        self._home, self._log = home, log
        self._searching_locally = settings.model_copy(update={"milvus_uri": None})  # for previews and the gate
        self._milvus = self._storage = None
        if settings.milvus_uri:
            from placewise.vectors.milvus_writer import MilvusWriter

            self._milvus = MilvusWriter(settings)
        if settings.storage:
            from placewise.release.storage import Storage

            self._storage = Storage(settings.storage, home)

    def check_published(self, *, may_take_over: bool) -> None:
        """Neither another indexer's storage nor edits that the log lacks may be published over."""
        home, storage = self._home, self._storage
        published = [last_revision(home.overlays.glob("*/*"))]
        if storage and (current := storage.current()):
            if home.releases / current not in home.stored() and not may_take_over:
                raise PlacewiseError("PLACEWISE_STORAGE belongs to another indexer: give its address with --server.")
            published.append(storage.revision(current))
        if max(published, default=0) > self._log.revision():
            raise PlacewiseError(
                f"Gateways have been given {max(published)} edits, but {home.log_file} holds {self._log.revision()}. "
                "Restore that file. To give the edits up instead, delete `overlays` in the home and in the storage."
            )

    def open(self, release: Path) -> Standardizer:
        """As it was last published. An overlay that is damaged is dropped: the log can make it again."""
        standardizer = Standardizer(Snapshot(release, self._searching_locally))
        folder = self._home.overlay_of(release.name)
        try:
            return standardizer.with_overlay(read_overlay(folder))
        except ReleaseError:
            whole = self.replay(standardizer.snapshot)
            stale = set(segments(folder)) - {segment_path(folder, whole.revision)}
            with replacing(segment_path(folder, whole.revision)) as partial:
                whole.save(partial)
            for path in stale:
                path.unlink()
            return standardizer.with_overlay(whole)

    def published(self) -> tuple[str, int]:
        """The current release's id, and the revision that it has on disk."""
        if not (release := self._home.current()):
            return "", 0
        return release.name, last_revision(segments(self._home.overlay_of(release.name)))

    def replay(self, snapshot: Snapshot, pending: Sequence[Edit] = ()) -> Overlay:
        """What the snapshot lacks of the log and of some edits that will follow it."""
        revision = self._log.revision()
        touched = {*self._log.place_ids(after=snapshot.revision), *(edit.place_id for edit in pending)}
        logged = (each.edit for each in self._log.read(touched) if each.revision <= revision)
        by_row = defaultdict(list)
        for edit in (*logged, *pending):
            if (row := snapshot.places.find(edit.place_id)) is not None:
                by_row[row].append(edit)
        return Overlay(snapshot.revision, revision + len(pending), edited_places(snapshot, by_row))

    def publish(self, standardizer: Standardizer, pending: Sequence[Edit] = ()) -> Standardizer:
        """Log the pending edits, and publish them with whatever else the release lacks."""
        if not pending and standardizer.snapshot.revision == self._log.revision():
            return standardizer
        overlay, release_id = self.replay(standardizer.snapshot, pending), standardizer.snapshot.manifest.id
        edited, folder = standardizer.with_overlay(overlay), self._home.overlay_of(release_id)
        folder.mkdir(parents=True, exist_ok=True)
        for parent in folder.parents[1], folder.parent:
            sync(parent)
        segment, absorbed = _with_small_segments(overlay, folder)
        # The log commits last, so a full disk or a Milvus that is down leaves no edit half made.
        with replacing(segment_path(folder, overlay.revision)) as partial:
            segment.save(partial)
            sync(partial)
            if self._milvus and (rows := [row for row, place in overlay.places.items() if place.vectors]):
                self._milvus.upsert(edited.snapshot, rows)
            self._log.append(pending)
        for path in absorbed:
            path.unlink()
        if self._storage:
            self._storage.send_overlay(release_id)
        return edited

    def distribute(self, snapshot: Snapshot) -> None:
        """Make Milvus and the storage hold a published snapshot. It is cheap if they do."""
        if self._storage:
            self._storage.send_release(snapshot.folder)
            self._storage.send_overlay(snapshot.manifest.id)
        if self._milvus:
            self._milvus.ensure(snapshot)

    def announce(self) -> None:
        """Make the storage's pointer the home's."""
        if self._storage and (release := self._home.current()) and self._storage.current() != release.name:
            self._storage.send_pointer()

    def delete(self, release: Path, *, despite_outages: bool = False) -> None:
        """The folder goes last, so that a deletion that is cut short is found and finished by the next."""
        with suppress(*[UnavailableError] * despite_outages):
            if self._storage:
                self._storage.delete(release)
            if self._milvus:
                self._milvus.drop(release.name)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._home.overlay_of(release.name))
        # The manifest is what lists a release.
        for path in set(release.iterdir()) - {release / MANIFEST}:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.rmtree(release)


def _with_small_segments(overlay: Overlay, folder: Path) -> tuple[Overlay, list[Path]]:
    """Once there are many, the newest go into this one, newest first. A large one waits until they are its match."""
    kept, absorbed, size = list(segments(folder)), list[Path](), 0
    if len(kept) < MOST_SEGMENTS:
        return overlay, []
    while kept and (len(absorbed) < 2 or kept[-1].stat().st_size <= 2 * size):
        absorbed.append(kept.pop())
        size += absorbed[-1].stat().st_size
    earlier = read_overlay(folder, int(kept[-1].stem) if kept else 0)
    return Overlay(earlier.base, overlay.revision, {**earlier.places, **overlay.places}), absorbed
