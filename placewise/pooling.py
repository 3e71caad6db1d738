"""Pooling the calls that would only queue at a backend, so that it gets one batch in place of many requests."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from time import monotonic
from typing import Any, Generic, NamedTuple, TypeVar

from placewise.call import Call, current_call
from placewise.errors import UnavailableError

ENOUGH = 4  # waiting calls that start a run beside those under way, so that a large backend is kept busy

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Waiter(NamedTuple):
    item: Any
    call: Call
    result: Future[Any]


class Pooled(Generic[Item, Result]):
    """`work` with a result for each item. No timer is involved: a call waits only for a run that is under way."""

    def __init__(self, work: Callable[[Sequence[Item]], list[Result]]) -> None:
        self._work, self._lock = work, threading.Lock()
        self._running, self._waiting = 0, list[_Waiter]()

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        if len(items) != 1:  # a batch already, which must not keep single calls waiting
            return self._work(items)
        with self._lock:
            if self._running:
                self._waiting.append(waiter := _Waiter(items[0], current_call.get() or Call(lambda: True), Future()))
                if len(self._waiting) >= ENOUGH:
                    self._start_waiting()
            else:
                self._running, waiter = 1, None
        if waiter:
            return [self._await(waiter)]
        try:
            return self._work(items)
        finally:
            self._finish()

    def _await(self, waiter: _Waiter) -> Any:
        try:
            return waiter.result.result(min(waiter.call.expires - monotonic(), threading.TIMEOUT_MAX))
        except TimeoutError:
            waiter.result.cancel()
            raise UnavailableError("the encoder and the vector search did not answer within the deadline") from None

    def _finish(self) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._start_waiting()

    def _start_waiting(self) -> None:
        """In a thread of their own, so that each caller can leave at its own deadline."""
        waiting, self._waiting = self._waiting, []
        if group := [waiter for waiter in waiting if waiter.result.set_running_or_notify_cancel()]:
            threading.Thread(target=self._run_together, args=(group,), daemon=True).start()
            self._running += 1

    def _run_together(self, group: Sequence[_Waiter]) -> None:
        calls = [waiter.call for waiter in group]
        latest = max(call.expires for call in calls)  # one caller's haste must not degrade the others
        current_call.set(shared := Call(lambda: any(call.is_awaited() for call in calls), latest, calls[0].headers))
        try:
            for waiter, result in zip(group, self._work([waiter.item for waiter in group]), strict=True):
                waiter.call.stages += shared.stages
                waiter.result.set_result(result)
        except Exception as error:
            for waiter in group:
                waiter.result.set_exception(error)
        finally:
            self._finish()
