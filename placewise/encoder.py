"""The compact encoder's inputs, for training and serving alike, and batched embedding with any `Model`.

It is a prompt-asymmetric bi-encoder: one network embeds phrases and the names of places. A phrase's prompt is its
script; a name's prompt is the rest of its place's document (division, country, type and popularity bucket).
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.inference import Model
from placewise.places import PlaceType
from placewise.release.columns import hash_key
from placewise.release.place_table import NONE, PlaceTable
from placewise.text import Script, fold

DIMENSIONS = 64
MAX_LENGTH = 48  # bytes, the two boundary marks included
PROMPT_FIELDS = 4
PROMPT_VOCABULARY = 8192

_FIRST_TYPE, _FIRST_BUCKET, _FIRST_HASHED = 8, 16, 48  # prompt ids: 0 is padding, then the scripts
_BATCH = 256  # keeps one batch's activations in the processor's cache


def encode_keys(keys: Sequence[str]) -> NDArray[np.uint8]:
    """Folded keys to [batch, longest] bytes, padded with zeros."""
    marked = np.array([f"^{key[: MAX_LENGTH - 2]}$" for key in keys], dtype=np.bytes_)
    return marked.view(np.uint8).reshape(len(keys), -1)


def phrase_prompts(scripts: Sequence[Script]) -> NDArray[np.int32]:
    prompts = np.zeros((len(scripts), PROMPT_FIELDS), np.int32)
    prompts[:, 0] = scripts
    prompts[:, 0] += 1
    return prompts


def place_prompts(places: PlaceTable) -> NDArray[np.int32]:
    """[places, PROMPT_FIELDS]. Containers are known by the hashes of their names, so any ontology fits."""
    containers = [(0, 0)] * len(places)
    for row, parent in enumerate(places.parents):
        country, division = (0, 0) if parent == NONE else containers[parent]
        if places.types[row] == PlaceType.COUNTRY:
            country = _hashed(places.names[row])
        elif places.types[row] == PlaceType.ADMIN1:
            division = _hashed(places.names[row])
        containers[row] = country, division
    buckets = np.clip(places.arrays["place.prominence"] * 2, 0, _FIRST_HASHED - _FIRST_BUCKET - 1)
    columns = places.arrays["place.type"] + _FIRST_TYPE, buckets + _FIRST_BUCKET, containers
    return np.column_stack(columns).astype(np.int32)


def embed(
    model: Model, keys: Sequence[str], prompts: NDArray[np.int32], advance: Callable[[int], None] | None = None
) -> NDArray[np.float32]:
    """Unit vectors, [len(keys), DIMENSIONS]."""
    if len(keys) <= _BATCH:
        vectors: NDArray[np.float32] = model.run({"text": encode_keys(keys), "prompt": prompts})[0]
        if advance:
            advance(len(keys))
        return vectors
    vectors = np.empty((len(keys), DIMENSIONS), np.float32)
    by_length = np.argsort(np.fromiter(map(len, keys), np.int32), kind="stable")
    for rows in np.split(by_length, range(_BATCH, len(keys), _BATCH)):
        vectors[rows] = embed(model, [keys[row] for row in rows], prompts[rows], advance)
    return vectors


def _hashed(name: str) -> int:
    return _FIRST_HASHED + hash_key(fold(name)) % (PROMPT_VOCABULARY - _FIRST_HASHED)
