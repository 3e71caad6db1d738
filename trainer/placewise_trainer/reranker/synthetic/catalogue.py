"""Everything that synthetic lists are drawn from, as one stored file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from placewise.errors import PlacewiseError
from placewise_trainer.reranker.synthetic.kinds import Kind


@dataclass
class Catalogue:
    kinds: dict[str, Kind]
    towns: list[str]  # which double as surnames
    cities: list[str]
    texts: list[str]  # every phrase, category and name word, in lower case
    vectors: NDArray[np.float32]  # the teacher's unit vector for each text

    def save(self, path: Path) -> None:
        fields = asdict(self)
        vectors = fields.pop("vectors").astype(np.float16)
        with path.open("wb") as file:
            np.savez_compressed(file, vectors=vectors, fields=np.frombuffer(json.dumps(fields).encode(), np.uint8))

    @classmethod
    def load(cls, path: Path) -> "Catalogue":
        try:
            with path.open("rb") as file, NpzFile(file) as stored:
                fields, vectors = json.loads(stored["fields"].tobytes()), stored["vectors"].astype(np.float32)
        except (BadZipFile, KeyError) as error:
            raise PlacewiseError(f"{path} is not a catalogue: make one with `placewise train catalogue`") from error
        kinds = {name: Kind(**kind) for name, kind in fields.pop("kinds").items()}
        return cls(kinds=kinds, vectors=vectors, **fields)
