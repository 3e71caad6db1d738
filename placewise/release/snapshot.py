"""What is served: one release plus an overlay of alias edits. A snapshot never changes, so a request sees one whole."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from placewise.encoder.stored import open_encoder
from placewise.inference.choice import choose_encoder
from placewise.release.alias_table import KIND_BITS, AliasTable
from placewise.release.folder import ENCODER, read_release
from placewise.release.overlay import EditedPlace, Overlay
from placewise.release.place_table import PlaceTable
from placewise.settings import Settings
from placewise.standardize.vocabulary import Vocabulary
from placewise.vectors.choice import choose_store
from placewise.vectors.faiss import FaissStore


class Snapshot:
    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        """Without `settings`, inference and search run in this process."""
        self.folder = folder
        self.manifest, arrays = read_release(folder)
        self.places = places = PlaceTable(arrays)
        self.table = AliasTable(arrays)  # the release's own, without the edits
        self.vocabulary = Vocabulary(folder)
        model = folder / ENCODER
        self.encoder = choose_encoder(model, places, settings) if settings else open_encoder(model, places)
        self.vectors = choose_store(self.manifest.id, places, settings) if settings else FaissStore(arrays, places)
        self.is_remote = bool(settings and settings.has_backends)
        self.revision = 0  # of the last edit applied
        self.edited: Mapping[int, EditedPlace] = {}
        self._edited_entries: Mapping[str, list[int]] = {}

    def entries(self, key: str) -> Sequence[int]:
        """The alias table's entries for a key, most prominent place first."""
        edited = self._edited_entries.get(key)
        return self.table.entries(key) if edited is None else edited

    def has_own_names(self, row: int) -> bool:
        """Whether a team has named the place, by an edit or in its ontology."""
        return row in self.edited or bool(self.places.own and self.places.own[row])

    def with_overlay(self, overlay: Overlay) -> "Snapshot":
        later = copy.copy(self)
        later.revision, later.edited = overlay.revision, {**self.edited, **overlay.places}
        touched = defaultdict(set)
        for row, place in overlay.places.items():
            for key in (*place.kinds, *(self.edited[row].kinds if row in self.edited else ())):
                touched[key].add(row)
        later._edited_entries = {**self._edited_entries, **{key: later._redone(key, touched[key]) for key in touched}}
        if vectors := {row: place.vectors for row, place in overlay.places.items() if place.vectors}:
            later.vectors = self.vectors.replacing(vectors)
        return later

    def _redone(self, key: str, rows: set[int]) -> list[int]:
        """A key's entries, with those of some places taken anew from the release and their edits."""
        entries = [entry for entry in self.entries(key) if entry >> KIND_BITS not in rows]
        unedited = {row for row in rows if key not in self.edited[row].kinds}
        entries += [entry for entry in self.table.entries(key) if entry >> KIND_BITS in unedited]
        kinds = ((row, self.edited[row].kinds.get(key)) for row in rows)
        entries += [row << KIND_BITS | kind for row, kind in kinds if kind is not None]
        return sorted(entries, key=lambda entry: (-self.places.prominences[entry >> KIND_BITS], entry))
