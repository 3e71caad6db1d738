"""How people write one place: which of its names, spelt how, with which qualifiers.

The shares here and in phrases.py are our prior about real traffic. The ranker learns its weights from them.
"""

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeVar

from anyascii import anyascii

from placewise.places import Alias, AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, AliasTable
from placewise.release.place_table import NONE, PlaceTable, Trait
from placewise.standardize.vocabulary import Role, Vocabulary
from placewise.text import Script, fold, script_of
from placewise_trainer.holdout import is_held_out
from placewise_trainer.typos import misspell

T = TypeVar("T")

# Against 1 for the canonical name, when the place has an alias of the kind.
NAME_KINDS = {
    AliasKind.CURATED: 0.3,
    AliasKind.RESPELLED: 0.12,
    AliasKind.SHORT: 0.5,
    AliasKind.PART: 0.12,
    AliasKind.ALTERNATE: 0.14,
    AliasKind.TRANSLATION: 0.2,
    AliasKind.RARE_CODE: 0.004,
    AliasKind.TRANSLITERATION: 0.003,
}
QUALIFIER_KINDS = {kind: share / 2 for kind, share in NAME_KINDS.items()} | {AliasKind.RARE_CODE: 0.01}
SEPARATORS = {", ": 60, " ": 18, "/": 8, " / ": 3, ",": 4, " - ": 3, "-": 1, " | ": 1, ". ": 0.5, " (": 1.5, "; ": 0.3}
# Which containers follow a city. The first table is for countries whose states have well-known codes.
FEDERAL = {"": 20, "s": 48, "sc": 22, "c": 5, "ds": 1.5, "sd": 0.5, "dsc": 0.7, "d": 0.3, "ms": 1, "m": 1}
UNITARY = {"": 34, "s": 6, "sc": 8, "c": 46, "ds": 0.5, "dc": 1.5, "dsc": 0.7, "d": 1.5, "mc": 0.8, "m": 0.8, "k": 0.2}
_LEVELS = {"k": PlaceType.CONTINENT, "c": PlaceType.COUNTRY, "s": PlaceType.ADMIN1, "d": PlaceType.ADMIN2}


class Namer:
    def __init__(self, places: PlaceTable, aliases: AliasTable, vocabulary: Vocabulary, random: Random) -> None:
        self.random = random
        self._places, self._aliases, self._vocabulary = places, aliases, vocabulary
        self._letters: dict[tuple[Script, str], dict[str, None]] = {}  # those met so far, by sound
        self._by_kind: dict[int, dict[AliasKind, list[Alias]]] = {}

    def pick(self, shares: Mapping[T, float]) -> T:
        return self.random.choices(list(shares), list(shares.values()))[0]

    def term(self, role: Role) -> str:
        """Each list begins with its commonest English terms."""
        terms = self._vocabulary.terms[role]
        return terms[int(len(terms) * self.random.random() ** 3)]

    def pattern(self, row: int) -> str:
        """Letters for the qualifiers: s(tate), c(ountry), d(istrict), m(etro or its core), k (continent)."""
        kind = self._places.types[row]
        if kind <= PlaceType.COUNTRY:
            return self.pick({"": 97, "k": 3})
        if kind == PlaceType.ADMIN1:
            return self.pick({"": 45, "c": 55})
        state = self._container(row, "s")
        return self.pick(FEDERAL if state != NONE and AliasKind.CODE in self._kinds(state) else UNITARY)

    def qualifiers(self, row: int, pattern: str) -> list[str]:
        return [self.qualifier(outer) for letter in pattern if (outer := self._container(row, letter)) != NONE]

    def qualifier(self, row: int) -> str:
        is_state = self._places.types[row] == PlaceType.ADMIN1
        text = self._alias(row, QUALIFIER_KINDS | {AliasKind.CODE: self._code_share(row)}).text
        if self.random.random() < (0.012 if len(text) < 4 else 0.03):
            return misspell(text.lower(), self.random).upper() if text.isupper() else self.misspelt(text)
        return f"{text} {self.term(Role.DIVISION)}" if is_state and self.random.random() < 0.02 else text

    def name(self, row: int, qualified: bool) -> str:
        random, places = self.random, self._places
        unseen = [alias for own in self._kinds(row).values() for alias in own if is_held_out(alias)]
        if unseen and random.random() < 0.06:
            alias = random.choice(unseen)
        else:
            shares = NAME_KINDS | {AliasKind.CODE: self._code_share(row) / 7}
            if places.types[row] == PlaceType.ADMIN2:
                shares[AliasKind.SHORT] /= 4  # people seldom drop the "County"
            alias = self._alias(row, shares)
        text = alias.text
        if alias.kind is AliasKind.PART and random.random() < 0.45:  # "Upper Peninsula, Michigan"
            return self.join([text, self.qualifier(row)])
        if script_of(text) is Script.LATIN and alias.kind not in (AliasKind.CODE, AliasKind.RARE_CODE):
            text = self._loosely(text, qualified)
        elif script_of(text) is not Script.LATIN and random.random() < 0.2:
            text = self._in_other_letters(text)
        if PlaceType.ADMIN1 <= places.types[row] <= PlaceType.ADMIN2 and not self._has_type_word(text):
            if self._means_city(row, alias) or (alias.kind != AliasKind.CODE and random.random() < 0.12):
                return self._with_term(text, Role.COUNTY if random.random() < 0.25 else Role.DIVISION, 0.75)
        elif places.types[row] == PlaceType.CITY and random.random() < 0.012:
            return self._with_term(text, Role.CITY, 0.6)
        return text

    def misspelt(self, text: str) -> str:
        if len(text) < 4 or script_of(text) is not Script.LATIN:
            return text
        return misspell(text.lower(), self.random).title()

    def join(self, parts: Sequence[str]) -> str:
        draw = self.random.random()
        if draw < 0.06:
            parts = parts[::-1] if draw < 0.045 else self.random.sample(parts, len(parts))
        separator, text = self.pick(SEPARATORS), parts[0]
        for part in parts[1:]:
            text += f" ({part})" if separator == " (" else separator + part
            separator = self.pick(SEPARATORS) if self.random.random() < 0.2 else separator
        return text

    def _code_share(self, row: int) -> float:
        """Against 1 for the name. Codes are the rule for the states that dominate traffic, and rare elsewhere."""
        prominence = self._places.prominences[row]
        weight: float = 10**prominence / max(self._places.arrays["place.population"][row], 1000)
        if self._places.types[row] != PlaceType.COUNTRY:
            return 0.15 * min(weight, 4) ** 2
        return 3.0 if prominence > 9 and weight > 2 else 0.07 * min(weight, 4)

    def _loosely(self, text: str, qualified: bool) -> str:
        random, words = self.random, re.split(r"[ -]", text)
        draw = random.random()
        if draw < (0.13 if qualified else 0.07):
            typo = self.misspelt(text)
            # With nothing else to go on, a typo that spells another place is that place.
            text = typo if qualified or not self._aliases.entries(fold(typo)) else text
        elif qualified and len(words) > 1 and draw < 0.16:
            at = random.randrange(len(words))
            words[at] = random.choice([f"{words[at][: random.randint(1, 4)]}.", "" if at else words[at]])
            text = " ".join(filter(None, words))
        elif qualified and len(text) > 5 and draw < 0.17:  # an inflected or cut ending
            text = text[: -random.randint(1, 2)] + "".join(random.choices("aeiosknuy", k=random.randint(0, 3)))
        elif draw > 0.98:
            text = "".join(words)
        return anyascii(text) if random.random() < 0.5 else text

    def _in_other_letters(self, text: str) -> str:
        """Foreign names have several transcriptions: swap a letter for one that sounds the same, or nearly."""
        at = self.random.randrange(len(text))
        sound, script = fold(text[at]), script_of(text[at])
        for letter in text:
            self._letters.setdefault((script_of(letter), fold(letter)), {})[letter] = None
            self._letters.setdefault((script_of(letter), fold(letter)[:1]), {})[letter] = None
        alike = self._letters[script, sound if self.random.random() < 0.5 else sound[:1]]
        other = "" if len(text) > 3 and self.random.random() < 0.2 else self.random.choice(list(alike))
        return text[:at] + other + text[at + 1 :]

    def _alias(self, row: int, shares: Mapping[AliasKind, float]) -> Alias:
        kinds = self._kinds(row)
        # A place with more aliases of a kind is called by one of them more often.
        weights = {kind: shares.get(kind, 1.0) * min(1.0, 0.5 + len(own) / 8) for kind, own in kinds.items()}
        weights |= {kind: shares.get(kind, 1.0) for kind in (AliasKind.NAME, AliasKind.CODE) if kind in kinds}
        return self.random.choice(kinds[self.pick(weights)])

    def _kinds(self, row: int) -> dict[AliasKind, list[Alias]]:
        if row not in self._by_kind:
            kinds = self._by_kind[row] = {}
            for alias in self._aliases.of_place(row):
                if fold(alias.text) or alias.kind is AliasKind.NAME:
                    kinds.setdefault(alias.kind, []).append(alias)
        return self._by_kind[row]

    def _container(self, row: int, letter: str) -> int:
        places = self._places
        if letter == "m":
            metro = places.metros[row]
            if metro == NONE or places.members[metro][0] == row:
                return NONE
            return int(metro if self.random.random() < 0.25 else places.members[metro][0])
        return next((outer for outer in places.contexts[row] if places.types[outer] == _LEVELS[letter]), NONE)

    def _means_city(self, division: int, alias: Alias) -> bool:
        """Without a word such as "province", a name that a division shares with its main city means the city."""
        places = self._places
        if not places.traits[division] & Trait.NAMED_AFTER_CITY:
            return False
        if alias.kind not in (AliasKind.CODE, AliasKind.CURATED, AliasKind.RESPELLED, AliasKind.PART):
            return True
        named = (entry >> KIND_BITS for entry in self._aliases.entries(fold(alias.text)))
        return any(places.types[row] == PlaceType.CITY and places.contains(division, row) for row in named)

    def _has_type_word(self, text: str) -> bool:
        words = [*text.split(), text[-1]] if script_of(text) is Script.HAN else text.split()
        return any(self._vocabulary.role_of(word) in (Role.DIVISION, Role.COUNTY) for word in words)

    def _with_term(self, text: str, role: Role, after: float) -> str:
        term = self.term(role).title()
        return f"{text} {term}" if self.random.random() < after else f"{term} {text}"
