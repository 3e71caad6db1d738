"""A server in a process of its own, which keeps its address when it is started again."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
# Below the ephemeral range, so that no outgoing connection takes a port while its server restarts.
_PORTS = iter(random.sample(range(20_000, 32_768), 12_768))


class ServerFailedError(Exception):
    """With the end of the server's log."""


def free_port() -> int:
    for port in _PORTS:
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise OSError("no port is free")


def listens(server: "Server") -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, server.port)) == 0


@dataclass
class Server:
    """It dies with this process, however that ends."""

    name: str
    port: int
    command: Sequence[str | Path]
    log: Path
    is_ready: Callable[["Server"], bool]
    environment: Mapping[str, str] = field(default_factory=dict)  # on top of this process's
    cleanup: str = ""  # a shell command for what it leaves behind
    process: subprocess.Popen[bytes] | None = None
    _reaper: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait_until_ready()
        except BaseException:
            self.stop(0)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def start(self) -> None:
        """In a session of its own: its children are signalled with it, and the terminal's Ctrl-C reaches none."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        reap = f"read _; kill -9 -{self.process.pid} 2>/dev/null; {self.cleanup}"  # once the pipe closes
        self._reaper = subprocess.Popen(["sh", "-c", reap], stdin=subprocess.PIPE, start_new_session=True)

    def wait_until_ready(self, timeout_s: float = 900, needs: Sequence["Server"] = ()) -> None:
        expires = time.monotonic() + timeout_s
        while not self.is_ready(self):
            for server in (*needs, self):
                server.check()
            if time.monotonic() > expires:
                raise self.failure(f"was not ready in {timeout_s:.0f} s")
            time.sleep(0.05)

    def check(self) -> None:
        if self.process and (status := self.process.poll()) is not None:
            raise self.failure(f"exited with status {status}")

    def signal(self, number: signal.Signals) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def stop(self, grace_s: float = 15) -> None:
        """With no grace it is a crash."""
        if self.process and self._reaper:
            if grace_s:
                self.process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(grace_s)
            self._reaper.communicate()
            self.process.wait()
            self.process = self._reaper = None

    def failure(self, what: str) -> ServerFailedError:
        tail = self.log.read_text(encoding="utf-8", errors="replace").splitlines()[-20:]
        return ServerFailedError("\n".join([f"{self.name} {what}. {self.log} ends:", *tail]))
