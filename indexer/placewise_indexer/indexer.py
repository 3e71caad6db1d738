"""The one writer of a home: it holds the lock, logs edits, and moves the pointer."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from placewise.errors import PlacewiseError, ServerError, UnavailableError
from placewise.release.home import Home, replacing
from placewise.serving.memory import free_old_releases
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.edit_log import EditLog
from placewise_indexer.edits import Edit
from placewise_indexer.publisher import Publisher
from placewise_indexer.validation import new_edits


class HomeTakenError(PlacewiseError):
    """Another process is the home's indexer."""


class Edited(NamedTuple):
    fresh: list[Edit]
    before: Standardizer
    after: Standardizer


class Indexer:
    """From construction until `close`. Safe across threads. Only a `dedicated` one may change where it publishes."""

    def __init__(self, settings: Settings, wait_s: float = 0, *, dedicated: bool = False) -> None:
        self.settings, self.home = settings, Home(settings.home)
        self.closing = threading.Event()
        self.news = threading.Condition()  # notified after each edit and switch
        self.switching = threading.Lock()  # held by whoever adds, deletes or switches releases
        self._writing = threading.Lock()
        self._live: Standardizer | None = None  # always as it is on disk
        self.home.releases.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.home.lock_file, wait_s, thread_local=False))
            except Timeout:
                raise HomeTakenError(f"Another indexer is running on {self.home.path}.") from None
            self.home.door_file.unlink(missing_ok=True)
            shutil.rmtree(self.home.staging, ignore_errors=True)
            self.log = EditLog(self.home.log_file)
            held.callback(self.log.close)
            self.publisher = Publisher(self.home, self.log, settings)
            self.publisher.check_published(may_take_over=dedicated)
            self._check_outlets(dedicated)
            self._held = held.pop_all()

    def close(self) -> None:
        self.closing.set()
        with self.switching, self._writing:
            self._held.close()

    def live(self) -> Standardizer:
        """What gateways serve."""
        if live := self._live:
            return live
        with self._writing:
            return self._opened()

    def repair(self) -> None:
        """Finish what a crash or an outage left undone, and restore what Milvus or the storage has lost."""
        with self._writing, self._publishing():
            live = self._opened()
            self.publisher.distribute(live.snapshot)
            self._live = self.publisher.publish(live)
            self.publisher.announce()

    def edit(
        self, edits: Sequence[Edit], *, validate_only: bool = False, excused: frozenset[str] = frozenset()
    ) -> Edited:
        """When it returns, any gateway that starts serves the edits."""
        with self._writing:
            live = self._opened()
            fresh = new_edits(edits, live.snapshot, self.log, excused)
            if validate_only:
                return Edited(fresh, live, live.with_overlay(self.publisher.replay(live.snapshot, fresh)))
            with self._publishing():
                self._live = self.publisher.publish(live, fresh)
                if self._live is live:  # a retry, whose first attempt may have been logged and then failed
                    self.publisher.distribute(live.snapshot)
                self.publisher.announce()
                return Edited(fresh, live, self._live)

    def switch(self, release: Path) -> None:
        """Replay the log to its head, then move the pointer. The caller holds `switching`."""
        if release == self.home.current():
            return self.repair()
        standardizer = self.publisher.open(release)
        self.publisher.distribute(standardizer.snapshot)
        standardizer = self.publisher.publish(standardizer)  # the long part, while edits go on
        with self._writing, self._publishing():
            standardizer = self.publisher.publish(standardizer)
            self.log.note_switch(release.name, left.name if (left := self.home.current()) else "")
            self.home.switch(release)
            self._live = standardizer
            with suppress(UnavailableError):  # the switch has happened, and `repair` tells the storage when it can
                self.publisher.announce()
        free_old_releases()

    def vanished_place_ids(self) -> list[str]:
        places = self.live().places
        return [place_id for place_id in self.log.place_ids() if places.find(place_id) is None]

    def _check_outlets(self, dedicated: bool) -> None:
        """Whatever stands in for the indexer must publish where it did, or gateways would miss the edit."""
        file = self.home.outlets_file
        own = {f"PLACEWISE_{name.upper()}" for name in ("storage", "milvus_uri") if getattr(self.settings, name)}
        before = set(file.read_text(encoding="utf-8").split()) if file.exists() else set()
        if before - own and not dedicated:
            raise PlacewiseError(
                f"This home's indexer runs with {' and '.join(sorted(before - own))}. Set the same here, or start it. "
                f"If that is over, delete {file}."
            )
        if own != before:
            with replacing(file) as partial:
                partial.write_text(" ".join(own), encoding="utf-8")

    def _opened(self) -> Standardizer:
        if self.closing.is_set():
            raise ServerError("UNAVAILABLE", "the indexer is stopping")
        if not self._live:
            if not (release := self.home.current()):
                raise PlacewiseError("There is no release yet: wait for the first, or run `placewise index refresh`.")
            self._live = self.publisher.open(release)
        return self._live

    @contextmanager
    def _publishing(self) -> Iterator[None]:
        """A step that fails may have got as far as the disk, which then is read again."""
        try:
            yield
        except BaseException:
            if (live := self._live) and self.publisher.published() != (
                live.snapshot.manifest.id,
                live.snapshot.revision,
            ):
                self._live = None
            raise
        finally:
            with self.news:
                self.news.notify_all()
