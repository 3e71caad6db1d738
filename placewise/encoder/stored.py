"""An encoder on disk: one ONNX file. Its metadata holds all else that its vectors depend on, so one checksum does."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import orjson

from placewise.encoder import Encoder
from placewise.encoder.compact import CompactEncoder
from placewise.encoder.documents import DocumentAliases
from placewise.errors import ReleaseError
from placewise.inference import Model
from placewise.inference.batches import Batching
from placewise.inference.files import read_metadata
from placewise.inference.onnx import LocalModel, OnnxModel
from placewise.release.place_table import PlaceTable

FORMAT_VERSION = 1
_KEY = "placewise.encoder"
_IN_PROCESS = Batching(step=1, tokens=2048)  # keeps one batch's activations in the processor's cache


@dataclass(frozen=True)
class EncoderCard:
    family: Literal["compact", "transformer"] = "compact"
    document_aliases: DocumentAliases = "all"
    # Of a transformer
    document_fields: bool = True
    query_prompt: str = ""
    document_prompt: str = ""
    max_length: int = 0
    tokenizer: str = ""  # as `tokenizers` serializes it

    def metadata(self) -> dict[str, str]:
        return {_KEY: orjson.dumps({"format_version": FORMAT_VERSION, **asdict(self)}).decode()}


def read_card(path: Path) -> EncoderCard:
    fields = orjson.loads(read_metadata(path).get(_KEY, "{}"))
    if fields.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise ReleaseError("The encoder was written by a newer Placewise. Upgrade Placewise to open it.")
    return EncoderCard(**fields)


def open_encoder(path: Path, places: PlaceTable) -> Encoder:
    return prompt_model(LocalModel(OnnxModel(path), _IN_PROCESS), read_card(path), places)


def prompt_model(model: Model, card: EncoderCard, places: PlaceTable) -> Encoder:
    if card.family == "compact":
        return CompactEncoder(model, places, card.document_aliases)
    from placewise.encoder.transformer import TransformerEncoder  # only this family needs a tokenizer

    return TransformerEncoder(model, places, card)
