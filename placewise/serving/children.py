"""Child processes that get a job on standard input, whose closing tells them that their parent is done or dead."""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any, cast

from placewise.errors import PlacewiseError


class Child:
    """Runs a module, which calls `receive_job` and then `reply` once."""

    def __init__(self, module: str, job: object, environment: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **(environment or {})},
            process_group=0,  # Ctrl-C reaches the parent alone
        )
        self._jobs, self._replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        pickle.dump(job, self._jobs)
        self._jobs.flush()

    def has_replied(self, wait_s: float) -> bool:
        """Or has died."""
        return bool(select.select([self._replies], [], [], wait_s)[0])

    def result(self, role: str) -> Any:
        """Waits for the reply, and raises it if it is an error."""
        try:
            with self._replies:
                result = pickle.load(self._replies)
        except EOFError:
            status = self.process.wait()
            hint = ", perhaps for lack of memory" * (status == -signal.SIGKILL)
            raise PlacewiseError(f"{role} ended with status {status}{hint}") from None
        if isinstance(result, Exception):
            raise result
        return result

    def dismiss(self) -> None:
        with suppress(BrokenPipeError):
            self._jobs.close()


def receive_job(on_dismissal: Callable[[], object]) -> Any:
    job = pickle.load(sys.stdin.buffer)

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        on_dismissal()

    threading.Thread(target=wait, daemon=True).start()
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it writes to the terminal from outside the foreground group
    return job


def reply(result: object) -> None:
    with suppress(BrokenPipeError):
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
