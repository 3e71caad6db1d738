"""A gateway's worker processes: starting them, replacing one that dies, and stopping them."""

import sys
from collections.abc import Callable, Mapping

import structlog

from placewise.children import Child
from placewise.cores import usable_cores
from placewise.errors import PlacewiseError
from placewise.settings import Settings

log = structlog.get_logger()


def worker_count(settings: Settings) -> int:
    if sys.platform != "linux":  # elsewhere one of the processes on a port gets all its connections
        return settings.workers or 1
    return settings.workers or usable_cores()


class Workers:
    """`settings.port` must be reserved for them."""

    def __init__(self, settings: Settings, forwards_admin: bool, environment: Mapping[str, str]) -> None:
        self._job, self._environment = (settings, forwards_admin), environment
        self._grace_s = settings.shutdown_grace_s
        self._children = [self._spawn() for _ in range(worker_count(settings))]

    def wait_until_ready(self) -> dict[str, object]:
        """Returns facts for the log."""
        facts = [child.result() for child in self._children]
        return {**facts[-1], "workers": len(facts)}

    def replace_dead(self, on_death: Callable[[int], None]) -> None:
        for at, child in enumerate(self._children):
            if (status := child.process.poll()) is not None:
                log.error("a worker ended", status=status)
                child.close()
                on_death(child.process.pid)
                self._children[at] = self._spawn()
                try:
                    self._children[at].result()
                except (PlacewiseError, OSError) as error:
                    log.error("a worker cannot start", problem=str(error))

    def stop(self) -> None:
        for child in self._children:
            child.dismiss()
        for child in self._children:
            child.close(self._grace_s + 5)

    def _spawn(self) -> Child:
        child = Child("placewise_gateway.worker", "a gateway worker", self._environment)
        child.send(self._job)
        return child
