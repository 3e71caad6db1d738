"""A real gateway inside a test's own process."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from placewise.client import Client
from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise_gateway.server import Gateway


class LocalServer(NamedTuple):
    address: str
    client: Client


@contextmanager
def local_server(*sources: Path | str, home: Path | str | None = None) -> Iterator[LocalServer]:
    """A gateway on a free loopback port, which no PLACEWISE_* variable affects.

    `sources` are built into a temporary home. Without any it serves `home`, by default a folder in the user's cache,
    into which the default gazetteer is built if it has no release.
    """
    if sources and home:
        raise ValueError("give sources or a home, not both")
    with ExitStack() as stack:
        if sources:
            home = stack.enter_context(TemporaryDirectory(prefix="placewise-"))
        folder = Path(home or user_cache_path("placewise") / "testing" / version("placewise"))
        if not Home(folder).current():
            _build(folder, sources)
        gateway = Gateway(Settings.model_construct(home=folder, port=0, shutdown_grace_s=0))
        stack.callback(gateway.stop)
        yield LocalServer(gateway.address, stack.enter_context(Client(gateway.address)))


def _build(home: Path, sources: Sequence[Path | str]) -> None:
    """Without the user's settings, which could publish this release to their storage or their Milvus."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("PLACEWISE_")}
    command = [sys.executable, "-m", "placewise_app", "index", "refresh", "--if-missing", f"--home={home}"]
    command += [f"--source={source}" for source in sources]
    built = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if built.returncode:
        raise PlacewiseError(f"The release could not be built:\n{built.stderr}")
