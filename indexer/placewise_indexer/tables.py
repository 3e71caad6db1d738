"""Compiling records into a release's place and alias tables."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from placewise.places import Alias, AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, alias_keys
from placewise.release.columns import Arrays, Index, Lists, Strings, offsets_of
from placewise.release.place_table import NONE, Trait, translation_key
from placewise.standardize.vocabulary import Vocabulary
from placewise.text import fold
from placewise_indexer.derived_aliases import AliasDeriver
from placewise_indexer.records import PlaceRecord

PRINCIPAL_SHARE = 0.45  # of the core's population: St. Paul also names the metro of Minneapolis
NAMESAKE_SHARE = 0.03  # of a division's population, for a city to be what the shared name usually means
MAIN_CITY_SHARE = 0.25  # from here shared aliases are enough: "New York" is the city, "Oklahoma" the state
UNKNOWN_POPULATION = 200
_NOT_ITS_NAME = (AliasKind.CODE, AliasKind.PART)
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
    translated = [Alias(text, AliasKind.TRANSLATION) for text in place.translations.values()]
    kinds: dict[str, AliasKind] = {}
    for text, kind in (Alias(place.name, AliasKind.NAME), *place.aliases, *deriver.derive(place), *translated):
        # A short form stays one when it is curated too: people use it far more than the other nicknames.
        is_short = kind is AliasKind.SHORT and kinds.get(text) is AliasKind.CURATED and place.name.startswith(text)
        kinds[text] = kind if is_short else min(kinds.get(text, kind), kind)
    return list(map(Alias._make, kinds.items()))


def _place_arrays(places: Sequence[PlaceRecord], aliases: Sequence[list[Alias]]) -> Arrays:
    rows = {place: row for row, place in enumerate(places)}
    parents = [rows[place.parent] if place.parent else NONE for place in places]
    ends = list(range(1, len(places) + 1))
    for row in reversed(range(len(places))):
        if parents[row] != NONE:
            ends[parents[row]] = max(ends[parents[row]], ends[row])
    members = [[rows[member] for member in place.members] for place in places]
    metros = np.full(len(places), NONE, np.int32)
    for row, inside in enumerate(members):
        if inside:
            metros[inside] = row
    populations, locations = _populations_and_locations(places, np.array(ends))
    weights = np.array([place.weight for place in places])
    countries = [row for row, place in enumerate(places) if place.type is PlaceType.COUNTRY]
    translations = [(row, *item) for row, place in enumerate(places) for item in place.translations.items()]
    return {
        **Strings.pack("place.id", (place.id for place in places)),
        **Strings.pack("place.name", (place.name for place in places)),
        **Strings.pack("place.region_code", (place.region_code for place in places)),
        **Strings.pack("place.translation", (name for _, _, name in translations)),
        **Lists.pack("place.members", members),
        **Lists.pack("place.context", _contexts(parents, members)),
        **Index.pack("place.by_id", (place.id for place in places), range(len(places))),
        **Index.pack("place.by_region_code", (places[row].region_code for row in countries), countries),
        **Index.pack(
            "place.by_translation",
            (translation_key(row, tag) for row, tag, _ in translations),
            range(len(translations)),
        ),
        "place.type": np.array([place.type for place in places], np.uint8),
        "place.parent": np.array(parents, np.int32),
        "place.end": np.array(ends, np.int32),
        "place.metro": metros,
        "place.location": locations,
        "place.population": populations,
        "place.prominence": np.log10((populations + UNKNOWN_POPULATION) * weights).astype(np.float32),
        "place.traits": _traits(places, aliases, parents, members, populations.tolist()),
    }


def _populations_and_locations(
    places: Sequence[PlaceRecord], ends: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """What a source leaves out for a division is summed or averaged over the cities in it."""
    populations = np.array([place.population for place in places], np.int64)
    locations = np.array([place.location or (math.nan, math.nan) for place in places])
    is_city = np.array([place.type is PlaceType.CITY for place in places])
    latitudes, longitudes = np.radians(locations).T
    # Directions from the Earth's centre average correctly across the 180th meridian.
    directions = np.cos(latitudes) * np.cos(longitudes), np.cos(latitudes) * np.sin(longitudes), np.sin(latitudes)
    each = np.column_stack([populations, *(np.nan_to_num(axis) * (populations + 1) for axis in directions)])
    running = np.vstack([np.zeros(4), np.cumsum(each * is_city[:, None], axis=0)])
    people, x, y, z = (running[ends] - running[:-1]).T
    centres = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T.round(4)
    unplaced = np.isnan(latitudes) & (np.abs([x, y, z]).sum(axis=0) > 0)
    locations[unplaced] = centres[unplaced]
    return np.where(populations > 0, populations, people.astype(np.int64)), locations


def _contexts(parents: Sequence[int], members: Sequence[list[int]]) -> list[list[int]]:
    """The places that people add to a name to say which one they mean, nearest first.

    Beyond its ancestors, a member takes its metro and the core city ("Brooklyn, NYC"), and a metro takes its core's
    ancestors and every state it reaches into ("Kansas City area, KS").
    """
    lineages: list[list[int]] = []
    for parent in parents:
        lineages.append([] if parent == NONE else [parent, *lineages[parent]])
    contexts = list(lineages)
    for metro, inside in enumerate(members):
        if inside:
            states = (outer for member in inside for outer in lineages[member][1:])
            contexts[metro] = list(dict.fromkeys([*lineages[inside[0]], *states, inside[0]]))
            for member in inside:
                contexts[member] = [*lineages[member], metro, *([inside[0]] if member != inside[0] else [])]
    return contexts


def _traits(
    places: Sequence[PlaceRecord],
    aliases: Sequence[list[Alias]],
    parents: Sequence[int],
    members: Sequence[list[int]],
    populations: Sequence[int],
) -> NDArray[np.uint8]:
    traits = np.array([Trait.CAPITAL if place.capital else 0 for place in places], np.uint8)
    for inside in filter(None, members):
        principal = [row for row in inside if populations[row] >= PRINCIPAL_SHARE * populations[inside[0]]]
        traits[principal] |= np.uint8(Trait.PRINCIPAL)

    @cache
    def keys_of(row: int) -> set[str]:
        return {fold(text) for text, kind in aliases[row] if kind < AliasKind.RARE_CODE and kind not in _NOT_ITS_NAME}

    for row, place in enumerate(places):
        outer = parents[row]
        while place.type is PlaceType.CITY and outer != NONE and places[outer].type in _DIVISIONS:
            share = populations[row] / max(populations[outer], 1)
            if share >= NAMESAKE_SHARE:
                shares_aliases = share >= MAIN_CITY_SHARE and len(keys_of(row) & keys_of(outer)) > 1
                if shares_aliases or fold(place.name) in keys_of(outer):
                    traits[outer] |= np.uint8(Trait.NAMED_AFTER_CITY)
            outer = parents[outer]
    return traits


def alias_arrays(aliases: Sequence[list[Alias]], prominences: NDArray[np.float32]) -> Arrays:
    keys: list[str] = []
    entries: list[int] = []
    embedded: list[list[str]] = [[]] * len(aliases)
    for row in np.argsort(-prominences, kind="stable").tolist():
        kinds, embedded[row] = alias_keys(aliases[row])
        keys += kinds
        entries += [row << KIND_BITS | kind for kind in kinds.values()]
    return {
        **Index.pack("alias.by_key", keys, entries),
        **Strings.pack("alias.text", (alias.text for own in aliases for alias in own)),
        "alias.kind": np.fromiter((alias.kind for own in aliases for alias in own), np.uint8),
        "alias.starts": offsets_of(map(len, aliases)),
        **vector_key_arrays(embedded),
    }


def vector_key_arrays(embedded: Sequence[list[str]]) -> Arrays:
    return {
        **Strings.pack("vector.key", (key for own in embedded for key in own)),
        "vector.starts": offsets_of(map(len, embedded)),
    }
