"""A gateway's worker processes: starting them, replacing one that dies, and stopping them."""

import sys
from typing import Self

import structlog

from placewise.children import Child
from placewise.cores import usable_cores
from placewise.errors import PlacewiseError
from placewise.serving.logs import Complaint
from placewise.serving.monitoring import Monitoring
from placewise.settings import Settings

log = structlog.get_logger()


class Workers:
    """`settings.port` must be reserved for them."""

    def __init__(self, settings: Settings, monitoring: Monitoring, *, forwards_admin: bool) -> None:
        self._settings, self._monitoring, self._forwards_admin = settings, monitoring, forwards_admin
        self._complaint = Complaint("a worker cannot start")
        # Outside Linux, one of the processes on a port gets all its connections.
        self._count = settings.workers or (usable_cores() if sys.platform == "linux" else 1)
        self._children = [self._spawn() for _ in range(self._count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.dismiss()
        for child in self._children:
            child.close(self._settings.shutdown_grace_s + 5)

    def wait_until_ready(self) -> dict[str, object]:
        """Returns facts for the log."""
        facts = [child.result() for child in self._children]
        self._monitoring.set_ready(True)
        return {**facts[-1], "workers": self._count}

    def replace_dead(self) -> None:
        for child in [child for child in self._children if child.process.poll() is not None]:
            log.error("a worker ended", status=child.process.returncode)
            self._forget(child)
        if len(self._children) < self._count:
            self._children.append(child := self._spawn())
            try:
                child.result()
            except (PlacewiseError, OSError) as error:
                self._complaint.make(error)
                return self._forget(child)
            self._complaint.withdraw()
            self._monitoring.set_ready(True)

    def _spawn(self) -> Child:
        child = Child("placewise_gateway.worker", "a gateway worker", self._monitoring.environment)
        child.send((self._settings, self._forwards_admin))
        return child

    def _forget(self, child: Child) -> None:
        child.close()
        self._children.remove(child)
        self._monitoring.forget(child.process.pid)
        self._monitoring.set_ready(bool(self._children))
