"""Keeping a follower current: it polls storage, and at once when the indexer's stream brings news."""

import threading
import weakref
from collections.abc import Callable
from typing import Any

import grpc
import structlog

from placewise.admin import bearer
from placewise.channels import open_channel, to_error
from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.release.place_table import PlaceTable
from placewise.release.snapshot import Snapshot
from placewise.serving.logs import Complaint
from placewise.serving.memory import free_old_releases
from placewise.settings import Settings, reveal
from placewise.v1.index_service_pb2 import WatchChangesRequest
from placewise.v1.index_service_pb2_grpc import IndexServiceStub
from placewise_gateway.following import Follower

RETRY_S = 2.0
log = structlog.get_logger()


class Watcher:
    """Runs from construction until `stop`. `on_poll` gets what is being served after every look."""

    def __init__(self, follower: Follower, settings: Settings, on_poll: Callable[[Snapshot], None]) -> None:
        self._follower, self._settings, self._on_poll = follower, settings, on_poll
        self._news, self._stopping = threading.Event(), threading.Event()
        self._stream: Any = None
        self._unheard = Complaint("cannot watch the indexer: changes come by polling, and it may prune this release")
        self._retired = weakref.WeakSet[PlaceTable]()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._poll, self._watch)]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._news.set()
        self._hang_up()
        for thread in self._threads:
            thread.join(RETRY_S)

    def _poll(self) -> None:
        served, complaint = self._follower.standardizer.snapshot, Complaint("cannot follow the indexer")
        while not self._stopping.is_set():
            self._news.clear()
            try:
                self._follower.catch_up()
                complaint.withdraw()
            except Exception as error:  # whatever is wrong with the new state, the old one still answers
                complaint.make(error)
            served = self._note_switch(served)
            self._on_poll(served)
            if self._retired:
                free_old_releases()
            self._news.wait(max(self._settings.poll_interval_s, RETRY_S if complaint.problem else 0))

    def _note_switch(self, before: Snapshot) -> Snapshot:
        served = self._follower.standardizer.snapshot
        if served.places is not before.places:
            log.info("switched", release=served.manifest.id, places=len(served.places))
            self._retired.add(before.places)
            self._hang_up()  # the next stream names the new release
        return served

    def _watch(self) -> None:
        while not self._stopping.is_set():
            self._stream = None
            try:
                self._listen()
            except (PlacewiseError, OSError) as error:
                if self._settings.indexer_address:  # the home's own indexer comes and goes
                    self._unheard.make(error)
            if not (self._stream and self._stream.cancelled()):
                self._stopping.wait(RETRY_S)

    def _listen(self) -> None:
        settings = self._settings
        if settings.indexer_address:
            address, tls = settings.indexer_address, settings.client_tls()
            token = reveal(settings.watch_token) or reveal(settings.admin_token)
        elif door := Home(settings.home).door():
            (address, token), tls = door, None
        else:
            return
        with open_channel(address, tls) as channel:
            request = WatchChangesRequest(release_id=self._follower.standardizer.snapshot.manifest.id)
            self._stream = IndexServiceStub(channel).WatchChanges(request, metadata=bearer(token))
            if self._stopping.is_set() or request.release_id != self._follower.standardizer.snapshot.manifest.id:
                self._hang_up()  # too early to have found this stream
            try:
                for _ in self._stream:
                    self._news.set()
                    self._unheard.withdraw()
            except grpc.RpcError as error:
                if not self._stream.cancelled():
                    raise to_error(error, address) from error

    def _hang_up(self) -> None:
        if stream := self._stream:
            stream.cancel()
