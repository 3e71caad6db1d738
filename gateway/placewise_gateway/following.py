"""Serving what the indexer has published. Storage alone is enough for that, so the indexer may be down."""

import shutil
import threading
from contextlib import suppress

from placewise.errors import PlacewiseError, ReleaseError, UnavailableError
from placewise.release.home import Home
from placewise.release.overlay import read_overlay
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer

REVISION_WAIT_S = 2.0


class Published:
    """The home folder, or with PLACEWISE_STORAGE a copy of that storage inside it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._storage = settings, None
        self.home = Home(settings.home / "copy" if settings.storage else settings.home)
        if settings.storage:
            from placewise.release.storage import Storage  # fsspec is slow to import

            self._storage = Storage(settings.storage, self.home)

    def latest(self, held: Standardizer | None = None) -> Standardizer:
        """`held` itself if nothing has changed."""
        if self._storage:
            self._storage.fetch()
        if not (release := self.home.current()):
            raise ReleaseError("There is no release yet: run `placewise indexer` or `placewise index refresh`.")
        if not held or held.snapshot.folder != release:
            try:
                held = Standardizer(Snapshot(release, self._settings))
            except ReleaseError:
                if self._storage:  # it may be only this copy that is damaged
                    shutil.rmtree(release, ignore_errors=True)
                raise
        overlay = read_overlay(self.home.overlay_of(release.name), held.snapshot.revision)
        return held.with_overlay(overlay) if overlay.revision > overlay.base else held


class Follower:
    """A request reads `standardizer` once, and so sees one whole release at one revision."""

    def __init__(self, settings: Settings) -> None:
        self._published, self._turn = Published(settings), threading.Lock()
        self.standardizer = self._published.latest()

    def catch_up(self, wait_s: float = -1) -> None:
        if self._turn.acquire(timeout=wait_s):
            try:
                self.standardizer = self._published.latest(self.standardizer)
            finally:
                self._turn.release()

    def at_least(self, revision: int) -> Standardizer:
        """An edit is published before it is acknowledged, so one look at storage finds it."""
        if self.standardizer.snapshot.revision < revision:
            with suppress(PlacewiseError, OSError):  # the poller logs why
                self.catch_up(REVISION_WAIT_S)
            if (reached := self.standardizer.snapshot.revision) < revision:
                raise UnavailableError(f"min_edit_revision is {revision}, and this gateway has reached {reached}")
        return self.standardizer
