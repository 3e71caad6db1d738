"""The compact family: a network over the bytes of a folded name, with one vector for each name of a place.

A phrase's prompt is its script; a name's prompt is the rest of its place's document (division, country, type and
popularity bucket).
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from placewise.call import stage
from placewise.encoder import DIMENSIONS, AliasSource
from placewise.encoder.documents import BUCKETS, DocumentAliases, popularity_bucket, shown_aliases
from placewise.inference import Model, ModelInputs
from placewise.places import Alias, PlaceType
from placewise.release.alias_table import alias_keys
from placewise.release.columns import hash_key
from placewise.release.place_table import PlaceTable
from placewise.text import fold, script_of

MAX_LENGTH = 48  # bytes, the two boundary marks included
PROMPT_FIELDS = 4
PROMPT_VOCABULARY = 8192

_FIRST_TYPE, _FIRST_BUCKET = 8, 16  # prompt ids: 0 is padding, then the scripts
_FIRST_HASHED = _FIRST_BUCKET + BUCKETS


def encode_keys(keys: Sequence[str], length: int = MAX_LENGTH) -> NDArray[np.uint8]:
    """Folded keys to [batch, length] bytes, padded with zeros."""
    marked = np.array([f"^{key[: MAX_LENGTH - 2]}$" for key in keys], dtype=f"S{length}")
    return marked.view(np.uint8).reshape(len(keys), length)


def phrase_prompts(scripts: Sequence[int]) -> NDArray[np.int32]:
    prompts = np.zeros((len(scripts), PROMPT_FIELDS), np.int32)
    prompts[:, 0] = scripts
    prompts[:, 0] += 1
    return prompts


def place_prompts(places: PlaceTable) -> NDArray[np.int32]:
    """[places, PROMPT_FIELDS]. Containers are known by the hashes of their names, so any ontology fits."""
    containers = np.zeros((len(places), 2), np.int32)
    for column, level in enumerate((PlaceType.COUNTRY, PlaceType.ADMIN1)):
        for row in np.flatnonzero(places.arrays["place.type"] == level).tolist():  # an inner one comes later, and wins
            containers[row : places.ends[row], column] = _hashed(places.names[row])
    buckets = popularity_bucket(places.arrays["place.prominence"])
    columns = places.arrays["place.type"] + _FIRST_TYPE, buckets + _FIRST_BUCKET, containers
    return np.column_stack(columns).astype(np.int32)


class CompactEncoder:
    def __init__(self, model: Model, places: PlaceTable, shown: DocumentAliases = "all") -> None:
        self._model, self._places, self._shown = model, places, shown
        self.every_name = shown == "all"

    def embed_phrases(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        with stage("encode"):
            return self._embed([*map(fold, phrases)], phrase_prompts([*map(script_of, phrases)]))

    def vector_keys(self, aliases: Sequence[Alias]) -> list[str]:
        return alias_keys(shown_aliases(aliases, self._shown))[1]

    def embed_places(self, rows: Sequence[int], keys: Sequence[str], aliases: AliasSource) -> NDArray[np.float32]:
        return self._embed(keys, self._prompts[rows])

    @cached_property
    def _prompts(self) -> NDArray[np.int32]:
        return place_prompts(self._places)

    def _embed(self, keys: Sequence[str], prompts: NDArray[np.int32]) -> NDArray[np.float32]:
        def pad(positions: list[int], length: int) -> ModelInputs:
            return {"text": encode_keys([keys[at] for at in positions], length), "prompt": prompts[positions]}

        if not keys:
            return np.empty((0, DIMENSIONS), np.float32)
        return self._model.encode([min(len(key) + 2, MAX_LENGTH) for key in keys], pad)


def _hashed(name: str) -> int:
    return _FIRST_HASHED + hash_key(fold(name)) % (PROMPT_VOCABULARY - _FIRST_HASHED)
