"""A release on disk: one .npy file an array, the models and vocabulary, and a manifest with every file's checksum."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import orjson
from xxhash import xxh3_64

from placewise.errors import ReleaseError
from placewise.release.columns import Arrays
from placewise.text import FOLDING_VERSION

FORMAT_VERSION = 1
MANIFEST, ENCODER, RANKER = "manifest.json", "encoder.onnx", "ranker.json"
Files = Mapping[str, Path | bytes]  # by their paths inside a release


@dataclass(frozen=True)
class Manifest:
    format_version: int
    folding_version: int
    id: str  # the time of the build, then a hash of the contents
    create_time: str
    checksums: dict[str, str]


def write_release(parent: Path, arrays: Arrays, files: Files) -> Path:
    """The release appears under its own id only once it is whole and on disk. One writer at a time."""
    partial = parent / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        for name, array in arrays.items():
            np.save(partial / f"{name}.npy", array, allow_pickle=False)
        for name, source in files.items():
            (partial / name).parent.mkdir(exist_ok=True)
            if isinstance(source, bytes):
                (partial / name).write_bytes(source)
            else:
                shutil.copyfile(source, partial / name)
        checksums = {
            name: checksum_of(partial / name) for name in sorted([*(f"{name}.npy" for name in arrays), *files])
        }
        now = datetime.now(UTC)
        release_id = f"{now:%Y%m%d-%H%M%S}-{xxh3_64(orjson.dumps([checksums, now])).hexdigest()[:8]}"
        manifest = Manifest(FORMAT_VERSION, FOLDING_VERSION, release_id, now.isoformat(), checksums)
        (partial / MANIFEST).write_bytes(orjson.dumps(asdict(manifest), option=orjson.OPT_INDENT_2))
        for path in (*partial.rglob("*"), partial):
            sync(path)
        folder = partial.rename(parent / release_id)
        sync(parent)
        return folder
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def read_release(folder: Path) -> tuple[Manifest, Arrays]:
    """Verify every file, then map the arrays."""
    try:
        fields = orjson.loads((folder / MANIFEST).read_bytes())
        if fields["format_version"] > FORMAT_VERSION or fields["folding_version"] > FOLDING_VERSION:
            raise ReleaseError(
                f"The release at {folder} was written by a newer Placewise. Upgrade Placewise to open it."
            )
        manifest = Manifest(**fields)
        for name, checksum in manifest.checksums.items():
            if checksum_of(folder / name) != checksum:
                raise ValueError(f"{name} does not match its checksum")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ReleaseError(
            f"The release at {folder} is damaged ({error}). Run `placewise index refresh` to build a new one."
        ) from error
    paths = (folder / name for name in manifest.checksums if name.endswith(".npy"))
    return manifest, {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in paths}


def count_places(folder: Path) -> int:
    """Without verifying the release; 0 if it is too damaged to say."""
    try:
        return len(np.load(folder / "place.type.npy", mmap_mode="r"))
    except (OSError, ValueError, EOFError):
        return 0


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum_of(path: Path) -> str:
    digest = xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()
