"""Where inference runs, by the settings. Nothing here waits for a server, so a gateway can start while it is down."""

from pathlib import Path

from placewise.encoder import Encoder
from placewise.encoder.stored import open_encoder
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings


def choose_encoder(path: Path, places: PlaceTable, settings: Settings) -> Encoder:
    return open_encoder(path, places)
