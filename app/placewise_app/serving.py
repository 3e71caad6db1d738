"""`placewise serve`, `gateway` and `indexer`: each supervises its parts until SIGINT or SIGTERM."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import structlog

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.serving.access import server_credentials
from placewise.serving.logs import Complaint, configure_logs
from placewise.serving.memory import share_arenas
from placewise.serving.monitoring import Monitoring
from placewise.serving.server import address_of, reserve_port
from placewise.settings import Settings
from placewise_app.embedded import ensure_release
from placewise_gateway.workers import Workers

if TYPE_CHECKING:
    from placewise_indexer.server import IndexerServer

TICK_S = 0.5
LOCK_WAIT_S = 10.0  # for a command that is working in process
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
log = structlog.get_logger()


def serve(settings: Settings) -> None:
    with _running(settings) as (stack, monitoring):
        own = _with_port(settings, stack).model_copy(update={"storage": None, "indexer_address": None})
        ensure_release(settings)
        workers = stack.enter_context(Workers(own, monitoring, forwards_admin=True))
        resident = _ResidentIndexer(settings, monitoring)
        stack.callback(resident.stop)  # first, since that ends the streams that the workers pass on
        resident.start()
        _supervise(own, workers, monitoring, resident.start)


def gateway(settings: Settings) -> None:
    with _running(settings) as (stack, monitoring):
        own = _with_port(settings, stack)
        _await_release(settings, monitoring)
        _supervise(own, stack.enter_context(Workers(own, monitoring, forwards_admin=False)), monitoring, lambda: None)


def indexer(settings: Settings) -> None:
    from placewise_indexer.server import IndexerServer, check_exposure

    reserve_port(settings.host, settings.indexer_port).close()
    check_exposure(settings)
    with _running(settings) as (stack, monitoring):
        server = IndexerServer(settings, public=True, wait_s=LOCK_WAIT_S)
        stack.callback(server.stop)
        monitoring.watch(server)
        monitoring.set_ready(True)
        log.info("serving", address=server.address, **monitoring.addresses)
        while True:
            time.sleep(TICK_S)


class _ResidentIndexer:
    """The indexer of `serve`. The gateway answers without it, as when another has the home or it is read-only."""

    def __init__(self, settings: Settings, monitoring: Monitoring) -> None:
        self._settings, self._monitoring = settings, monitoring
        self._complaint = Complaint("no indexer in this process for now")
        self._server: IndexerServer | None = None

    def start(self) -> None:
        from placewise_indexer.server import IndexerServer

        if not self._server:
            try:
                self._server = IndexerServer(self._settings, public=False)
            except (PlacewiseError, OSError) as error:
                return self._complaint.make(error)
            self._monitoring.watch(self._server)

    def stop(self) -> None:
        if self._server:
            self._server.stop()


@contextmanager
def _running(settings: Settings) -> Iterator[tuple[ExitStack, Monitoring]]:
    """A signal ends the block at whatever it is waiting for. Readiness then fails before anything stops."""
    share_arenas()
    configure_logs(settings.log_level)
    server_credentials(settings)  # a wrong file fails now, not after a long first build
    for number in _SIGNALS:
        signal.signal(number, _interrupt)
    with ExitStack() as stack:
        monitoring = stack.enter_context(Monitoring(settings))
        with suppress(KeyboardInterrupt):
            yield stack, monitoring
        log.info("stopping")
        monitoring.set_ready(False)
    log.info("stopped")


def _interrupt(*_: object) -> None:
    for number in _SIGNALS:  # a second signal must not cut the stopping short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _with_port(settings: Settings, stack: ExitStack) -> Settings:
    held = stack.enter_context(reserve_port(settings.host, settings.port))
    return settings.model_copy(update={"port": held.getsockname()[1]})


def _await_release(settings: Settings, monitoring: Monitoring) -> None:
    current: Callable[[], object] = Home(settings.home).current
    if settings.storage:
        from placewise.release.storage import Storage

        current = Storage(settings.storage, Home(settings.home)).current
    if not current():
        log.info("waiting for the indexer's first release", **monitoring.addresses)
    while not current():
        time.sleep(TICK_S)


def _supervise(settings: Settings, workers: Workers, monitoring: Monitoring, on_tick: Callable[[], None]) -> None:
    facts = workers.wait_until_ready()
    log.info("serving", address=address_of(settings.host, settings.port), **facts, **monitoring.addresses)
    while True:
        time.sleep(TICK_S)
        workers.replace_dead()
        on_tick()
