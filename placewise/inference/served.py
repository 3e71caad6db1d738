"""What each model is called in Triton, and the shapes that it is sent in. Triton batches only equal shapes."""

from pathlib import Path
from typing import NamedTuple

from placewise.encoder.stored import EncoderCard
from placewise.inference.batches import Batching
from placewise.inference.files import fingerprint
from placewise.inference.onnx import OnnxModel
from placewise.rerank.folder import ENCODER, POINTWISE

_SHIPPED_WIDTH = 387  # of the reranker's representation


class Served(NamedTuple):
    """Versions of one model share a configuration, so a graph with other inputs or outputs has another name."""

    name: str
    version: int
    batching: Batching  # its `rows` must not pass the configuration's max_batch_size


def served_encoder(path: Path, card: EncoderCard, bulk: bool = False) -> Served:
    """Bulk requests fill their own batches, so they are not padded to meet others."""
    if card.family == "compact":
        return Served("encoder", fingerprint(path), Batching(step=1 if bulk else 24, tokens=8192))
    batching = Batching(step=1 if bulk else 16, tokens=1024, rows=64, longest=card.max_length)
    return Served("encoder_transformer", fingerprint(path), batching)


def served_reranker(folder: Path) -> Served:
    width = OnnxModel(folder / POINTWISE).inputs[0].shape[1]
    name = "rerank" if width == _SHIPPED_WIDTH else f"rerank_{width}"
    return Served(name, fingerprint(folder / ENCODER), Batching(step=8, tokens=1024, rows=64))
