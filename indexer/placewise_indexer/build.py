"""Building a release: records to tables, names to vectors, and all of it to disk."""

import gc
import os
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import Progress

from placewise.encoder import DIMENSIONS, Encoder
from placewise.encoder.stored import open_encoder
from placewise.release.alias_table import AliasTable
from placewise.release.columns import Arrays, Strings
from placewise.release.folder import ENCODER, RANKER, write_release
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise.standardize import vocabulary
from placewise.vectors.faiss import pack_vectors
from placewise_indexer.curated import SHIPPED_ALIASES, add_curated_aliases
from placewise_indexer.delineation import read_delineation
from placewise_indexer.inputs import Inputs
from placewise_indexer.metros import derive_metros
from placewise_indexer.sources.default import read_default_places
from placewise_indexer.tables import compile_tables, vector_key_arrays

_CHUNK = 16_384


class Built(NamedTuple):
    folder: Path
    embedded: int  # vectors
    reused: int


def build_from(
    inputs: Inputs,
    parent: Path,
    previous: Path | None,
    settings: Settings,
    progress: Progress,
    unless_like: Collection[Path] = (),
) -> Built | None:
    """A release inside `parent`, to follow `previous`."""
    encoder, ranker = inputs.encoder_and_ranker()
    tables = default_tables(inputs, progress)
    folder = build_release(parent, tables, encoder, {RANKER: ranker, **inputs.to_keep()}, progress)
    return Built(folder, int(tables["vector.starts"][-1]), 0)


def default_tables(inputs: Inputs, progress: Progress) -> Arrays:
    """The default gazetteer with its metros and verified aliases, and the user's own."""
    task = progress.add_task("Reading the gazetteer", total=4)
    gc.disable()  # millions of objects that all stay alive: collecting would double the time
    try:
        records = read_default_places()
        progress.advance(task)
        delineated = read_delineation(inputs.metros, records) if inputs.metros else []
        covered = {metro.region_code for metro in delineated}
        records += [*delineated, *derive_metros(record for record in records if record.region_code not in covered)]
        for path in (SHIPPED_ALIASES, *inputs.aliases):
            add_curated_aliases(records, path)
        progress.advance(task)
        tables = compile_tables(records, vocabulary.Vocabulary())
        progress.advance(task, 2)
        return tables
    finally:
        gc.enable()


def build_release(parent: Path, tables: Arrays, encoder: Path, files: Mapping[str, Path], progress: Progress) -> Path:
    """`files` are copied in by name. To be served, a release needs among them a ranker fitted to its encoder."""
    embedded = embed_tables(tables, open_encoder(encoder, PlaceTable(tables)), progress)
    return package_release(parent, embedded, encoder, files)


def package_release(parent: Path, embedded: Arrays, encoder: Path, files: Mapping[str, Path]) -> Path:
    files = {ENCODER: encoder, **{name: vocabulary.SHIPPED / name for name in vocabulary.FILES}, **files}
    return write_release(parent, embedded, files)


def embed_tables(tables: Arrays, encoder: Encoder, progress: Progress) -> Arrays:
    """The tables with their vectors."""
    aliases = AliasTable(tables).of_place
    if not encoder.every_name:
        own = [encoder.vector_keys(aliases(row)) for row in range(len(tables["place.type"]))]
        tables = {**tables, **vector_key_arrays(own)}
    keys, counts = Strings(tables, "vector.key"), np.diff(tables["vector.starts"])
    rows = np.repeat(np.arange(len(counts)), counts)
    vectors = np.empty((len(keys), DIMENSIONS), np.float16)
    task = progress.add_task("Embedding names", total=len(keys))

    def embed_chunk(start: int) -> None:
        chunk = slice(start, min(start + _CHUNK, len(keys)))
        names = [keys[at] for at in range(chunk.start, chunk.stop)]
        vectors[chunk] = encoder.embed_places(rows[chunk].tolist(), names, aliases)
        progress.advance(task, len(names))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(embed_chunk, range(0, len(keys), _CHUNK)))
    return {**tables, **pack_vectors(vectors, tables)}
