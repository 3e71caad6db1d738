"""What a running indexer does unasked: refresh when it is time, and keep what it has published whole."""

import math
import threading
from collections.abc import Callable
from time import time

import structlog

from placewise.release.home import built_at
from placewise.serving.logs import Complaint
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
        self._retry_at, self._pruned_at = 0.0, time()
        self.behind = self._repeat("repair", self._repair, REPAIR_INTERVAL_S)
        self._repeat("refresh", self._refresh, 0.5)
        self._repeat("pruning", self._prune, REPAIR_INTERVAL_S)
        self._repeat("noting the releases in use", service.releases.note_uses, NOTE_INTERVAL_S)

    def last_refresh(self) -> float:
        """When the sources were last looked at."""
        current = self._indexer.home.current()
        return self._indexer.log.time_of(REFRESHED) or (built_at(current).timestamp() if current else 0)

    def _repeat(self, name: str, chore: Callable[[], None], interval_s: float) -> Complaint:
        closing, complaint = self._indexer.closing, Complaint(f"{name} failed")

        def work() -> None:
            while not closing.is_set():
                try:
                    chore()
                    complaint.withdraw()
                except Exception as error:  # the next turn may work, and a dead thread never would
                    if not closing.is_set():
                        complaint.make(error)
                closing.wait(interval_s)

        threading.Thread(target=work, name=name, daemon=True).start()
        return complaint

    def _prune(self) -> None:
        """After every refresh, since those on demand can keep the schedule's own from ever being due."""
        indexer = self._indexer
        if (
            indexer.settings.refresh_interval_h
            and self.last_refresh() > self._pruned_at
            and not indexer.switching.locked()
        ):
            self._pruned_at = time()
            if pruned := self._service.releases.prune(indexer.settings.keep_releases)[0]:
                log.info("pruned", releases=[release.name for release in pruned])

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
        log.info(
            "refreshed" if refreshed.built else "no source has changed",
            release=refreshed.release.id,
            vanished_places=refreshed.vanished_place_count,
        )
