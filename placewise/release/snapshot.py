"""What is served: one release plus an overlay of alias edits. A snapshot never changes, so a request sees one whole."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from placewise.encoder.stored import open_encoder
from placewise.places import Alias, AliasKind
from placewise.release.alias_table import KIND_BITS, AliasTable, alias_keys
from placewise.release.folder import ENCODER, read_release
from placewise.release.place_table import PlaceTable
from placewise.standardize.vocabulary import Vocabulary
from placewise.text import fold
from placewise.vectors import VectorStore
from placewise.vectors.faiss import FaissStore


class AliasEdit(NamedTuple):
    place_id: str
    alias: str
    remove: bool = False


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest, arrays = read_release(folder)
        self.places = PlaceTable(arrays)
        self.vocabulary = Vocabulary(folder)
        self.encoder = open_encoder(folder / ENCODER, self.places)
        self.vectors: VectorStore = FaissStore(arrays, self.places)
        self.revision = 0  # the number of edits applied
        self._table = AliasTable(arrays)
        self._edited_entries: dict[str, list[int]] = {}
        self._edited_aliases: dict[int, list[Alias]] = {}

    def entries(self, key: str) -> Sequence[int]:
        """The alias table's entries for a key, most prominent place first."""
        edited = self._edited_entries.get(key)
        return self._table.entries(key) if edited is None else edited

    def aliases(self, row: int) -> list[Alias]:
        return self._edited_aliases.get(row) or self._table.of_place(row)

    def with_edits(self, edits: Sequence[AliasEdit]) -> "Snapshot":
        """Each edited place is embedded again with the model fixed (equation 8). A canonical name cannot be removed."""
        by_row = defaultdict(list)
        for edit in edits:
            by_row[self.places.row_of(edit.place_id)].append(edit)
        edited = copy.copy(self)
        edited.revision += len(edits)
        edited._edited_entries, edited._edited_aliases = dict(self._edited_entries), dict(self._edited_aliases)
        for row, own in by_row.items():
            aliases = edited._edited_aliases[row] = _apply(self.aliases(row), own)
            kinds, embedded = alias_keys(aliases)[0], self.encoder.vector_keys(aliases)
            for key in {*kinds, *alias_keys(self.aliases(row))[0]}:
                entries = [entry for entry in edited.entries(key) if entry >> KIND_BITS != row]
                entries += [row << KIND_BITS | kinds[key]] if key in kinds else []
                edited._edited_entries[key] = sorted(entries, key=lambda at: -self.places.prominences[at >> KIND_BITS])
            vectors = self.encoder.embed_places([row] * len(embedded), embedded, edited.aliases)
            edited.vectors = edited.vectors.replacing(row, embedded, vectors)
        return edited


def _apply(aliases: list[Alias], edits: Iterable[AliasEdit]) -> list[Alias]:
    for edit in edits:
        if edit.remove:
            aliases = [
                alias for alias in aliases if alias.kind is AliasKind.NAME or fold(alias.text) != fold(edit.alias)
            ]
        else:
            aliases = [*aliases, Alias(edit.alias, AliasKind.CURATED)]
    return aliases
