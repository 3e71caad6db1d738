"""Where vectors are searched, by the settings. Nothing here waits for a server, so a gateway can start without it."""

from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise.vectors import VectorStore
from placewise.vectors.faiss import FaissStore


def choose_store(release_id: str, places: PlaceTable, settings: Settings) -> VectorStore:
    if not settings.milvus_uri:
        return FaissStore(places.arrays, places)
    from placewise.vectors.milvus import MilvusStore  # pymilvus is in the `platform` extra

    return MilvusStore(release_id, len(places), settings)
