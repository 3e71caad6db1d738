"""Leakage control (the paper's section 6.1): surface forms, not places, are held out of training and of the index.

A form is a folded alias, so every spelling and every place that shares it falls on the same side. Near duplicates
form a group, which stays in one split. A group with a name that the gazetteer vouches for is never held out.
"""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from placewise.encoder.documents import VALIDATED
from placewise.errors import PlacewiseError
from placewise.places import Alias, AliasKind
from placewise.release.alias_table import AliasTable
from placewise.release.columns import Arrays, hash_key
from placewise.release.place_table import PlaceTable
from placewise.text import fold, spelling
from placewise_indexer.tables import alias_arrays
from placewise_trainer.grams import NearDuplicates

NEAR_DUPLICATE = 0.8  # Jaccard similarity
ONE_IN = 40  # forms is drawn, for development or for testing alike
_ASKED = (AliasKind.ALTERNATE, AliasKind.TRANSLATION)  # the kinds that become queries


class Split(IntEnum):
    TRAINING = 0
    DEVELOPMENT = 1  # chooses between recipes, and shows the ranker what an unknown spelling is like
    TEST = 2  # no model learns from it


class HeldOut(NamedTuple):
    text: str
    place: int


def drawn_split(form: str) -> Split:
    """The form's own lot, which its group can overrule. It does not change when the gazetteer does."""
    lot, remainder = divmod(hash_key(form), ONE_IN)
    return Split.TRAINING if remainder else Split.DEVELOPMENT if lot % 2 else Split.TEST


def is_held_out(alias: Alias) -> bool:
    """Whether it was drawn for development."""
    return alias.kind in _ASKED and drawn_split(fold(alias.text)) is Split.DEVELOPMENT


def split_forms(forms: Sequence[str], vouched_for: Collection[str]) -> dict[str, Split]:
    """The forms that are held out. `forms` are distinct."""
    drawn = np.array([Split.TRAINING if form.isdigit() else drawn_split(form) for form in forms], np.int8)
    search, reached = NearDuplicates(forms, NEAR_DUPLICATE), drawn > 0
    edges, frontier = [np.empty((2, 0), np.intp)], np.flatnonzero(reached)
    while len(frontier):
        edges.append(np.array(search.pairs(frontier)))
        frontier = np.unique(edges[-1][1][~reached[edges[-1][1]]])
        reached[frontier] = True
    first, second = np.hstack(edges)
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(forms), len(forms)))
    groups, rows = connected_components(graph, directed=False)[1], np.flatnonzero(reached).tolist()
    splits = np.zeros(len(forms), np.int8)  # by group
    np.maximum.at(splits, groups[rows], drawn[rows])
    splits[[groups[row] for row in rows if forms[row] in vouched_for]] = Split.TRAINING
    return {forms[row]: Split(splits[groups[row]]) for row in rows if splits[groups[row]]}


class Holdout:
    def __init__(self, tables: Arrays, regions: Sequence[str] = ()) -> None:
        """With `regions`, places elsewhere lose all their names. The splits are those of the whole gazetteer."""
        self._tables, table, places = tables, AliasTable(tables), PlaceTable(tables)
        self._aliases = [[(alias, fold(alias.text)) for alias in table.of_place(row)] for row in range(len(places))]
        vouched_for = {form for own in self._aliases for alias, form in own if alias.kind <= VALIDATED}
        forms = dict.fromkeys(form for own in self._aliases for _, form in own if form)
        self.splits = split_forms(list(forms), vouched_for)
        if codes := {code.upper() for code in regions}:
            if unknown := sorted(code for code in codes if places.find_country(code) is None):
                raise PlacewiseError(f"the gazetteer has no country with the code {', '.join(unknown)}")
            self._aliases = [own if places.region_codes[row] in codes else [] for row, own in enumerate(self._aliases)]

    def aliases(self, up_to: Split = Split.TRAINING) -> list[list[Alias]]:
        """Each place's aliases, without those of the later splits."""
        splits = self.splits
        return [[alias for alias, form in own if splits.get(form, 0) <= up_to] for own in self._aliases]

    def tables(self, aliases: Sequence[list[Alias]]) -> Arrays:
        """The gazetteer with only these aliases, in its alias table, its documents and its vectors' keys."""
        return {**self._tables, **alias_arrays(aliases, self._tables["place.prominence"])}

    def cases(self, split: Split) -> list[HeldOut]:
        """Each distinct spelling with each place that lists it."""
        cases = {
            (spelling(alias.text), row): HeldOut(alias.text, row)
            for row, own in enumerate(self._aliases)
            for alias, form in own
            if alias.kind in _ASKED and self.splits.get(form) is split
        }
        return list(cases.values())
