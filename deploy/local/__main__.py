"""`make platform`."""

import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import typer
from filelock import Timeout

from deploy.local.server import ServerFailedError
from deploy.local.stack import running_stack
from deploy.local.tools import tools_folder

_DATA = tools_folder() / "data"
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(
    data: Annotated[Path, typer.Option(help="For the home, the models, Milvus's file and the logs.")] = _DATA,
    port: Annotated[
        int, typer.Option(min=0, max=65533, help="The first of three: a gateway, the indexer, a gateway. 0 picks any.")
    ] = 50051,
) -> None:
    """Run Triton, Milvus, the indexer and two gateways on loopback, until Ctrl-C."""
    for number in _STOPS:
        signal.signal(number, _leave)
    print(f"Starting, with the logs in {data}. A first run builds and loads the gazetteer.", file=sys.stderr)
    try:
        with running_stack(data, port) as stack:
            print("\n".join(f"{server.name:<10} {server.address}" for server in stack.servers), flush=True)
            while True:
                time.sleep(0.5)
                for server in stack.servers:
                    server.check()
    except Timeout:
        sys.exit(f"Another platform is running in {data}. Stop it, or pass --data and --port.")
    except (ServerFailedError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


def _leave(*_: object) -> None:
    for number in _STOPS:  # `make` passes Ctrl-C on, and a second signal would cut the stopping short
        signal.signal(number, signal.SIG_IGN)
    sys.exit(0)


typer.run(main)
