"""Compiling records into a release's place and alias tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from placewise.places import Alias, AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, alias_keys
from placewise.release.columns import Arrays, Index, Lists, Strings, offsets_of
from placewise.release.place_table import NONE, Trait, translation_key
from placewise.standardize.vocabulary import Vocabulary
from placewise.text import fold
from placewise_indexer.containment import Containment, Rows
from placewise_indexer.derived_aliases import AliasDeriver
from placewise_indexer.records import PlaceRecord
from placewise_indexer.sizes import size_arrays

PRINCIPAL_SHARE = 0.45  # of the core's population: St. Paul also names the metro of Minneapolis
NAMESAKE_SHARE = 0.03  # of a division's population, for a city to be what the shared name usually means
MAIN_CITY_SHARE = 0.25  # from here shared aliases are enough: "New York" is the city, "Oklahoma" the state
_NOT_ITS_NAME = (AliasKind.CODE, AliasKind.PART)
_SHORT_AND_CURATED = (AliasKind.SHORT, AliasKind.CURATED)
_DIVISIONS = (PlaceType.ADMIN1, PlaceType.ADMIN2)


def compile_tables(records: Sequence[PlaceRecord], vocabulary: Vocabulary) -> Arrays:
    places = _depth_first(records)
    deriver = AliasDeriver(vocabulary)
    aliases = [_all_aliases(place, deriver) for place in places]
    place_arrays = _place_arrays(places, aliases)
    return {**place_arrays, **alias_arrays(aliases, place_arrays["place.prominence"])}


def _depth_first(records: Sequence[PlaceRecord]) -> list[PlaceRecord]:
    children = defaultdict(list)
    for record in sorted(records, key=lambda record: record.id, reverse=True):
        children[record.parent].append(record)
    ordered, stack = [], children[None]
    while stack:
        ordered.append(stack.pop())
        stack += children.get(ordered[-1], ())
    return ordered


def _all_aliases(place: PlaceRecord, deriver: AliasDeriver) -> list[Alias]:
    """Each text once, with its best kind."""
    translated = [Alias(text, AliasKind.TRANSLATION) for text in place.translations.values()]
    best = {place.name: Alias(place.name, AliasKind.NAME)}
    for alias in (*place.aliases, *deriver.derive(place), *translated):
        if (known := best.setdefault(alias.text, alias)) is not alias:
            # A short form stays one when it is curated too: people use it far more than the other nicknames.
            is_short = (alias.kind, known.kind) == _SHORT_AND_CURATED and place.name.startswith(alias.text)
            if is_short or alias.kind < known.kind:
                best[alias.text] = alias
    return list(best.values())


def _place_arrays(places: Sequence[PlaceRecord], aliases: Sequence[list[Alias]]) -> Arrays:
    rows = {place: row for row, place in enumerate(places)}
    parents = [rows[place.parent] if place.parent else NONE for place in places]
    ends = list(range(1, len(places) + 1))
    for row in reversed(range(len(places))):
        if parents[row] != NONE:
            ends[parents[row]] = max(ends[parents[row]], ends[row])
    tree: Arrays = {
        "place.type": np.array([place.type for place in places], np.uint8),
        "place.parent": np.array(parents, np.int32),
        "place.end": np.array(ends, np.int32),
    }
    listed = {
        row: np.array([rows[each] for each in place.members]) for row, place in enumerate(places) if place.members
    }
    containment = Containment(tree["place.type"], np.array(ends), listed, {row for row in listed if places[row].is_own})
    members = containment.cities_of_metros(np.array([place.popularity or place.population for place in places]))
    held = containment.arrays(members)
    sizes = size_arrays(places, tree, members)
    countries = [row for row, place in enumerate(places) if place.type is PlaceType.COUNTRY and place.region_code]
    translations = [(row, *item) for row, place in enumerate(places) for item in place.translations.items()]
    return {
        **tree,
        **held,
        **sizes,
        **Strings.pack("place.id", (place.id for place in places)),
        **Strings.pack("place.name", (place.name for place in places)),
        "place.own": np.array(own if any(own := [place.is_own for place in places]) else (), np.bool_),
        **Strings.pack("place.own_type", (place.own_type for place in places)),
        **Strings.pack("place.region_code", (place.region_code for place in places)),
        **Strings.pack("place.translation", (name for _, _, name in translations)),
        **Lists.pack("place.context", _contexts(parents, held, members)),
        **Index.pack("place.by_id", (place.id for place in places), range(len(places))),
        **Index.pack("place.by_region_code", (places[row].region_code for row in countries), countries),
        **Index.pack(
            "place.by_translation",
            (translation_key(row, tag) for row, tag, _ in translations),
            range(len(translations)),
        ),
        "place.traits": _traits(places, aliases, parents, held, sizes["place.population"].tolist()),
    }


def _contexts(parents: Sequence[int], held: Arrays, members: Mapping[int, Rows]) -> list[list[int]]:
    """The places that people add to a name to say which one they mean, nearest first.

    Beyond its ancestors, a member takes its metro and the core city ("Brooklyn, NYC"), and a metro takes its core's
    ancestors and every state it reaches into ("Kansas City area, KS").
    """
    below: dict[int, list[int]] = {NONE: []}  # one list for all of a place's children
    for parent in parents:
        if parent not in below:
            below[parent] = [parent, *below[parents[parent]]]
    contexts = [below[parent] for parent in parents]
    cores = {metro: int(inside[0]) for metro, inside in members.items() if len(inside)}
    for metro, core in cores.items():
        states = (outer for member in members[metro].tolist() for outer in below[parents[member]][1:])
        contexts[metro] = list(dict.fromkeys([*below[parents[core]], *states, core, *contexts[metro]]))
    for row, metro in enumerate(held["place.metro"].tolist()):
        if metro != NONE and row not in cores:
            core = cores[metro]
            contexts[row] = [*contexts[row], metro, *([core] if core != row and core not in contexts[row] else [])]
    holders = Lists(held, "place.holders")
    for row in np.flatnonzero(np.diff(held["place.holders.offsets"])).tolist():
        contexts[row] = list(dict.fromkeys([*contexts[row], *holders[row]]))
    return contexts


def _traits(
    places: Sequence[PlaceRecord],
    aliases: Sequence[list[Alias]],
    parents: Sequence[int],
    held: Arrays,
    populations: Sequence[int],
) -> NDArray[np.uint8]:
    traits = np.array([Trait.CAPITAL if place.capital else 0 for place in places], np.uint8)
    metros, members = held["place.metro"].data, Lists(held, "place.members")
    for metro in np.flatnonzero(np.diff(held["place.members.offsets"])).tolist():
        least = PRINCIPAL_SHARE * populations[members[metro][0]]
        principal = [row for row in members[metro] if populations[row] >= least and metros[row] == metro]
        traits[principal] |= np.uint8(Trait.PRINCIPAL)

    @cache
    def keys_of(row: int) -> set[str]:
        return {fold(text) for text, kind in aliases[row] if kind < AliasKind.RARE_CODE and kind not in _NOT_ITS_NAME}

    divisions = {row for row, place in enumerate(places) if place.type in _DIVISIONS}
    named_after = set()
    for row, place in enumerate(places):
        outer = parents[row] if place.type is PlaceType.CITY else NONE
        while outer in divisions:
            share = populations[row] / (populations[outer] or 1)
            if share >= NAMESAKE_SHARE and outer not in named_after:
                is_named = fold(place.name) in keys_of(outer)
                if is_named or (share >= MAIN_CITY_SHARE and len(keys_of(row) & keys_of(outer)) > 1):
                    named_after.add(outer)
            outer = parents[outer]
    traits[list(named_after)] |= np.uint8(Trait.NAMED_AFTER_CITY)
    return traits


def alias_arrays(aliases: Sequence[list[Alias]], prominences: NDArray[np.float32]) -> Arrays:
    keys: list[str] = []
    kinds: list[int] = []
    counts = []
    order = np.argsort(-prominences, kind="stable")
    embedded: list[list[str]] = [[]] * len(aliases)
    for row in order.tolist():
        own, embedded[row] = alias_keys(aliases[row])
        keys += own
        kinds += own.values()
        counts.append(len(own))
    entries = order.repeat(counts) << KIND_BITS | np.frombuffer(bytes(kinds), np.uint8)
    return {
        **Index.pack("alias.by_key", keys, entries.data),
        **Strings.pack("alias.text", (alias.text for own in aliases for alias in own)),
        "alias.kind": np.frombuffer(bytes(alias.kind for own in aliases for alias in own), np.uint8),
        "alias.starts": offsets_of(map(len, aliases)),
        **vector_key_arrays(embedded),
    }


def vector_key_arrays(embedded: Sequence[list[str]]) -> Arrays:
    return {
        **Strings.pack("vector.key", (key for own in embedded for key in own)),
        "vector.starts": offsets_of(map(len, embedded)),
    }
