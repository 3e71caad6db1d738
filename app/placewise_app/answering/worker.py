"""A process that runs jobs on a copy of an engine. It ends when its input does, so it cannot outlive its parent."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, TypeVar, cast

from placewise.errors import PlacewiseError
from placewise_app.answering.engine import Engine

Result = TypeVar("Result")
Job = Callable[[Engine, Sequence[str]], Result]


class Worker:
    """For one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        # In its own session, so that Ctrl-C reaches only the parent. -P keeps the user's folder off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._jobs, self._results = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._unsent = pickle.dumps(engine)

    def run(self, job: Job[Result], phrases: Sequence[str]) -> Result:
        try:
            self._jobs.write(self._unsent + pickle.dumps((job, phrases)))
            self._jobs.flush()
            self._unsent = b""
            result: Result | PlacewiseError = pickle.load(self._results)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            raise PlacewiseError("a worker process died; if memory is short, lower --workers") from error
        if isinstance(result, PlacewiseError):
            raise result
        return result

    def kill(self) -> None:
        """From any thread."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()


def _serve() -> None:
    jobs, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a result
    engine = pickle.load(jobs)
    gc.freeze()  # what is loaded now stays, so collections need not walk it
    gc.set_threshold(50_000)  # a batch's objects die with it; collecting meanwhile only walks them
    while True:
        job, phrases = pickle.load(jobs)
        try:
            result = job(engine, phrases)
        except PlacewiseError as error:
            result = error
        pickle.dump(result, results)
        results.flush()


if __name__ == "__main__":
    try:
        _serve()
    except PlacewiseError as error:
        sys.exit(f"error: {error}")
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        os._exit(0)  # the parent is gone, and nothing is left to flush to
