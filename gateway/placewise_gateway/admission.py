"""Admission: each kind of call has its own threads and a bounded queue, so that none can starve another."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from placewise.errors import ServerError
from placewise.serving.statuses import Method
from placewise.settings import Settings

Result = TypeVar("Result")

_REFUSER = "refuser"


class Lane(ThreadPoolExecutor):
    """gRPC submits each call here. One that finds the queue full goes to a thread that only refuses."""

    def __init__(self, name: str, threads: int, waiting: int) -> None:
        super().__init__(threads, name)
        self._name, self._room = name, threads + waiting
        self._held: set[Future[Any]] = set()
        self._refusers = ThreadPoolExecutor(2, _REFUSER)

    def submit(self, work: Callable[..., Result], /, *arguments: Any, **named: Any) -> Future[Result]:
        if len(self._held) >= self._room:
            return self._refusers.submit(work, *arguments, **named)
        future = super().submit(work, *arguments, **named)
        self._held.add(future)
        future.add_done_callback(self._held.discard)
        return future

    def admitting(self, method: Method) -> Method:
        def call(request: Any) -> Any:
            if threading.current_thread().name.startswith(_REFUSER):
                raise ServerError("RESOURCE_EXHAUSTED", f"too many {self._name} calls are waiting; try again later")
            return method(request)

        return call


def lanes(settings: Settings) -> Callable[[str], Lane]:
    """From a method's name to its lane. A heavy call takes far longer, so fewer may wait."""
    threads, waiting = settings.handler_threads, settings.max_waiting_calls
    single = Lane("single", threads, waiting)
    batch, rerank = (Lane(name, max(1, threads // 2), waiting // 4) for name in ("batch", "rerank"))
    return lambda method: rerank if method == "Rerank" else batch if method.startswith("Batch") else single
