"""A vector for each name or document. One whose model inputs have not changed is copied from an earlier release."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress
from xxhash import xxh3_64_intdigest

from placewise.cores import usable_cores
from placewise.encoder import DIMENSIONS, Encoder
from placewise.encoder.compact import PROMPT_FIELDS, PROMPT_VOCABULARY, place_prompts
from placewise.encoder.documents import entity_document, shown_aliases
from placewise.encoder.stored import EncoderCard
from placewise.errors import PlacewiseError
from placewise.release.alias_table import AliasTable
from placewise.release.columns import Arrays, Strings, hash_key
from placewise.release.place_table import PlaceTable
from placewise.vectors.faiss import pack_vectors
from placewise_indexer.tables import vector_key_arrays

_CHUNK = 16_384


class Earlier(NamedTuple):
    """A release that the same encoder embedded."""

    arrays: Arrays
    card: EncoderCard


class Embedded(NamedTuple):
    arrays: Arrays  # the tables with their vectors
    reused: int


def embed_tables(tables: Arrays, encoder: Encoder, progress: Progress, earlier: Earlier | None = None) -> Embedded:
    aliases = AliasTable(tables).of_place
    if not encoder.every_name:
        own = [encoder.vector_keys(aliases(row)) for row in range(len(tables["place.type"]))]
        tables = {**tables, **vector_key_arrays(own)}
    keys, rows = Strings(tables, "vector.key"), _owners(tables)
    if not len(keys):
        raise PlacewiseError("No place has a name with a letter in it, so none could be found")
    vectors = np.empty((len(keys), DIMENSIONS), np.float16)
    missing = _copy_unchanged(earlier, tables, vectors) if earlier else np.arange(len(keys))
    task = progress.add_task("Embedding names", total=len(missing))

    def embed_chunk(start: int) -> None:
        chunk = missing[start : start + _CHUNK]
        vectors[chunk] = encoder.embed_places(rows[chunk].tolist(), [keys[at] for at in chunk.tolist()], aliases)
        progress.advance(task, len(chunk))

    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(embed_chunk, range(0, len(missing), _CHUNK)))
    return Embedded({**tables, **pack_vectors(vectors, tables)}, len(keys) - len(missing))


def _owners(tables: Arrays) -> NDArray[np.int64]:
    counts = np.diff(tables["vector.starts"])
    return np.repeat(np.arange(len(counts)), counts)


def _copy_unchanged(earlier: Earlier, tables: Arrays, vectors: NDArray[np.float16]) -> NDArray[np.int64]:
    """Returns the positions that it leaves empty."""
    known, firsts = np.unique(_input_hashes(earlier.arrays, earlier.card), return_index=True)
    wanted = _input_hashes(tables, earlier.card)
    at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    earlier.arrays["vector.float"].take(firsts[at], axis=0, out=vectors, mode="clip")
    return np.flatnonzero(known[at] != wanted)


def _input_hashes(tables: Arrays, card: EncoderCard) -> NDArray[np.uint64]:
    """For each vector, a hash of all that the model reads to make it."""
    places, rows = PlaceTable(tables), _owners(tables)
    if card.family == "compact":
        keys, bounds = tables["vector.key"].tobytes(), pairwise(tables["vector.key.offsets"].data)
        prompts = place_prompts(places) @ PROMPT_VOCABULARY ** np.arange(PROMPT_FIELDS)  # each as one number
        # Not as the hash's seed: with short keys, different pairs then collide.
        return np.fromiter((xxh3_64_intdigest(keys[a:b]) for a, b in bounds), np.uint64) + prompts[rows].view(np.uint64)
    aliases, shown, fields = AliasTable(tables).of_place, card.document_aliases, card.document_fields
    documents = (entity_document(places, row, shown_aliases(aliases(row), shown), fields) for row in rows.tolist())
    return np.fromiter(map(hash_key, documents), np.uint64)
