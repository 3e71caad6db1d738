"""An encoder on disk: one ONNX file. Its metadata holds all else that its vectors depend on, so one checksum does."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import orjson

from placewise.encoder import Encoder
from placewise.encoder.compact import CompactEncoder
from placewise.encoder.documents import DocumentAliases
from placewise.errors import ReleaseError
from placewise.inference.onnx import OnnxModel
from placewise.release.place_table import PlaceTable

FORMAT_VERSION = 1
_KEY = "placewise.encoder"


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


def read_card(model: OnnxModel) -> EncoderCard:
    fields = orjson.loads(model.metadata.get(_KEY, "{}"))
    if fields.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise ReleaseError("The encoder was written by a newer Placewise. Upgrade Placewise to open it.")
    return EncoderCard(**fields)


def open_encoder(path: Path, places: PlaceTable) -> Encoder:
    model = OnnxModel(path)
    card = read_card(model)
    if card.family == "compact":
        return CompactEncoder(model, places, card.document_aliases)
    from placewise.encoder.transformer import TransformerEncoder  # only this family needs a tokenizer

    return TransformerEncoder(model, places, card)
