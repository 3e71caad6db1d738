"""Readings: one mention taken as the name, with the other mentions that qualify it.

A qualifier counts only for a place that it contains, so order and separators do not matter, and a code such as CA is
decided together with the name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import WELL_KNOWN, PlaceTable
from placewise.standardize.mentions import SIMILAR, Mention
from placewise.standardize.phrase import Phrase
from placewise.standardize.vocabulary import Role

CLOSE_QUALIFIER = 0.7  # the least edit similarity of a misspelt qualifier


class Qualifier(NamedTuple):
    mention: Mention
    place: int
    kind: int


@dataclass(slots=True, eq=False)
class Reading:
    name: Mention
    qualifiers: list[Qualifier]
    repeats: int  # the words that name the place itself again
    used: int  # all the words that it explains
    entries: list[int]  # the places that it fits


def find_readings(
    phrase: Phrase,
    mentions: Sequence[Mention],
    places: PlaceTable,
    admits: Callable[[int], bool] | None,
    favoured: Callable[[Sequence[int]], list[int]] | None,
    width: int,
) -> list[Reading]:
    """Each reading keeps its `width` most prominent places that pass `admits`, and those that `favoured` picks."""
    named = _by_place(mentions)
    readings: list[Reading] = []
    beaten: list[tuple[int, float]] = []  # the words that a sound reading explains, and its place's prominence
    seen: dict[int, set[int]] = {}
    counted = ~phrase.roles[Role.METRO]  # the county of Greater London must not hide the metro of London
    for mention in mentions:
        taken = seen.setdefault(mention.mask, set())
        for reading in _readings_of(mention, named, places, admits, taken):
            if favoured and len(reading.entries) > width:
                reading.entries[width:] = favoured(reading.entries[width:])
            else:
                del reading.entries[width:]
            readings.append(reading)
            if sure := _surely_explained(reading, places) & counted:
                beaten.append((sure, places.prominences[reading.entries[0] >> KIND_BITS]))
    return [reading for reading in readings if not _is_beaten(reading, counted, beaten, places)]


def _by_place(mentions: Sequence[Mention]) -> dict[int, list[tuple[Mention, int]]]:
    named: dict[int, list[tuple[Mention, int]]] = {}
    if len(mentions) > 1:
        for mention in mentions:
            nearest = mention.nearest
            for entry in () if mention.by_core else mention.entries:
                place = entry >> KIND_BITS
                if not nearest or nearest[place][1].edit_similarity >= CLOSE_QUALIFIER:
                    named.setdefault(place, []).append((mention, entry & KIND_MASK))
    return named


def _readings_of(
    name: Mention,
    named: dict[int, list[tuple[Mention, int]]],
    places: PlaceTable,
    admits: Callable[[int], bool] | None,
    taken: set[int],
) -> list[Reading]:
    """Places with the same qualifiers share a reading."""
    by_context: dict[tuple[int, ...], Reading] = {}
    by_use: dict[tuple[object, ...], Reading] = {}
    is_named, contexts = named.__contains__, places.contexts
    for entry in name.entries:
        place = entry >> KIND_BITS
        if place in taken or (admits and not admits(place)):
            continue
        taken.add(place)
        context = tuple(filter(is_named, contexts[place])) if named else ()
        if len(named.get(place, ())) > 1:
            context += (place,)
        if (reading := by_context.get(context)) is None:
            reading = _qualify(name, place, context, named)
            reading = by_context[context] = by_use.setdefault((reading.repeats, *reading.qualifiers), reading)
        reading.entries.append(entry)
    return list(by_use.values())


def _qualify(name: Mention, place: int, context: Sequence[int], named: dict[int, list[tuple[Mention, int]]]) -> Reading:
    used, repeats, qualifiers = name.mask, 0, []
    options = [Qualifier(mention, outer, kind) for outer in context for mention, kind in named[outer]]
    if len(options) > 1:
        options.sort(key=lambda option: (option.mention.start - option.mention.end, option.place == place, option.kind))
    for option in options:
        if not option.mention.mask & used:
            used |= option.mention.mask
            if option.place == place:
                repeats |= option.mention.mask
            else:
                qualifiers.append(option)
    return Reading(name, qualifiers, repeats, used, [])


def _surely_explained(reading: Reading, places: PlaceTable) -> int:
    """The words explained without a guess. A core city is a guess: "Oakland/San Francisco" may be two places."""
    name = reading.name
    if not name.plausible or not name.as_written or reading.entries[0] & KIND_MASK >= AliasKind.RARE_CODE:
        return 0
    sure = name.mask | reading.repeats
    for mention, outer, kind in reading.qualifiers:
        if kind not in (SIMILAR, AliasKind.RARE_CODE) and places.types[outer] < PlaceType.METRO:
            sure |= mention.mask
    return sure


def _is_beaten(reading: Reading, counted: int, beaten: list[tuple[int, float]], places: PlaceTable) -> bool:
    """Whether a sound reading explains all that this one does and more, with a place too well known to be chance."""
    used = reading.used & counted
    needed = min(WELL_KNOWN, places.prominences[reading.entries[0] >> KIND_BITS])
    return any(sure & used == used != sure and prominence >= needed for sure, prominence in beaten)
