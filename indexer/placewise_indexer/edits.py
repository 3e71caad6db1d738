"""Alias edits, and what they make of a release's places."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntFlag
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from placewise.places import Alias, AliasKind
from placewise.release.alias_table import alias_keys
from placewise.release.overlay import EditedPlace
from placewise.release.snapshot import Snapshot
from placewise.text import fold, spelling, unaccented
from placewise.vectors import PlaceVectors


class Paths(IntFlag):
    """The paper's two ways for an edit to take effect. The numbers are the contract's, and the log stores them."""

    TABLE = 1
    EMBEDDING = 2
    BOTH = 3


PATHS = (Paths.TABLE, Paths.EMBEDDING)


class Edit(NamedTuple):
    place_id: str
    alias: str
    remove: bool = False
    paths: Paths = Paths.BOTH
    author: str = ""
    reason: str = ""


def alias_identity(text: str) -> str:
    """Two texts are one alias if they differ only in case, accents, spaces or punctuation."""
    return unaccented(spelling(text))


def last_words(edits: Iterable[Edit], path: Paths) -> dict[str, Edit]:
    """Of one place's edits, the latest on a path for each alias."""
    return {alias_identity(edit.alias): edit for edit in edits if edit.paths & path}


def edited_places(snapshot: Snapshot, edits: Mapping[int, Sequence[Edit]]) -> dict[int, EditedPlace]:
    """From all the edits of each place, oldest first. It is embedded again with the model fixed (equation 8)."""
    encoder, documents, keys = snapshot.encoder, {}, {}
    for row, own in edits.items():
        if standing := last_words(own, Paths.EMBEDDING):
            documents[row] = _edited(snapshot.table.of_place(row), standing)
            # A build leaves the shortest aliases to the table, but an edit has asked for this one's vector.
            added = _added(own, Paths.EMBEDDING) if encoder.every_name else []
            gone = _withdrawn(standing, snapshot.places.names[row])
            keys[row] = [
                key for key in dict.fromkeys([*encoder.vector_keys(documents[row]), *added]) if key not in gone
            ]
    rows = [row for row, own in keys.items() for _ in own]
    vectors = encoder.embed_places(rows, [key for own in keys.values() for key in own], documents.__getitem__)
    vectors = vectors.astype(np.float16).astype(np.float32)  # as they are stored
    bounds = pairwise(accumulate(map(len, keys.values()), initial=0))
    embedded = {row: PlaceVectors(keys[row], vectors[slice(*span)]) for row, span in zip(keys, bounds, strict=True)}
    return {
        row: EditedPlace(_changed_keys(snapshot, row, own), embedded.get(row), _added(own, *PATHS))
        for row, own in edits.items()
    }


def _added(edits: Sequence[Edit], *paths: Paths) -> list[str]:
    return sorted({fold(edit.alias) for path in paths for edit in last_words(edits, path).values() if not edit.remove})


def _changed_keys(snapshot: Snapshot, row: int, edits: Sequence[Edit]) -> dict[str, int | None]:
    aliases, standing = snapshot.table.of_place(row), last_words(edits, Paths.TABLE)
    before, after = alias_keys(aliases)[0], alias_keys(_edited(aliases, standing))[0]
    for key in _withdrawn(standing, snapshot.places.names[row]):
        after.pop(key, None)
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def _edited(aliases: Sequence[Alias], standing: Mapping[str, Edit]) -> list[Alias]:
    """A canonical name stays, even one that a later release gives the place."""
    if removed := {identity for identity, edit in standing.items() if edit.remove}:
        aliases = [each for each in aliases if each.kind is AliasKind.NAME or alias_identity(each.text) not in removed]
    return [*aliases, *(Alias(edit.alias, AliasKind.CURATED) for edit in standing.values() if not edit.remove)]


def _withdrawn(standing: Mapping[str, Edit], name: str) -> set[str]:
    """The keys of removed aliases, which must not come back as the transliterations of others."""
    return {identity for identity, edit in standing.items() if edit.remove} - {spelling(name), fold(name)}
