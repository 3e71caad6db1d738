"""Building a release: records to tables, names to vectors, and all of it to disk."""

import gc
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from rich.progress import Progress
from xxhash import xxh3_128_hexdigest

import placewise
from placewise.encoder import DIMENSIONS, Encoder
from placewise.encoder.stored import open_encoder
from placewise.inference.choice import choose_encoder
from placewise.release.alias_table import AliasTable
from placewise.release.columns import Arrays, Strings
from placewise.release.folder import ENCODER, RANKER, Files, checksum_of, write_release
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise.standardize import vocabulary
from placewise.vectors.faiss import pack_vectors
from placewise_indexer.curated import SHIPPED_ALIASES, add_curated_aliases
from placewise_indexer.gazetteer import read_gazetteer
from placewise_indexer.inputs import Inputs
from placewise_indexer.sources.default import PACKAGES, read_default_places
from placewise_indexer.sources.fetching import DEFAULT, SourceFile, fetch, unpack
from placewise_indexer.tables import compile_tables, vector_key_arrays

_CHUNK = 16_384
_FINGERPRINT = "fingerprint"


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
    """A release inside `parent`, to follow `previous`; none if it would equal a release in `unless_like`."""
    encoder, ranker = inputs.encoder_and_ranker()
    with _scratch(parent) as scratch:
        sources = dict.fromkeys(inputs.sources or [DEFAULT])
        fetched = [file for source in sources if source != DEFAULT for file in fetch(source, scratch)]
        fingerprint = _fingerprint(inputs, fetched)
        if any(path.read_bytes() == fingerprint for release in unless_like for path in release.glob(_FINGERPRINT)):
            return None
        files = [inner for file in fetched for inner in unpack(file, scratch)]
        tables = _tables(inputs, DEFAULT in sources, files, progress)
    embedded = embed_tables(tables, choose_encoder(encoder, PlaceTable(tables), settings), progress)
    folder = package_release(parent, embedded, encoder, {RANKER: ranker, _FINGERPRINT: fingerprint, **inputs.to_keep()})
    return Built(folder, len(embedded["vector.float"]), 0)


def default_tables(inputs: Inputs, progress: Progress) -> Arrays:
    return _tables(inputs, True, [], progress)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """Always the same folder, so that a killed build's downloads do not pile up."""
    folder = parent / ".fetched"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _fingerprint(inputs: Inputs, fetched: Sequence[SourceFile]) -> bytes:
    """Of all that decides a release. Placewise's code and data count by content, since a checkout has one version."""
    packages = Path(__file__).parent, Path(placewise.__file__).parent
    own = [path for package in packages for path in sorted(package.rglob("*")) if path.suffix in (".py", ".tsv")]
    paths = [*own, *inputs.encoder_and_ranker(), *(file.path for file in fetched)]
    kept = {
        name: each.hex() if isinstance(each, bytes) else checksum_of(each) for name, each in inputs.to_keep().items()
    }
    return xxh3_128_hexdigest(orjson.dumps([[*map(version, PACKAGES)], [*map(checksum_of, paths)], kept])).encode()


def _tables(inputs: Inputs, with_default: bool, files: Sequence[SourceFile], progress: Progress) -> Arrays:
    task = progress.add_task("Reading the gazetteer", total=4)
    gc.disable()  # millions of objects that all stay alive: collecting would double the time
    try:
        records, metros = read_gazetteer(read_default_places() if with_default else [], files, inputs.metros)
        progress.advance(task)
        records += metros
        for path in (SHIPPED_ALIASES, *inputs.aliases):
            add_curated_aliases(records, path)
        progress.advance(task)
        tables = compile_tables(records, vocabulary.Vocabulary())
        progress.advance(task, 2)
        return tables
    finally:
        gc.enable()


def build_release(parent: Path, tables: Arrays, encoder: Path, files: Files, progress: Progress) -> Path:
    """`files` are copied in by name. To be served, a release needs among them a ranker fitted to its encoder."""
    embedded = embed_tables(tables, open_encoder(encoder, PlaceTable(tables)), progress)
    return package_release(parent, embedded, encoder, files)


def package_release(parent: Path, embedded: Arrays, encoder: Path, files: Files) -> Path:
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
