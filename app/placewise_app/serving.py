"""`placewise serve`, `gateway` and `indexer`: each supervises its parts until SIGINT or SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import structlog

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.serving.access import server_credentials
from placewise.serving.logs import configure_logs
from placewise.serving.memory import share_arenas
from placewise.serving.monitoring import Monitoring
from placewise.serving.server import address_of, reserve_port
from placewise.settings import Settings
from placewise_app.embedded import ensure_release
from placewise_gateway.workers import Workers

if TYPE_CHECKING:
    from placewise_gateway.server import Gateway
    from placewise_indexer.server import IndexerServer

TICK_S = 0.5
LOCK_WAIT_S = 10.0  # for a command that is working in process
log = structlog.get_logger()


def start_gateway(settings: Settings) -> "Gateway":
    """In this process, without an indexer."""
    from placewise_gateway.server import Gateway

    return Gateway(settings)


def serve(settings: Settings) -> None:
    with _running(settings) as (stack, monitoring):
        port = _reserve(settings, stack)
        ensure_release(settings)
        stopping, resident = _on_signal(), _ResidentIndexer(settings, monitoring)
        stack.callback(resident.stop)
        own = settings.model_copy(update={"port": port, "storage": None, "indexer_address": None})
        workers = _start_workers(own, True, stack, monitoring)
        resident.start()
        _announce(own, workers, monitoring)
        while not stopping.wait(TICK_S):
            workers.replace_dead(monitoring.forget)
            resident.start()
        _withdraw(monitoring)


def gateway(settings: Settings) -> None:
    stopping = _on_signal()
    with _running(settings) as (stack, monitoring):
        own = settings.model_copy(update={"port": _reserve(settings, stack)})
        if not _await_release(settings, stopping, monitoring):
            return
        workers = _start_workers(own, False, stack, monitoring)
        _announce(own, workers, monitoring)
        while not stopping.wait(TICK_S):
            workers.replace_dead(monitoring.forget)
        _withdraw(monitoring)


def indexer(settings: Settings) -> None:
    from placewise_indexer.server import IndexerServer, check_exposure

    stopping = _on_signal()
    reserve_port(settings.host, settings.indexer_port).close()
    check_exposure(settings)
    with _running(settings) as (stack, monitoring):
        server = IndexerServer(settings, public=True, wait_s=LOCK_WAIT_S)
        stack.callback(server.stop)
        monitoring.watch(server)
        monitoring.set_ready(True)
        log.info("serving", address=server.address, **monitoring.addresses)
        stopping.wait()
        _withdraw(monitoring)


class _ResidentIndexer:
    """The indexer of `serve`. The gateway answers without it, as when another has the home or it is read-only."""

    def __init__(self, settings: Settings, monitoring: Monitoring) -> None:
        self._settings, self._monitoring, self._problem = settings, monitoring, ""
        self._server: IndexerServer | None = None

    def start(self) -> None:
        from placewise_indexer.server import IndexerServer

        if self._server:
            return
        try:
            server = IndexerServer(self._settings, public=False)
        except (PlacewiseError, OSError) as error:
            if str(error) != self._problem:
                log.warning("no indexer in this process for now", problem=str(error))
            self._problem = str(error)
            return
        self._server = server
        self._monitoring.watch(server)

    def stop(self) -> None:
        if self._server:
            self._server.stop()


@contextmanager
def _running(settings: Settings) -> Iterator[tuple[ExitStack, Monitoring]]:
    share_arenas()
    configure_logs(settings.log_level)
    server_credentials(settings)  # a wrong file fails now, not after a long first build
    with ExitStack() as stack:
        yield stack, stack.enter_context(Monitoring(settings))
    log.info("stopped")


def _on_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def _reserve(settings: Settings, stack: ExitStack) -> int:
    return int(stack.enter_context(reserve_port(settings.host, settings.port)).getsockname()[1])


def _await_release(settings: Settings, stopping: threading.Event, monitoring: Monitoring) -> bool:
    current: Callable[[], object] = Home(settings.home).current
    if settings.storage:
        from placewise.release.storage import Storage

        current = Storage(settings.storage, Home(settings.home)).current
    if not current():
        log.info("waiting for the indexer's first release", **monitoring.addresses)
    while not current():
        if stopping.wait(TICK_S):
            return False
    return True


def _start_workers(settings: Settings, forwards_admin: bool, stack: ExitStack, monitoring: Monitoring) -> Workers:
    workers = Workers(settings, forwards_admin, monitoring.environment)
    stack.callback(workers.stop)
    return workers


def _announce(settings: Settings, workers: Workers, monitoring: Monitoring) -> None:
    facts = workers.wait_until_ready()
    monitoring.set_ready(True)
    log.info("serving", address=address_of(settings.host, settings.port), **facts, **monitoring.addresses)


def _withdraw(monitoring: Monitoring) -> None:
    log.info("stopping")
    monitoring.set_ready(False)
