"""Embedded mode: the indexer and the gateway joined in one command."""

import gc
import signal
import subprocess
import sys
import threading

import structlog

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_gateway.logs import configure_logs
from placewise_gateway.server import Gateway, check_port, place_service, rerank_service


def open_standardizer(settings: Settings | None = None) -> Standardizer:
    """On the home folder's current release, which is built from the default gazetteer if there is none."""
    home = Home((settings or Settings()).home)
    if not home.current():
        print(f"First run: building the default release in {home.path}", file=sys.stderr)
        # In a process of its own, so that the build's memory goes back to the system.
        command = [sys.executable, "-m", "placewise_app", "index", "refresh", "--if-missing", "--home", str(home.path)]
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)
    if not (release := home.current()):
        raise PlacewiseError("The default release could not be built; the message above says why.")
    return Standardizer.open(release)


def start_gateway(standardizer: Standardizer, settings: Settings) -> Gateway:
    return Gateway([place_service(standardizer), rerank_service(standardizer, settings)], settings)


def serve(settings: Settings) -> None:
    """Until SIGINT or SIGTERM."""
    configure_logs(settings.log_level)
    log = structlog.get_logger()
    check_port(settings)
    standardizer = open_standardizer(settings)
    gc.freeze()  # what is loaded now stays, so collections during calls need not walk it
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    gateway = start_gateway(standardizer, settings)
    log.info(
        "serving", address=gateway.address, release=standardizer.snapshot.manifest.id, places=len(standardizer.places)
    )
    stopping.wait()
    log.info("stopping")
    gateway.stop()
    log.info("stopped")
