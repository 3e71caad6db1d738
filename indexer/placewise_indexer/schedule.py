"""What a running indexer does unasked: refresh when it is time, and keep what it has published whole."""

import math
import threading
from collections.abc import Callable
from time import time

import structlog

from placewise.errors import PlacewiseError
from placewise.release.home import built_at
from placewise.v1.index_service_pb2 import RefreshIndexRequest
from placewise_indexer.index_service import IndexService
from placewise_indexer.refresh import REFRESHED

REPAIR_INTERVAL_S = 2.0
FIRST_RETRY_S, LAST_RETRY_S = 10.0, 6 * 3600.0  # after a failed refresh, doubling
NOTE_INTERVAL_S = 60.0
log = structlog.get_logger()


class Schedule:
    """Runs until the indexer closes."""

    def __init__(self, service: IndexService) -> None:
        self._service, self._indexer = service, service.indexer
        self.failures = 0  # of refreshes, in a row
        self.problems: dict[str, str] = {}  # by chore
        self._retry_at = 0.0
        chores = {"refresh": (self._refresh, 0.5), "repair": (self._repair, REPAIR_INTERVAL_S)}
        chores["record"] = service.releases.note_uses, NOTE_INTERVAL_S
        for name, chore in chores.items():
            threading.Thread(target=self._repeat, args=(name, *chore), name=name, daemon=True).start()

    def last_refresh(self) -> float:
        """When the sources were last looked at."""
        current = self._indexer.home.current()
        return self._indexer.log.time_of(REFRESHED) or (built_at(current).timestamp() if current else 0)

    def _repeat(self, name: str, chore: Callable[[], None], interval_s: float) -> None:
        while not self._indexer.closing.is_set():
            try:
                chore()
                self.problems.pop(name, None)
            except Exception as error:  # the next turn may work, and a dead thread never would
                if self.problems.get(name) != str(error) and not self._indexer.closing.is_set():
                    log.error(
                        f"{name} failed", problem=str(error), exc_info=not isinstance(error, PlacewiseError | OSError)
                    )
                self.problems[name] = str(error)
            self._indexer.closing.wait(interval_s)

    def _repair(self) -> None:
        if self._indexer.home.current():
            self._indexer.repair()

    def _refresh(self) -> None:
        indexer = self._indexer
        interval_s = indexer.settings.refresh_interval_h * 3600 or math.inf
        if indexer.home.current() and time() < self.last_refresh() + interval_s:
            self.failures = 0  # a refresh on demand may have got through
            return
        if time() < self._retry_at or indexer.switching.locked():
            return
        try:
            refreshed = self._service.RefreshIndex(RefreshIndexRequest(only_if_changed=True))
        except Exception:
            longest_s = min(LAST_RETRY_S, interval_s) if indexer.home.current() else 3 * FIRST_RETRY_S
            self._retry_at = time() + min(FIRST_RETRY_S * 2 ** min(self.failures, 20), longest_s)
            self.failures += 1
            raise
        pruned, _ = self._service.releases.prune(indexer.settings.keep_releases)
        log.info(
            "refreshed" if refreshed.built else "no source has changed",
            release=refreshed.release.id,
            vanished_places=refreshed.vanished_place_count,
            pruned=[release.name for release in pruned],
        )
