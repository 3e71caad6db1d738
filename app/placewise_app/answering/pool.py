"""Runs a job over batches of phrases, in order: here when they are few, in worker processes when they are many."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import Self, TypeVar

from placewise.children import Child
from placewise.errors import ServerError, UnavailableError
from placewise.parts import in_parts
from placewise_app.answering.engine import Engine

Result = TypeVar("Result")
Job = Callable[[Engine, Sequence[str]], Result]

BATCH_SIZE = 256
MANY_BATCHES = 20  # fewer are answered before workers would have paid for their start
RETRY_PAUSES_S: Sequence[float] = (0.5, 1, 2, 4, 8, 15)
_PASSING = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED")


class Pool:
    def __init__(self, engine: Engine, size: int) -> None:
        self._engine, self._size = engine, size
        self._workers: list[Child] = []
        self._idle: SimpleQueue[tuple[Child, bool]] = SimpleQueue()  # each with whether it has the engine
        self._threads = ThreadPoolExecutor(size)  # each waits on a worker
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def map(self, job: Job[Result], phrases: Iterable[str]) -> Iterator[Result]:
        """A result for each batch. It reads a bounded way ahead. `job` is a module's function, to be pickled."""
        batches = in_parts(phrases, BATCH_SIZE)
        first = list(islice(batches, MANY_BATCHES))
        if self._size == 1 or len(first) < (2 if self._workers else MANY_BATCHES):
            for batch in chain(first, batches):
                yield self._retried(partial(job, self._engine, batch))
            return
        pending: deque[Future[Result]] = deque()
        for batch in chain(first, batches):
            if len(self._workers) < self._size:
                self._workers.append(Child("placewise_app.answering.worker", "a worker process"))
                self._idle.put((self._workers[-1], False))
            pending.append(self._threads.submit(self._retried, partial(self._in_worker, job, batch)))
            if len(pending) > 4 * self._size:  # enough that one slow batch leaves no worker idle
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _in_worker(self, job: Job[Result], batch: list[str]) -> Result:
        worker, has_engine = self._idle.get()
        try:
            if not has_engine:
                worker.send(self._engine)
            worker.send((job, batch))
            result: Result = worker.result()
            return result
        finally:
            self._idle.put((worker, True))

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        """An outage of half a minute does not end a long run."""
        pauses = iter(RETRY_PAUSES_S)
        while True:
            try:
                return attempt()
            except (UnavailableError, ServerError) as error:
                if isinstance(error, ServerError) and error.code not in _PASSING:
                    raise
                if (pause := next(pauses, None)) is None:
                    raise UnavailableError(f"gave up after {len(RETRY_PAUSES_S) + 1} tries: {error}") from error
                print(f"Trying again in {pause} s: {error}", file=sys.stderr)
                if self._closing.wait(pause):
                    raise
