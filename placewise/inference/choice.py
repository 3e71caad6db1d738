"""Where inference runs, by the settings. Nothing here waits for a server, so a gateway can start while it is down."""

from pathlib import Path
from typing import TYPE_CHECKING

from placewise.encoder import Encoder
from placewise.encoder.stored import open_encoder, prompt_model, read_card
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings

if TYPE_CHECKING:
    from placewise.rerank.distances import OriginResolver
    from placewise.rerank.reranker import Reranker


def choose_encoder(path: Path, places: PlaceTable, settings: Settings, *, bulk: bool = False) -> Encoder:
    """`bulk` is for building a release, which would rather wait for Triton than fail."""
    if not settings.triton_address:
        return open_encoder(path, places)
    from placewise.inference.served import served_encoder
    from placewise.inference.triton import BulkTritonModel, TritonModel

    card = read_card(path)
    model = (BulkTritonModel if bulk else TritonModel)(served_encoder(path, card, bulk), settings)
    return prompt_model(model, card, places)


def choose_reranker(settings: Settings, origin_resolver: "OriginResolver | None" = None) -> "Reranker":
    from placewise.rerank.reranker import Reranker

    if not settings.triton_address:
        return Reranker.open(settings.rerank_model, origin_resolver, threads=settings.rerank_threads)
    from placewise.inference.served import served_reranker
    from placewise.inference.triton import TritonModel

    return Reranker.open(
        settings.rerank_model, origin_resolver, remote=lambda folder: TritonModel(served_reranker(folder), settings)
    )
