"""A build as a process of its own: its memory goes back to the system, and edits are not held up meanwhile."""

import os

from placewise.children import Parent
from placewise.errors import PlacewiseError
from placewise.progress import progress_bars
from placewise_indexer.build import build_from

NICENESS = 10  # gateways on the same machine come first


def main() -> None:
    parent = Parent()
    arguments, shows_progress = parent.receive()
    parent.on_dismissal(lambda: os._exit(1))
    if not shows_progress:
        os.nice(NICENESS)
    progress = progress_bars()
    progress.disable = not shows_progress
    try:
        with progress:
            built = build_from(**arguments, progress=progress)
    except (PlacewiseError, OSError) as error:
        return parent.reply(error)
    parent.reply(built)
    os._exit(0)  # freeing millions of objects one by one would take seconds


if __name__ == "__main__":
    main()
