"""Triton, Milvus, the indexer and two gateways, wired together."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from deploy.local.milvus import milvus_server
from deploy.local.server import HOST, Server, free_port
from deploy.local.triton import TritonServer
from placewise.client import Client
from placewise.errors import ServerError
from placewise.release.home import Home
from placewise.settings import Settings

_PLACEWISE = [sys.executable, "-m", "placewise_app"]
# Settings that the shell may hold for another deployment, whose storage this indexer must not write.
_NOT_INHERITED = ("storage", "health_port", "metrics_port", "tls_", "triton_", "milvus_")


class Stack(NamedTuple):
    triton: TritonServer
    milvus: Server
    indexer: Server
    gateways: list[Server]
    home: Home

    @property
    def servers(self) -> list[Server]:
        """Each after those that it needs."""
        return [self.triton, self.milvus, self.indexer, *self.gateways]

    @property
    def address(self) -> str:
        """For a client that balances across the gateways."""
        return ",".join(gateway.address for gateway in self.gateways)

    @property
    def settings(self) -> Settings:
        """For reaching the backends."""
        return Settings(**_cleared() | _backends(self.triton, self.milvus))

    def wait_until_whole(self) -> None:
        """Until every gateway answers through both backends."""
        self.indexer.wait_until_ready(needs=self.servers)
        replace(self.indexer, is_ready=self._has_release).wait_until_ready(math.inf, self.servers)
        for gateway in self.gateways:
            gateway.wait_until_ready(needs=self.servers)
            replace(gateway, is_ready=_searches).wait_until_ready(needs=self.servers)

    def _has_release(self, indexer: Server) -> bool:
        if self.home.current():
            return True
        if b'"refresh failed"' in indexer.log.read_bytes():  # it would try again for ever
            raise indexer.failure("could not build the first release")
        return False


def _placewise(name: str, command: str, port: int, folder: Path, settings: Mapping[str, object]) -> Server:
    environment = {f"PLACEWISE_{key.upper()}": "" for key in _cleared()}
    environment |= {f"PLACEWISE_{key.upper()}": str(value) for key, value in settings.items()}
    arguments = [*_PLACEWISE, command, "--host", HOST, "--port", str(port)]
    return Server(name, port, arguments, folder / f"{name.replace(' ', '-')}.log", _logged_serving, environment)


@contextmanager
def running_stack(folder: Path, port: int = 0, home: Path | None = None, **settings: object) -> Iterator[Stack]:
    """With all its state in `folder`. The first gateway, the indexer and the second take `port` and the next two."""
    home = home or folder / "home"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock", timeout=0), ExitStack() as running:
        triton, milvus = TritonServer(folder), milvus_server(folder)
        first, admin, second = (port + at if port else free_port() for at in range(3))
        own = {"home": home, "workers": os.environ.get("PLACEWISE_WORKERS") or 1}
        own |= {"indexer_address": f"{HOST}:{admin}", **_backends(triton, milvus), **settings}
        gateways = [
            _placewise(f"gateway {number}", "gateway", own_port, folder, own)
            for number, own_port in enumerate((first, second), 1)
        ]
        stack = Stack(triton, milvus, _placewise("indexer", "indexer", admin, folder, own), gateways, Home(home))
        for group in (stack.servers[:2], stack.servers[2:]):
            for server in group:
                running.callback(server.stop)
                server.start()
            for backend in (triton, milvus):
                backend.wait_until_ready()
        stack.wait_until_whole()
        yield stack


def _cleared() -> dict[str, object]:
    return {name: field.default for name, field in Settings.model_fields.items() if name.startswith(_NOT_INHERITED)}


def _backends(triton: Server, milvus: Server) -> dict[str, object]:
    return {"triton_address": triton.address, "milvus_uri": f"http://{milvus.address}"}


def _logged_serving(server: Server) -> bool:
    """An open port is not enough: it may be another program's."""
    return b'"serving"' in server.log.read_bytes()


def _searches(gateway: Server) -> bool:
    with Client(gateway.address) as client, suppress(ServerError):
        return not client.standardize("anywhere", mode="dense").degraded
    return False
