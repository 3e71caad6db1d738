"""One of a gateway's processes, which share its port and the memory-mapped release."""

import gc
import signal
import sys
import threading

from placewise.children import Parent
from placewise.errors import PlacewiseError
from placewise.serving.logs import configure_logs
from placewise.serving.memory import share_arenas
from placewise_gateway.server import Gateway

SWITCH_INTERVAL_S = 0.001  # how long a batch keeps the interpreter from a single call; Python's own is 5 ms


def main() -> None:
    share_arenas()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    parent = Parent()
    settings, forwards_admin = parent.receive()
    parent.on_dismissal(stopping.set)
    configure_logs(settings.log_level)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()  # the modules stay, so collections during calls need not walk them
    try:
        gateway = Gateway(settings, forwards_admin=forwards_admin, shares_port=True)
    except (PlacewiseError, OSError, ModuleNotFoundError) as error:
        return parent.reply(error)
    parent.reply(
        {
            "release": gateway.follower.standardizer.snapshot.manifest.id,
            "places": len(gateway.follower.standardizer.places),
        }
    )
    stopping.wait()
    gateway.stop()


if __name__ == "__main__":
    main()
