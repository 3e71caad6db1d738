"""A running indexer: IndexService on its ports, and the schedule."""

import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import structlog
from google.protobuf.json_format import MessageToDict

from placewise.admin import INDEX_SERVICE
from placewise.call import current_call
from placewise.errors import PlacewiseError
from placewise.release.home import Door
from placewise.serving.access import admin_tokens, guarded, is_loopback
from placewise.serving.server import MAX_ADMIN_BYTES, MOST_WATCHERS, Server, Service, in_pool
from placewise.serving.statuses import Method, with_statuses
from placewise.settings import Settings
from placewise_indexer.index_service import IndexService
from placewise_indexer.indexer import Indexer
from placewise_indexer.schedule import Schedule

if TYPE_CHECKING:
    from prometheus_client import Metric

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_ADMIN_BYTES,
    "grpc.keepalive_time_ms": 60_000,  # or a gateway whose machine has died would keep its release in use
}
_LOGGED = ("RefreshIndex", "RollbackRelease", "PruneReleases")  # edits have their own log
log = structlog.get_logger()
_PLAIN_LOOPBACK = {"host": "127.0.0.1", "tls_cert": None, "tls_key": None, "tls_client_ca": None}


def check_exposure(settings: Settings) -> None:
    if not admin_tokens(settings, "") and not is_loopback(settings.host):
        raise PlacewiseError(
            f"The indexer would take admin calls from anyone who reaches {settings.host}. "
            "Set PLACEWISE_ADMIN_TOKEN, or listen on 127.0.0.1."
        )


def _to_the_end(name: str, method: Method) -> Method:
    """Work that has begun goes on if its caller leaves, so that the outcome does not depend on when that was."""

    def call(request: Any) -> Any:
        current_call.set(None)
        if name not in _LOGGED:
            return method(request)
        try:
            response = method(request)
        except (PlacewiseError, OSError) as error:
            log.error(f"{name} failed", problem=str(error))
            raise
        log.info(name, **MessageToDict(response, preserving_proto_field_name=True))
        return response

    return call


class IndexerServer:
    """From construction until `stop`.

    It always has a door: a loopback port whose token is in the home, for the programs that can read that. With
    `public` it also listens where the settings say.
    """

    def __init__(self, settings: Settings, *, public: bool, wait_s: float = 0) -> None:
        if public:
            check_exposure(settings)
        with ExitStack() as running:
            self._indexer = indexer = Indexer(settings, wait_s, dedicated=public)
            running.callback(indexer.close)
            self._service, token = IndexService(indexer), secrets.token_urlsafe()
            door = server = self._listen(settings.model_copy(update=_PLAIN_LOOPBACK), 0, lambda _: [token])
            running.callback(door.stop)
            if public:
                server = self._listen(settings, settings.indexer_port, lambda method: admin_tokens(settings, method))
                running.callback(server.stop)
            indexer.home.open_door(Door(door.address, token))
            running.callback(indexer.home.door_file.unlink, missing_ok=True)
            running.callback(indexer.closing.set)  # it ends the streams and any build, which the servers wait for
            self._schedule = Schedule(self._service)
            self.address, self.stop = server.address, running.pop_all().close

    def collect(self) -> Iterator["Metric"]:
        """For Prometheus."""
        from prometheus_client.core import GaugeMetricFamily

        schedule = self._schedule
        gauges = {
            "edit_revision": ("The edit log's length.", self._indexer.log.revision()),
            "refresh_timestamp_seconds": ("When the sources were last looked at.", schedule.last_refresh()),
            "refresh_failures": ("Scheduled refreshes that have failed in a row.", schedule.failures),
            "behind": ("1 while what gateways read cannot be kept up to date.", bool(schedule.behind.problem)),
        }
        return (GaugeMetricFamily(f"placewise_indexer_{name}", *gauge) for name, gauge in gauges.items())

    def _listen(self, settings: Settings, port: int, tokens_of: Callable[[str], list[str]]) -> Server:
        pool, handlers = ThreadPoolExecutor(MOST_WATCHERS, "admin"), {}
        for method in INDEX_SERVICE.methods:
            own = getattr(self._service, method.name)
            handler = with_statuses(method, own if method.server_streaming else _to_the_end(method.name, own))
            handlers[method.name] = in_pool(guarded(handler, tokens_of(method.name)), pool)
        return Server([Service(INDEX_SERVICE, handlers)], settings, port, _OPTIONS)
