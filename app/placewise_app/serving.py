"""`placewise serve`: the gateway on the embedded release."""

import gc
import signal
import threading

import structlog

from placewise.serving.logs import configure_logs
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_app.embedded import open_standardizer
from placewise_gateway.server import Gateway, check_port, place_service, rerank_service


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
