"""The stored releases: which are in use, going back to one, and deleting the old."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from time import time

from placewise.errors import NotFoundError, PlacewiseError, ServerError
from placewise_indexer.indexer import Indexer


class Releases:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer, self._home, self._log = indexer, indexer.home, indexer.log
        self._watchers, self._counting = Counter[str](), Lock()

    def find(self, release_id: str) -> Path:
        """The current one for an empty id."""
        release = self._home.releases / release_id if release_id else self._home.current()
        if not release:
            raise PlacewiseError("There is no release yet: run `placewise index refresh`.")
        if release not in self._home.stored():
            raise NotFoundError(f"no release has the id {release_id[:80]!r}; `placewise index list` shows them")
        return release

    def served_before(self, release: Path) -> Path:
        """What callers had seen until the last switch to it."""
        earlier = self._log.served_before(release.name)
        return self.find(earlier[-1]) if earlier else self.built_upon(release)

    def built_upon(self, release: Path) -> Path:
        """The release that it first replaced, which is never one that had been rolled back by then."""
        stored = self._home.stored()
        older = stored[: stored.index(release)]
        if not older:
            raise PlacewiseError(f"There is no release before {release.name}.")
        replaced = [self._home.releases / name for name in self._log.served_before(release.name)[:1]]
        return next((each for each in replaced if each in older), older[-1])

    def roll_back(self, release_id: str) -> Path:
        with self._alone():
            release = self.find(release_id) if release_id else self.built_upon(self.find(""))
            self._indexer.switch(release)
            return release

    def prune(self, keep: int, *, validate_only: bool = False) -> tuple[list[Path], list[Path]]:
        """Those deleted, and the old ones that are in use."""
        with self._alone():
            old, since = self._home.stored()[:-keep], time() - self._indexer.settings.prune_grace_h * 3600
            in_use = [release for release in old if self.last_use(release) >= since]
            pruned = [release for release in old if release not in in_use]
            for release in () if validate_only else pruned:
                self._indexer.publisher.delete(release)
            return pruned, in_use

    def last_use(self, release: Path) -> float:
        if release == self._home.current() or self._watchers[release.name]:
            return time()
        return self._log.time_of(release.name) or release.stat().st_mtime

    @contextmanager
    def in_use(self, release_id: str) -> Iterator[None]:
        """By a gateway, for as long as the block lasts."""
        used = [release.name for release in self._home.stored() if release.name == release_id]
        with self._counting:
            self._watchers.update(used)
        try:
            yield
        finally:
            with suppress(PlacewiseError, OSError):  # a full disk or a closed log costs at most the last minute
                self._log.note(*used)
            with self._counting:
                self._watchers -= Counter(used)

    def note_uses(self) -> None:
        """So that an indexer that is killed does not forget who was still on an old release."""
        with self._counting:
            used = list(self._watchers)
        self._log.note(*used)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Waiting would be wrong: "the release before" means another once a refresh has switched."""
        if not self._indexer.switching.acquire(timeout=1):
            raise ServerError("ABORTED", "a refresh is under way; try again when it has ended")
        try:
            yield
        finally:
            self._indexer.switching.release()
