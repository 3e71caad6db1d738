"""The ranker's named features. A candidate's row is its reading's features, then its alias's, then its place's."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import PlaceTable, Trait
from placewise.standardize.mentions import SIMILAR, Likeness, Mention
from placewise.standardize.phrase import Gap, Phrase
from placewise.standardize.readings import Reading
from placewise.standardize.vocabulary import Role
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
_ONE_HOT = np.eye(len(SOURCES), dtype=np.float32)
_EXACT = (0.0,) * len(Likeness._fields)
_NOTHING_LEFT = (0.0,) * (len(LeftoverFeatures._fields) - 4)
_UNQUALIFIED = QualifierFeatures(*[0.0] * len(QualifierFeatures._fields))


def place_features(places: PlaceTable) -> NDArray[np.float16]:
    """[places, PLACE_FEATURES]"""
    arrays = places.arrays
    columns = (
        arrays["place.prominence"],
        np.log10(arrays["place.population"] + 1),
        np.log2(np.diff(arrays["vector.starts"]) + 1),
        *(arrays["place.type"] == kind for kind in PlaceType),
        *(arrays["place.traits"] & trait > 0 for trait in Trait),
    )
    return np.stack(columns, axis=1, dtype=np.float16)


def candidate_features(
    phrase: Phrase,
    mentions: Sequence[Mention],
    readings: Sequence[Reading],
    searched: bool,
    places: PlaceTable,
    of_places: NDArray[np.float16],
) -> NDArray[np.float32]:
    """[candidates, FEATURES], for each reading's entries in turn."""
    rows = [
        (
            *_name_features(phrase, reading),
            *_qualifier_features(phrase, reading, places),
            *_leftover_features(phrase, mentions, reading, searched, places),
        )
        for reading in readings
    ]
    entries = np.array([entry for reading in readings for entry in reading.entries])
    if searched:
        likenesses = np.array([_likeness(reading, entry) for reading in readings for entry in reading.entries])
    else:
        likenesses = np.zeros((len(entries), len(_EXACT)))
    of_readings = np.array(rows, np.float32).repeat([len(reading.entries) for reading in readings], axis=0)
    parts = of_readings, _ONE_HOT[entries & KIND_MASK], of_places[entries >> KIND_BITS], likenesses
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _likeness(reading: Reading, entry: int) -> tuple[float, ...]:
    return reading.name.nearest[entry >> KIND_BITS][1] if reading.name.nearest else _EXACT


def _name_features(phrase: Phrase, reading: Reading) -> NameFeatures:
    name, roles, gaps = reading.name, phrase.roles, phrase.gaps
    start, end, mask = name.start, name.end, name.mask
    spelt = "".join(phrase.spelt[start:end])
    script, length = script_of(spelt), sum(map(len, phrase.keys[start:end]))
    first = 1 << start
    before = first >> 1 & ~reading.used
    beside = (first & ~phrase.breaks) >> 1 & ~reading.used | 1 << end & ~phrase.breaks & ~reading.used
    return NameFeatures(
        min(end - start, _MANY),
        log2(length + 1),
        length <= 2,
        length == 3,
        phrase.has_case and phrase.upper & mask == mask,
        phrase.has_case and phrase.lower & mask == mask,
        min(phrase.commonness[start:end]),
        phrase.vocabulary & mask == mask,
        roles[Role.NOWHERE] & mask == mask,
        roles[Role.METRO] & mask > 0,
        (roles[Role.DIVISION] | roles[Role.COUNTY]) & mask > 0,
        roles[Role.CITY] & mask > 0,
        name.inside,
        name.as_written,
        spelt.isascii(),
        script is Script.HAN,
        script is Script.OTHER or script is Script.ALPHABETIC,
        name.by_core,
        phrase.breaks >> start & 1,
        phrase.breaks >> end & 1,
        phrase.breaks & mask & ~first > 0,
        (gaps[Gap.GLUED] | gaps[Gap.HYPHEN]) & (first | 1 << end) > 0,
        roles[Role.NOT] & before > 0,
        roles[Role.NOT] & first - 1 & ~reading.used > 0,
        roles[Role.NEAR] & before > 0,
        roles[Role.AND] & before | gaps[Gap.AND] & first > 0,
        gaps[Gap.SLASH] & first > 0,
        gaps[Gap.BRACKET] & first > 0,
        roles[Role.PART] & beside > 0,
        roles[Role.METRO] & beside > 0,
        roles[Role.DIVISION] & beside > 0,
        roles[Role.COUNTY] & beside > 0,
        roles[Role.CITY] & beside > 0,
    )


def _qualifier_features(phrase: Phrase, reading: Reading, places: PlaceTable) -> QualifierFeatures:
    if not reading.qualifiers and not reading.repeats:
        return _UNQUALIFIED
    levels = [0.0] * (len(PlaceType) + 1)
    kinds = ordinary = 0
    misspelt = inside = 0.0
    for mention, outer, kind in reading.qualifiers:
        levels[places.types[outer]] = 1.0
        kinds |= 1 << kind
        ordinary |= not mention.plausible
        inside = max(inside, mention.inside)
        if kind == SIMILAR and mention.nearest:
            misspelt = max(misspelt, 1.1 - mention.nearest[outer][1].edit_similarity)
    used = reading.used
    between = (1 << used.bit_length()) - ((used & -used) << 1)  # the gaps from the first word used to the last
    return QualifierFeatures(
        min(len(reading.qualifiers), _MANY),
        levels[PlaceType.CONTINENT],
        levels[PlaceType.COUNTRY],
        levels[PlaceType.ADMIN1],
        levels[PlaceType.ADMIN2],
        levels[PlaceType.METRO],
        levels[PlaceType.CITY],
        kinds >> AliasKind.CODE & 1,
        kinds >> AliasKind.RARE_CODE & 1,
        kinds & (1 << AliasKind.ALTERNATE | 1 << AliasKind.TRANSLATION | 1 << AliasKind.TRANSLITERATION) > 0,
        misspelt,
        ordinary,
        inside,
        used & (1 << reading.name.start) - 1 > 0,
        (phrase.gaps[Gap.AND] | phrase.roles[Role.AND] & ~used) & between > 0,
        phrase.gaps[Gap.SLASH] & between > 0,
        min((between & ~used).bit_count(), _MANY),
        phrase.gaps[Gap.BRACKET] & between > 0,
        reading.repeats > 0,
    )


def _leftover_features(
    phrase: Phrase, mentions: Sequence[Mention], reading: Reading, searched: bool, places: PlaceTable
) -> LeftoverFeatures:
    name, roles, left = reading.name, phrase.roles, phrase.all & ~reading.used
    if not left:
        return LeftoverFeatures._make((1, 1, *_NOTHING_LEFT, phrase.looks_like_code, searched))
    before = after = container = after_comma = follows = near_name = 0.0
    joins = phrase.gaps[Gap.AND] | phrase.gaps[Gap.SLASH]
    content = left & ~phrase.vocabulary & ~phrase.numeric & ~phrase.negated
    unknown = content & ~phrase.common
    for other in mentions:
        if other.mask & reading.used or not other.plausible or other.by_core:
            continue
        top = other.entries[0] >> KIND_BITS
        if other.nearest:
            near_name = max(near_name, other.nearest[top][1].edit_similarity)
            continue
        unknown &= ~other.mask
        prominence = places.prominences[top]
        if other.start < name.start:
            before = max(before, prominence)
        else:
            after = max(after, prominence)
        if places.types[top] <= PlaceType.ADMIN1 and other.entries[0] & KIND_MASK < AliasKind.RARE_CODE:
            container = 1.0
            after_comma = max(after_comma, phrase.gaps[Gap.COMMA] >> other.start & 1)
            follows = max(follows, other.start == name.end and not joins >> other.start & 1)
    earlier = (1 << name.start) - 1
    lengths = list(map(len, phrase.keys))
    return LeftoverFeatures(
        not content,
        1 - sum(length for at, length in enumerate(lengths) if left >> at & 1) / max(1, sum(lengths)),
        min((unknown & earlier).bit_count(), _MANY),
        min((unknown & ~earlier).bit_count(), _MANY),
        log2(1 + sum(length for at, length in enumerate(lengths) if unknown >> at & 1)),
        content & ((1 << name.start & ~phrase.breaks) >> 1 | 1 << name.end & ~phrase.breaks) > 0,
        min((content & phrase.common).bit_count(), _MANY),
        min((left & phrase.numeric).bit_count(), _MANY),
        left & roles[Role.METRO] > 0,
        left & roles[Role.NOWHERE] > 0,
        min((left & phrase.vocabulary).bit_count(), _MANY),
        before,
        after,
        after > 0 and (left & roles[Role.NOT]) >> name.end > 0,
        container,
        after_comma,
        follows,
        near_name,
        joins | left & roles[Role.AND] > 0,
        phrase.looks_like_code,
        searched,
    )
