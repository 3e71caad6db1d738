"""A process that runs jobs on its own copy of an engine."""

import gc

from placewise.children import Parent
from placewise.errors import PlacewiseError


def main() -> None:
    parent = Parent()
    try:
        engine = parent.receive()
    except PlacewiseError as error:  # it opens the release
        return parent.reply(error)
    gc.freeze()  # what is loaded now stays, so collections need not walk it
    gc.set_threshold(50_000)  # a batch's objects die with it; collecting meanwhile only walks them
    while True:
        job, phrases = parent.receive()
        try:
            parent.reply(job(engine, phrases))
        except PlacewiseError as error:
            parent.reply(error)


if __name__ == "__main__":
    main()
