"""Child processes that get jobs on standard input, whose closing tells them that their parent is done or dead."""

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
    """Runs a module, which talks to its `Parent`. For one thread at a time."""

    def __init__(self, module: str, role: str, environment: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],  # -P keeps the user's folder off the import path
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **(environment or {})},
            process_group=0,  # Ctrl-C reaches the parent alone
        )
        self._role = role
        self._jobs, self._replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def send(self, job: object) -> None:
        with suppress(BrokenPipeError):  # `result` says so
            pickle.dump(job, self._jobs)
            self._jobs.flush()

    def has_replied(self, wait_s: float) -> bool:
        """Or has died."""
        poll = select.poll()
        poll.register(self._replies, select.POLLIN)
        return bool(poll.poll(wait_s * 1000))

    def result(self) -> Any:
        """Waits for a reply, and raises it if it is an error."""
        try:
            result = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            hint = ", perhaps for lack of memory" * (status == -signal.SIGKILL)
            raise PlacewiseError(f"{self._role} ended with status {status}{hint}") from None
        if isinstance(result, Exception):
            raise result
        return result

    def dismiss(self) -> None:
        with suppress(BrokenPipeError):
            self._jobs.close()

    def close(self, grace_s: float = 0) -> None:
        """Dismiss it, and kill it if it has not ended in time."""
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_s)
        self.process.kill()
        self.process.wait()
        self._replies.close()


class Parent:
    """As a child sees it."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what a library prints must not pass for a reply
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it writes to the terminal from outside the foreground group

    def receive(self) -> Any:
        """The next job. Without one, the process ends."""
        try:
            return pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)

    def reply(self, result: object) -> None:
        with suppress(BrokenPipeError):
            pickle.dump(result, self._replies)
            self._replies.flush()

    def on_dismissal(self, action: Callable[[], object]) -> None:
        """After the last job."""

        def wait() -> None:
            os.read(sys.stdin.fileno(), 1)
            action()

        threading.Thread(target=wait, daemon=True).start()
