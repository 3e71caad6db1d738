"""Aliases that follow from a place's own names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from placewise.places import Alias, AliasKind, PlaceType
from placewise.standardize.vocabulary import SHIPPED, Role, Vocabulary
from placewise.tables import read_rows
from placewise.text import Script, script_of, spelling
from placewise_indexer.records import PlaceRecord

_WORD_BREAK = re.compile(r"[\s\-'’]+")
_SIDE_BY_SIDE = re.compile(r"\s*[/(),\[\]]\s*| - ")  # "Biel/Bienne", "Frankfurt (Oder)"
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_TYPE_ROLES = (Role.DIVISION, Role.COUNTY, Role.CITY)
_SHORTEST = 4  # characters; a shorter stem is rarely a name on its own


class AliasDeriver:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._role_of = cache(vocabulary.role_of)
        self._spelling = cache(spelling)  # the same words come up again and again
        self._respellings: dict[str, list[str]] = defaultdict(list)
        for word, abbreviations in read_rows(SHIPPED / "abbreviations.tsv"):
            for abbreviation in abbreviations.split("|"):
                self._respellings[spelling(word)].append(abbreviation)
                self._respellings[spelling(abbreviation)].append(word)
        self._links = {spelling(link) for (row,) in read_rows(SHIPPED / "links.tsv") for link in row.split("|")}

    def derive(self, place: PlaceRecord) -> list[Alias]:
        curated = AliasKind.CURATED
        names = [place.name, *(alias.text for alias in place.aliases if alias.kind is curated)]
        if len(names) == 1 and place.name.isascii() and place.name.isalpha() and place.type is PlaceType.CITY:
            return []  # most towns: one plain word
        short = [part for part in _SIDE_BY_SIDE.split(place.name)[: 2 if "/" in place.name else 1] if part]
        if place.type is PlaceType.CITY:
            short += self._before_link(short[0]) if short else ()
        elif place.type in (PlaceType.ADMIN1, PlaceType.ADMIN2):
            names += [alias.text for alias in place.aliases if alias.kind is AliasKind.ALTERNATE]
            # A "Golden State" is a nickname, not the state of Golden.
            longer = (name for name in names[1:] if not name.endswith(" State"))
            short += [stem for name in (*short, *longer) if (stem := self._without_type_words(name))]
        short = [name for name in dict.fromkeys(short) if name != place.name]
        return [
            *(Alias(text, AliasKind.RESPELLED) for name in names for text in self._respell(name)),
            *(Alias(text, AliasKind.SHORT) for name in short for text in (name, *self._respell(name))),
        ]

    def _respell(self, name: str) -> Iterator[str]:
        lower = name.lower()
        if (plain := lower.translate(_WITHOUT_UMLAUTS)) != lower:
            yield plain
        words = _WORD_BREAK.split(name)
        if len(words) > 1:
            if words[0] == "The":
                yield " ".join(words[1:])
            for at, word in enumerate(words):
                for other in self._respellings.get(self._spelling(word), ()):
                    yield " ".join([*words[:at], other, *words[at + 1 :]])

    def _before_link(self, name: str) -> list[str]:
        """Newcastle upon Tyne is Newcastle."""
        words = _WORD_BREAK.split(name)
        for at in range(1, len(words) - 1):
            if self._spelling(words[at]) in self._links:
                stem = " ".join(words[:at])
                return [stem] if len(stem) > _SHORTEST and self._role_of(stem) is None else []
        return []

    def _without_type_words(self, name: str) -> str | None:
        """Provincia di Roma is Roma, and 広島県 is 広島."""
        words = name.split()
        if len(words) == 1:
            unspaced = script_of(name) in (Script.HAN, Script.OTHER)
            return name[:-1] if len(name) > 2 and unspaced and self._is_type_word(name[-1]) else None
        start, end = int(self._role_of(words[0]) is Role.METRO), len(words)  # Greater London
        while start < end and (self._is_type_word(words[start]) or (start and words[start].islower())):
            start += 1
        while start < end and self._is_type_word(words[end - 1]):
            end -= 1
        return " ".join(words[start:end]) if 0 < end - start < len(words) else None

    def _is_type_word(self, word: str) -> bool:
        return self._role_of(word) in _TYPE_ROLES
