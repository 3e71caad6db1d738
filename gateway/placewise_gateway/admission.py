"""Admission: each kind of call has its own threads and a bounded queue, so that none can starve another."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from placewise.errors import ServerError
from placewise.serving.statuses import Method
from placewise.settings import Settings

Result = TypeVar("Result")

QUICK_S = 0.001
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
        future = self._start(partial(work, *arguments, **named))
        self._held.add(future)
        future.add_done_callback(self._held.discard)
        return future

    def admitting(self, method: Method) -> Method:
        def call(request: Any) -> Any:
            if threading.current_thread().name.startswith(_REFUSER):
                raise ServerError("RESOURCE_EXHAUSTED", f"too many {self._name} calls are waiting; try again later")
            return method(request)

        return call

    def _start(self, work: Callable[[], Result]) -> Future[Result]:
        return super().submit(work)


class QuickLane(Lane):
    """For calls that are mostly Python: one thread takes them all, unless it is held up by a slow one.

    Threads that hand the interpreter to each other spend a third more on each call.
    """

    def __init__(self, name: str, threads: int, waiting: int) -> None:
        super().__init__(name, threads, waiting)
        self._first, self._held_up_from = ThreadPoolExecutor(1, name), math.inf

    def _start(self, work: Callable[[], Result]) -> Future[Result]:
        return super()._start(work) if monotonic() > self._held_up_from else self._first.submit(self._timed, work)

    def _timed(self, work: Callable[[], Result]) -> Result:
        self._held_up_from = monotonic() + QUICK_S
        try:
            return work()
        finally:
            self._held_up_from = math.inf


def lanes(settings: Settings) -> Callable[[str], Lane]:
    """From a method's name to its lane. A heavy call takes far longer, so fewer may wait."""
    threads, waiting = settings.handler_threads, settings.max_waiting_calls
    single = (Lane if settings.has_backends else QuickLane)("single", threads, waiting)
    batch, rerank = (Lane(name, max(1, threads // 2), waiting // 4) for name in ("batch", "rerank"))
    return lambda method: rerank if method == "Rerank" else batch if method.startswith("Batch") else single
