"""The ranker's named features. A candidate's row is its reading's features, then its alias's, then its place's."""

from collections.abc import Sequence
from functools import lru_cache
from math import log2, log10
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import PlaceTable, Trait
from placewise.standardize.mentions import SIMILAR, Likeness, Mention
from placewise.standardize.phrase import Phrase, between
from placewise.standardize.readings import Reading
from placewise.text import Script, script_of

_MANY = 4  # counts stop here, so that a long phrase stays inside what training saw


class NameFeatures(NamedTuple):
    """The words taken as the name, and what stands beside them."""

    name_words: float
    name_length: float
    name_two_letters: float
    name_three_letters: float
    name_upper_case: float
    name_lower_case: float
    name_commonness: float
    name_is_modifier: float
    name_is_nowhere: float
    name_has_metro_word: float
    name_has_division_word: float
    name_has_city_word: float
    name_inside_longer: float
    name_as_written: float
    name_ascii: float
    name_han: float
    name_other_script: float
    name_by_core: float
    starts_at_break: float
    ends_at_break: float
    crosses_break: float
    cuts_word: float
    after_not: float
    after_any_not: float
    after_near: float
    after_and: float
    after_slash: float
    after_bracket: float
    beside_part: float
    beside_metro: float
    beside_division: float
    beside_county: float
    beside_city: float


class QualifierFeatures(NamedTuple):
    qualifiers: float
    in_continent: float
    in_country: float
    in_admin1: float
    in_admin2: float
    in_metro: float
    in_core_city: float
    qualifier_code: float
    qualifier_rare_code: float
    qualifier_alternate: float
    qualifier_misspelt: float
    qualifier_ordinary_word: float
    qualifier_inside_longer: float
    qualifier_first: float
    qualifier_across_and: float
    qualifier_across_slash: float
    qualifier_across_words: float  # words that the reading leaves out stand between the name and a qualifier
    qualifier_across_bracket: float
    repeated: float


class LeftoverFeatures(NamedTuple):
    """The words that the reading does not explain."""

    all_explained: float
    explained_share: float
    unknown_before: float
    unknown_after: float
    unknown_length: float
    left_touches_name: float
    left_common: float
    left_numbers: float
    left_metro: float
    left_nowhere: float
    left_modifiers: float
    place_before: float  # the prominence of another place that the phrase names
    place_after: float
    negated_after: float  # that place follows a word such as "not"
    container_left: float  # a state or country that this place is not in: a contradiction, or a second place
    container_left_after_comma: float
    container_follows: float  # it stands right where a qualifier would
    near_name_left: float  # how closely some left-over words spell a place
    joined: float
    looks_like_code: float
    searched: float


PLACE_FEATURES = (
    "prominence",
    "log_population",
    "log_names",
    *(f"is_{kind.name.lower()}" for kind in PlaceType),
    *(f"is_{trait.name.lower()}" for trait in Trait),  # type: ignore[union-attr]
)
SOURCES = (*(kind.name.lower() for kind in AliasKind), "encoder")
FEATURES = (
    *NameFeatures._fields,
    *QualifierFeatures._fields,
    *LeftoverFeatures._fields,
    *(f"by_{source}" for source in SOURCES),
    *PLACE_FEATURES,
    *Likeness._fields,
)

# Rows are joined as bytes: for the few candidates of one phrase, that is several times faster than numpy.
_OF_READING = Struct(f"{FEATURES.index('by_name')}f")
_LIKENESS = Struct(f"{len(Likeness._fields)}f")
_BY_SOURCE = list(map(bytes, np.eye(len(SOURCES), dtype=np.float32)))
_OF_TYPE = dict[int, bytes](zip(PlaceType, map(bytes, np.eye(len(PlaceType), dtype=np.float32)), strict=True))
_OF_TRAITS = [np.array([bits & each > 0 for each in Trait], np.float32).tobytes() for bits in range(1 << len(Trait))]
_HALVES, _SIZES = Struct("3e"), Struct("3f")
_EXACT = bytes(_LIKENESS.size)
_NOTHING_LEFT = (0.0,) * (len(LeftoverFeatures._fields) - 4)
_UNQUALIFIED = QualifierFeatures(*[0.0] * len(QualifierFeatures._fields))
_NAMED_AFTER_CITY = int(Trait.NAMED_AFTER_CITY)
_CODE, _RARE_CODE = 1 << AliasKind.CODE, 1 << AliasKind.RARE_CODE
_UNVERIFIED = 1 << AliasKind.ALTERNATE | 1 << AliasKind.TRANSLATION | 1 << AliasKind.TRANSLITERATION


class _Other(NamedTuple):
    """A mention, as the readings that leave it out see it."""

    mask: int
    start: int
    near_name: float | None  # None if it is exact
    prominence: float
    is_container: bool


class FeatureMaker:
    def __init__(self, places: PlaceTable) -> None:
        self._places = places
        self._populations, self._first_vectors = (
            places.arrays[name].data for name in ("place.population", "vector.starts")
        )
        self._of_place = lru_cache(maxsize=32_768)(self._place_features)

    def of_candidates(
        self, phrase: Phrase, mentions: Sequence[Mention], readings: Sequence[Reading], searched: bool
    ) -> NDArray[np.float32]:
        """[candidates, FEATURES], for each reading's entries in turn."""
        places, of_place, parts = self._places, self._of_place, list[bytes]()
        others: list[_Other] = []
        for reading in readings:
            if reading.used != phrase.all and not others:
                others = [_other(each, places) for each in mentions if each.plausible and not each.by_core]
            shared = _OF_READING.pack(
                *_name_features(phrase, reading),
                *_qualifier_features(phrase, reading, places),
                *_leftover_features(phrase, others, reading, searched),
            )
            nearest = reading.name.nearest
            for entry in reading.entries:
                row, kind = entry >> KIND_BITS, entry & KIND_MASK
                traits = places.traits[row]
                if traits & _NAMED_AFTER_CITY and kind == AliasKind.CURATED and not _shares(reading.name, row, places):
                    traits ^= _NAMED_AFTER_CITY  # the ranker would leave the name to a city that does not have it
                likeness = _LIKENESS.pack(*nearest[row][1]) if nearest else _EXACT
                parts += shared, _BY_SOURCE[kind], of_place(row, traits), likeness
        return np.ndarray((len(parts) // 4, len(FEATURES)), np.float32, b"".join(parts))

    def _place_features(self, row: int, traits: int) -> bytes:
        places, names = self._places, self._first_vectors[row + 1] - self._first_vectors[row]
        sizes = _HALVES.pack(places.prominences[row], log10(self._populations[row] + 1), log2(names + 1))  # as trained
        return _SIZES.pack(*_HALVES.unpack(sizes)) + _OF_TYPE[places.types[row]] + _OF_TRAITS[traits]


def _shares(name: Mention, division: int, places: PlaceTable) -> bool:
    """Whether a place inside the division goes by the name too."""
    return any(division < entry >> KIND_BITS < places.ends[division] for entry in name.entries)


def _other(mention: Mention, places: PlaceTable) -> _Other:
    top, kind = mention.entries[0] >> KIND_BITS, mention.entries[0] & KIND_MASK
    near_name = mention.nearest[top][1].edit_similarity if mention.nearest else None
    is_container = places.types[top] <= PlaceType.ADMIN1 and kind < AliasKind.RARE_CODE
    return _Other(mention.mask, mention.start, near_name, places.prominences[top], is_container)


def _name_features(phrase: Phrase, reading: Reading) -> NameFeatures:
    name = reading.name
    start, end, mask = name.start, name.end, name.mask
    spelt = "".join(phrase.spelt[start:end])
    is_ascii, length = spelt.isascii(), phrase.offsets[end] - phrase.offsets[start]
    first = 1 << start
    before = first >> 1 & ~reading.used
    beside = phrase.beside(start, end) & ~reading.used
    return NameFeatures(
        min(end - start, _MANY),
        log2(length + 1),
        length <= 2,
        length == 3,
        phrase.has_case and phrase.upper & mask == mask,
        phrase.has_case and phrase.lower & mask == mask,
        min(phrase.commonness[start:end]),
        phrase.vocabulary & mask == mask,
        phrase.nowhere_words & mask == mask,
        phrase.metro_words & mask > 0,
        (phrase.division_words | phrase.county_words) & mask > 0,
        phrase.city_words & mask > 0,
        name.inside,
        name.as_written,
        is_ascii,
        not is_ascii and script_of(spelt) is Script.HAN,
        not is_ascii and script_of(spelt) in (Script.OTHER, Script.ALPHABETIC),
        name.by_core,
        phrase.breaks >> start & 1,
        phrase.breaks >> end & 1,
        phrase.breaks & mask & ~first > 0,
        (phrase.glued | phrase.hyphens) & (first | 1 << end) > 0,
        phrase.not_words & before > 0,
        phrase.not_words & first - 1 & ~reading.used > 0,
        phrase.near_words & before > 0,
        phrase.and_words & before | phrase.ampersands & first > 0,
        phrase.slashes & first > 0,
        phrase.brackets & first > 0,
        phrase.part_words & beside > 0,
        phrase.metro_words & beside > 0,
        phrase.division_words & beside > 0,
        phrase.county_words & beside > 0,
        phrase.city_words & beside > 0,
    )


def _qualifier_features(phrase: Phrase, reading: Reading, places: PlaceTable) -> QualifierFeatures:
    if not reading.qualifiers and not reading.repeats:
        return _UNQUALIFIED
    levels = [0.0] * len(_OF_TYPE)
    kinds = ordinary = 0
    misspelt = inside = 0.0
    for mention, outer, kind in reading.qualifiers:
        levels[places.types[outer] - 1] = 1.0
        kinds |= 1 << kind
        ordinary |= not mention.plausible
        if mention.inside > inside:
            inside = mention.inside
        if kind == SIMILAR and mention.nearest:
            misspelt = max(misspelt, 1.1 - mention.nearest[outer][1].edit_similarity)
    continent, country, admin1, admin2, metro, city = levels
    used = reading.used
    inner = between(used)
    return QualifierFeatures(
        min(len(reading.qualifiers), _MANY),
        continent,
        country,
        admin1,
        admin2,
        metro,
        city,
        kinds & _CODE > 0,
        kinds & _RARE_CODE > 0,
        kinds & _UNVERIFIED > 0,
        misspelt,
        ordinary,
        inside,
        used & (1 << reading.name.start) - 1 > 0,
        (phrase.ampersands | phrase.and_words & ~used) & inner > 0,
        phrase.slashes & inner > 0,
        min((inner & ~used).bit_count(), _MANY),
        phrase.brackets & inner > 0,
        reading.repeats > 0,
    )


def _leftover_features(phrase: Phrase, others: Sequence[_Other], reading: Reading, searched: bool) -> LeftoverFeatures:
    name, used = reading.name, reading.used
    if not (left := phrase.all & ~used):
        return LeftoverFeatures._make((1, 1, *_NOTHING_LEFT, phrase.looks_like_code, searched))
    before = after = near_name = 0.0
    containers = 0  # where they start
    joins = phrase.ampersands | phrase.slashes
    content = left & ~phrase.vocabulary & ~phrase.numeric & ~phrase.negated
    unknown = content & ~phrase.common
    for mask, start, similarity, prominence, is_container in others:
        if mask & used:
            continue
        if similarity is not None:
            near_name = max(near_name, similarity)
            continue
        unknown &= ~mask
        if start < name.start:
            if prominence > before:
                before = prominence
        elif prominence > after:
            after = prominence
        if is_container:
            containers |= 1 << start
    earlier, letters = (1 << name.start) - 1, phrase.offsets[-1]
    return LeftoverFeatures(
        not content,
        1 - (letters - phrase.letters(used)) / max(1, letters),
        min((unknown & earlier).bit_count(), _MANY),
        min((unknown & ~earlier).bit_count(), _MANY),
        log2(1 + phrase.letters(unknown)),
        content & phrase.beside(name.start, name.end) > 0,
        min((content & phrase.common).bit_count(), _MANY),
        min((left & phrase.numeric).bit_count(), _MANY),
        left & phrase.metro_words > 0,
        left & phrase.nowhere_words > 0,
        min((left & phrase.vocabulary).bit_count(), _MANY),
        before,
        after,
        after > 0 and (left & phrase.not_words) >> name.end > 0,
        containers > 0,
        containers & phrase.commas > 0,
        (containers & ~joins) >> name.end & 1,
        near_name,
        joins | left & phrase.and_words > 0,
        phrase.looks_like_code,
        searched,
    )
