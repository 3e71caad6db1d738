"""The overlay: what alias edits have made of a release's places, as the indexer publishes it beside the release.

It is a folder of segments, each named by the revision that it reaches. A segment holds the whole state of each place
that it touches, so a later one simply wins, and one that starts from revision 0 makes all the earlier ones needless.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import orjson

from placewise.encoder import DIMENSIONS
from placewise.errors import ReleaseError
from placewise.vectors import PlaceVectors

FORMAT_VERSION = 1
_REMEDY = "Restart the indexer or, if none runs, run `placewise index list`: either writes it again."


class EditedPlace(NamedTuple):
    kinds: Mapping[str, int | None]  # the keys of the alias table that differ from the release's; None is removed
    vectors: PlaceVectors | None  # None if no edit has asked for re-embedding
    added: Sequence[str] = ()  # the folded aliases that edits have given it, by either path


class Overlay(NamedTuple):
    base: int  # the revision that it follows
    revision: int
    places: Mapping[int, EditedPlace]  # by row

    def save(self, path: Path) -> None:
        listed = [(row, kinds, own and own.keys, added) for row, (kinds, own, added) in self.places.items()]
        fields = {"format_version": FORMAT_VERSION, "base": self.base, "revision": self.revision, "places": listed}
        vectors = [place.vectors.vectors for place in self.places.values() if place.vectors]
        joined = np.concatenate([np.empty((0, DIMENSIONS)), *vectors], dtype=np.float16)
        with path.open("wb") as file:
            np.savez(file, fields=np.frombuffer(orjson.dumps(fields), np.uint8), vectors=joined)

    @classmethod
    def load(cls, path: Path) -> "Overlay":
        try:
            with path.open("rb") as file, np.load(file) as stored:
                fields, joined = orjson.loads(stored["fields"].tobytes()), stored["vectors"].astype(np.float32)
        except (BadZipFile, EOFError, KeyError, ValueError) as error:
            raise ReleaseError(f"{path} is damaged. {_REMEDY}") from error
        if fields["format_version"] > FORMAT_VERSION:
            raise ReleaseError(f"{path} was written by a newer Placewise. Upgrade Placewise to open it.")
        bounds = pairwise(accumulate((len(keys or ()) for _, _, keys, _ in fields["places"]), initial=0))
        places = {
            row: EditedPlace(kinds, None if keys is None else PlaceVectors(keys, joined[start:end]), added)
            for (row, kinds, keys, added), (start, end) in zip(fields["places"], bounds, strict=True)
        }
        return cls(fields["base"], fields["revision"], places)


def segment_path(folder: Path, revision: int) -> Path:
    return folder / f"{revision:012}.npz"


def segments(folder: Path) -> Sequence[Path]:
    """Oldest first."""
    return sorted(folder.glob("*.npz"))


def last_revision(files: Iterable[str | Path]) -> int:
    return max((int(path.stem) for path in map(Path, files) if path.suffix == ".npz"), default=0)


def read_overlay(folder: Path, base: int = 0) -> Overlay:
    """All that has been published after a revision."""
    while True:
        try:
            return _merged(folder, base)
        except FileNotFoundError:  # the indexer merged the segments meanwhile
            continue


def _merged(folder: Path, base: int) -> Overlay:
    newest = [path for path in segments(folder)[-1:] if int(path.stem) > base]
    chain = [Overlay.load(path) for path in newest]
    while chain and chain[-1].base > base:
        earlier = segment_path(folder, chain[-1].base)
        if not earlier.exists() and segments(folder)[-1:] == newest:
            raise ReleaseError(f"{earlier} is missing. {_REMEDY}")
        chain.append(Overlay.load(earlier))
    places = {row: place for segment in reversed(chain) for row, place in segment.places.items()}
    return Overlay(base, chain[0].revision if chain else base, places)
