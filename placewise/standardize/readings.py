"""Readings: one mention taken as the name, with the other mentions that qualify it.

A qualifier counts only for a place that it contains, so order and separators do not matter, and a code such as CA is
decided together with the name.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import WELL_KNOWN, PlaceTable
from placewise.standardize.mentions import SIMILAR, TRANSLITERATION, Mention
from placewise.standardize.phrase import Phrase

NEGLIGIBLE = 2.0  # a hundredth as prominent as a place that explains every word: the search stops there
CLOSE_QUALIFIER = 0.7  # the least edit similarity of a misspelt qualifier

_ADMIN1, _METRO, _CITY = int(PlaceType.ADMIN1), int(PlaceType.METRO), int(PlaceType.CITY)
_CURATED, _RARE_CODE = int(AliasKind.CURATED), int(AliasKind.RARE_CODE)

Qualifier = tuple[Mention, int, int]  # with the place that it stands for, and the kind of alias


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
    readings, sound = _read(phrase, mentions, places, admits, favoured is not None, width)
    kept = _unbeaten(readings, sound, phrase, places) if len(readings) > 1 else readings
    if admits:
        # A filter must not make a qualifier ignorable: within the US, "Paris, France" is not Paris, Texas.
        _, excluded = _read(phrase, mentions, places, None, False, 1)

        def is_contradicted(reading: Reading) -> bool:
            outside = [each for each in excluded if not places.contains(reading.entries[0] >> KIND_BITS, each[1])]
            return not _unbeaten([reading], outside, phrase, places)

        kept = [reading for reading in kept if not is_contradicted(reading)]
    for reading in kept:
        if len(reading.entries) > width:
            reading.entries[width:] = favoured(reading.entries[width:]) if favoured else ()
    return kept


def _read(
    phrase: Phrase,
    mentions: Sequence[Mention],
    places: PlaceTable,
    admits: Callable[[int], bool] | None,
    every_namesake: bool,
    width: int,
) -> tuple[list[Reading], list[tuple[int, int]]]:
    """The readings; and for those that need no guess, the words explained and the most prominent place."""
    named = _by_place(mentions, places) if len(mentions) > 1 else {}
    is_named, contexts, prominences = named.__contains__, places.contexts, places.prominences
    readings: list[Reading] = []
    sound: list[tuple[int, int]] = []
    seen: dict[int, set[int]] = {}
    floor = 0.0
    for name in mentions:
        taken = seen.setdefault(name.mask, set())
        whole = name.mask == phrase.all
        has_floor, can_be_qualified = not (whole or name.nearest), named and not whole
        by_context: dict[tuple[int, ...], Reading] = {}  # places with the same qualifiers share a reading
        context: tuple[int, ...] = ()
        for entry in name.entries:
            place = entry >> KIND_BITS
            if floor and has_floor and prominences[place] < floor:
                break
            if place in taken or (admits and not admits(place)):
                continue
            if entry & KIND_MASK != TRANSLITERATION:  # a typo can equal one by chance: let the encoder speak too
                taken.add(place)
            if can_be_qualified:
                context = tuple(filter(is_named, contexts[place]))
                if place in named and len(named[place]) > 1:
                    context += (place,)
            if (reading := by_context.get(context)) is None:
                reading = _qualify(name, place, context, named, phrase, places)
                reading = by_context[context] = _shared(reading, by_context.values())
            if not reading.entries:
                readings.append(reading)
                if sure := _surely_explained(reading, entry, places):
                    sound.append((sure, place))
                    if sure == phrase.all and entry & KIND_MASK <= _CURATED and not every_namesake:
                        floor = max(floor, prominences[place] - NEGLIGIBLE)
            reading.entries.append(entry)
            if whole and len(reading.entries) == width and not every_namesake:
                break
    return readings, sound


def _by_place(mentions: Sequence[Mention], places: PlaceTable) -> dict[int, list[Qualifier]]:
    """The places that could qualify another or be repeated, with the mentions of each. Small towns do neither."""
    named: dict[int, list[Qualifier]] = {}
    types, prominences = places.types, places.prominences
    for mention in mentions:
        nearest = mention.nearest
        for entry in () if mention.by_core else mention.entries:
            place = entry >> KIND_BITS
            if types[place] == _CITY and prominences[place] < WELL_KNOWN:
                continue
            if not nearest or nearest[place][1].edit_similarity >= CLOSE_QUALIFIER:
                named.setdefault(place, []).append((mention, place, entry & KIND_MASK))
    return named


def _shared(reading: Reading, earlier: Iterable[Reading]) -> Reading:
    for other in earlier:
        if other.repeats == reading.repeats and other.qualifiers == reading.qualifiers:
            return other
    return reading


def _qualify(
    name: Mention,
    place: int,
    context: Sequence[int],
    named: dict[int, list[Qualifier]],
    phrase: Phrase,
    places: PlaceTable,
) -> Reading:
    if not context:
        return Reading(name, [], 0, name.mask, [])
    used, repeats, qualifiers = name.mask, 0, []
    options = [option for outer in context for option in named[outer]]
    if len(options) > 1:
        options.sort(key=lambda option: (option[0].start - option[0].end, option[1] == place, option[2]))
    clause = phrase.clause_around(name.start, name.end)
    if clause != phrase.all:
        # Beyond an "and", only a state or country can be shared ("Dallas & Houston, TX"), and only when none is nearer.
        near = [option for option in options if option[0].mask & clause]
        qualified = {place, *(outer for mention, outer, _ in near if mention is not name)}
        options = near + [each for each in options if each[1] not in qualified and places.types[each[1]] <= _ADMIN1]
    for option in options:
        mention, outer, _ = option
        if not mention.mask & used:
            used |= mention.mask
            if outer == place:
                repeats |= mention.mask
            else:
                qualifiers.append(option)
    return Reading(name, qualifiers, repeats, used, [])


def _surely_explained(reading: Reading, entry: int, places: PlaceTable) -> int:
    """The words explained without a guess. A core city is a guess: "Oakland/San Francisco" may be two places."""
    name = reading.name
    if not name.plausible or not name.as_written or entry & KIND_MASK >= _RARE_CODE:
        return 0
    sure = name.mask | reading.repeats
    for mention, outer, kind in reading.qualifiers:
        if kind not in (SIMILAR, _RARE_CODE) and places.types[outer] < _METRO:
            sure |= mention.mask
    return sure


def _unbeaten(
    readings: list[Reading], sound: list[tuple[int, int]], phrase: Phrase, places: PlaceTable
) -> list[Reading]:
    """A sound reading beats another if it explains all its words and more, with a place too well known to be chance."""
    counted = ~phrase.metro_words  # the county of Greater London must not hide the metro of London
    prominences = places.prominences
    best: dict[int, float] = {}  # by the words explained
    for sure, place in sound:
        if prominences[place] > best.get(sure & counted, -inf):
            best[sure & counted] = prominences[place]
    rivals: dict[int, float] = {}  # the same, among the readings that explain more
    kept = []
    for reading in readings:
        used = reading.used & counted
        if (rival := rivals.get(used)) is None:
            rival = -inf
            for sure, prominence in best.items():
                if sure & used == used != sure and prominence > rival:
                    rival = prominence
            rivals[used] = rival
        if rival < WELL_KNOWN and rival < prominences[reading.entries[0] >> KIND_BITS]:
            kept.append(reading)
    return kept
