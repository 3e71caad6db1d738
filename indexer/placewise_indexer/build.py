"""Building a release: records to tables, names to vectors, and all of it to disk."""

import gc
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import orjson
from rich.progress import Progress
from xxhash import xxh3_128_hexdigest

import placewise
from placewise.encoder.stored import open_encoder, read_card
from placewise.errors import ReleaseError
from placewise.inference.choice import choose_encoder
from placewise.release.columns import Arrays
from placewise.release.folder import ENCODER, RANKER, Files, Manifest, checksum_of, read_release, write_release
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise.standardize import vocabulary
from placewise.text import FOLDING_VERSION
from placewise_indexer.curated import SHIPPED_ALIASES, add_curated_aliases
from placewise_indexer.embedding import Earlier, embed_tables
from placewise_indexer.gazetteer import read_gazetteer
from placewise_indexer.inputs import Inputs
from placewise_indexer.lasting_ids import tombstone_arrays, was_in
from placewise_indexer.sources.default import PACKAGES, read_default_places
from placewise_indexer.sources.fetching import DEFAULT, SourceFile, fetch, unpack
from placewise_indexer.tables import compile_tables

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
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=parent, prefix=".") as fetching:
        scratch = Path(fetching)
        sources = dict.fromkeys(inputs.sources or [DEFAULT])
        fetched = [fetch(source, scratch) for source in sources if source != DEFAULT]
        fingerprint = _fingerprint(inputs, [file.path for files in fetched for file in files])
        if any(_is_like(release, fingerprint) for release in unless_like):
            return None
        old = _whole(previous) if previous else None
        old_places = PlaceTable(old[1]) if old else None
        unpacked = [[inner for file in files for inner in unpack(file, scratch)] for files in fetched]
        tables = _tables(inputs, DEFAULT in sources, unpacked, old_places, progress)
    places, earlier = PlaceTable(tables), None
    if old and (old[0].checksums[ENCODER], old[0].folding_version) == (checksum_of(encoder), FOLDING_VERSION):
        earlier = Earlier(old[1], read_card(encoder))
    arrays, reused = embed_tables(tables, choose_encoder(encoder, places, settings, bulk=True), progress, earlier)
    arrays = {**arrays, **(tombstone_arrays(old_places, places) if old_places else {})}
    folder = package_release(parent, arrays, encoder, {RANKER: ranker, _FINGERPRINT: fingerprint, **inputs.to_keep()})
    return Built(folder, len(arrays["vector.float"]) - reused, reused)


def _whole(release: Path) -> tuple[Manifest, Arrays] | None:
    with suppress(ReleaseError):
        return read_release(release)
    return None


def _is_like(release: Path, fingerprint: bytes) -> bool:
    """A damaged release is like no other, so that a refresh replaces it."""
    return any(path.read_bytes() == fingerprint for path in release.glob(_FINGERPRINT)) and bool(_whole(release))


def _fingerprint(inputs: Inputs, fetched: Sequence[Path]) -> bytes:
    """Of all that decides a release. Placewise's code and data count by content, since a checkout has one version."""
    packages = Path(__file__).parent, Path(placewise.__file__).parent
    own = [path for package in packages for path in sorted(package.rglob("*")) if path.suffix in (".py", ".tsv")]
    parts = [*own, *inputs.encoder_and_ranker(), *fetched, *inputs.to_keep().values()]
    checksums = [part.hex() if isinstance(part, bytes) else checksum_of(part) for part in parts]
    return xxh3_128_hexdigest(orjson.dumps([*map(version, PACKAGES), *checksums])).encode()


def _tables(
    inputs: Inputs,
    with_default: bool,
    sources: Sequence[Sequence[SourceFile]],
    previous: PlaceTable | None,
    progress: Progress,
) -> Arrays:
    task = progress.add_task("Reading the gazetteer", total=4)
    gc.disable()  # millions of objects that all stay alive: collecting would double the time
    try:
        records = read_gazetteer(read_default_places() if with_default else [], sources, inputs.metros, previous)
        progress.advance(task)
        add_curated_aliases(records, SHIPPED_ALIASES, may_lack=lambda _: True)
        for path in inputs.aliases:
            add_curated_aliases(records, path, may_lack=was_in(previous))
        progress.advance(task)
        tables = compile_tables(records, vocabulary.Vocabulary())
        progress.advance(task, 2)
        return tables
    finally:
        gc.enable()


def build_release(parent: Path, tables: Arrays, encoder: Path, files: Files, progress: Progress) -> Path:
    """`files` are copied in by name. To be served, a release needs among them a ranker fitted to its encoder."""
    embedded = embed_tables(tables, open_encoder(encoder, PlaceTable(tables)), progress)
    return package_release(parent, embedded.arrays, encoder, files)


def package_release(parent: Path, embedded: Arrays, encoder: Path, files: Files) -> Path:
    files = {ENCODER: encoder, **{name: vocabulary.SHIPPED / name for name in vocabulary.FILES}, **files}
    return write_release(parent, embedded, files)
