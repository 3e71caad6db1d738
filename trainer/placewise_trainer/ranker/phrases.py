"""Generated phrases with known answers, of the kinds that people type."""

from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from placewise.geo import Point
from placewise.places import PlaceType
from placewise.release.alias_table import AliasTable
from placewise.release.columns import Arrays
from placewise.release.place_table import PlaceTable, Trait
from placewise.standardize.bias import Bias
from placewise.standardize.phrase import Phrase
from placewise.standardize.vocabulary import Role, Vocabulary
from placewise.tables import read_lines
from placewise.text import fold
from placewise_trainer.holdout import is_held_out
from placewise_trainer.ranker.naming import Namer

MATERIAL = Path(__file__).parent / "material"
LEVELS = {
    PlaceType.CITY: 72,
    PlaceType.ADMIN1: 13,
    PlaceType.COUNTRY: 8,
    PlaceType.ADMIN2: 5,
    PlaceType.METRO: 1.5,
    PlaceType.CONTINENT: 0.2,
}
# A place is drawn in proportion to its weighted population to this power. People qualify the places that others
# would not know, so bare names lean to the large ones.
BARE, IN_COUNTRY, QUALIFIED = 1.05, 0.8, 0.55
CASES: dict[Callable[[str], str], float] = {str: 58, str.lower: 35, str.upper: 2, str.title: 5}
JOINERS = {
    "/": 5,
    " / ": 4,
    " & ": 2,
    " and ": 2,
    ", ": 2,
    " or ": 1,
    " | ": 1,
    " - ": 1,
    "; ": 0.5,
    " + ": 0.5,
    "-": 0.5,
}


class Example(NamedTuple):
    text: str
    answers: tuple[int, ...]  # the places named, in order; empty for no place


class PhraseGenerator:
    def __init__(self, tables: Arrays, vocabulary: Vocabulary, seed: int) -> None:
        self._places, self._aliases = PlaceTable(tables), AliasTable(tables)
        self._random, self._vocabulary = Random(seed), vocabulary
        self._namer = Namer(self._places, self._aliases, vocabulary, self._random)
        self._templates = read_lines(MATERIAL / "templates.txt")
        self._non_places = read_lines(MATERIAL / "non_places.txt")
        self._words = list(vocabulary.commonness)
        self._word_weights = list(accumulate(100**level for level in vocabulary.commonness.values()))
        own_names = np.flatnonzero(tables["place.traits"] & Trait.NAMED_AFTER_CITY == 0).tolist()
        every = ((alias, row) for row in own_names for alias in self._aliases.of_place(row))
        self._unseen = [(alias.text, row) for alias, row in every if is_held_out(alias)]
        # The number of names in other languages tells how well known a place is.
        fame = np.diff(tables["vector.starts"]) ** 0.5 * np.where(tables["place.traits"] & Trait.CAPITAL, 2, 1)
        self._pools = {}
        for kind in PlaceType:
            if len(rows := np.flatnonzero(tables["place.type"] == kind)):
                for power in (BARE, IN_COUNTRY, QUALIFIED):
                    flattened = power * (0.7 if kind is PlaceType.COUNTRY else 1.0)
                    weights = 10.0 ** (tables["place.prominence"][rows].astype(float) * flattened) * fame[rows]
                    self._pools[kind, power] = rows.tolist(), np.cumsum(weights).tolist()
        self._levels = {kind: share for kind, share in LEVELS.items() if (kind, BARE) in self._pools}
        self._kinds: dict[Callable[[], Example], float] = {
            self._plain: 62,
            self._wrapped: 7,
            self._metro: 7,
            self._vague: 3,
            self._unknown_in_container: 3,
            self._missing_namesake: 2.2,
            self._wrongly_qualified: 0.9,
            self._with_noise: 3,
            self._several: 7,
            self._unseen_spelling: 4,
            self._no_place: 10,
        }

    def example(self) -> Example:
        text, answers = self._namer.pick(self._kinds)()
        case = self._namer.pick(CASES)
        return Example(case(text), answers)

    def bias(self, example: Example) -> Bias | None:
        """Searchers are usually, not always, near the place they name."""
        if not example.answers or self._random.random() > 0.15:
            return None
        row = example.answers[0] if self._random.random() < 0.8 else self._draw(PlaceType.CITY, BARE)
        place = self._places.place(row)
        if place.location and self._random.random() < 0.5:
            spread = 10 ** self._random.uniform(-1.3, 0.6)  # degrees
            return Bias(self._places, [], Point(*(self._random.gauss(degrees, spread) for degrees in place.location)))
        country = self._places.find_country(place.region_code)
        return Bias(self._places, [] if country is None else [country], None)

    def _draw(self, kind: PlaceType, power: float) -> int:
        rows, cumulative = self._pools.get((kind, power)) or self._pools[next(iter(self._levels)), power]
        return int(self._random.choices(rows, cum_weights=cumulative)[0])

    def _place_and_pattern(self, kind: PlaceType | None = None, power: float | None = None) -> tuple[int, str]:
        kind = kind or self._namer.pick(self._levels)
        row = self._draw(kind, BARE)
        if (pattern := self._namer.pattern(row)) or self._random.random() < 0.1:
            powers = [IN_COUNTRY, IN_COUNTRY, QUALIFIED] if pattern in ("", "c") else [QUALIFIED]
            row = self._draw(kind, power or self._random.choice(powers))
            if pattern not in ("", "c"):  # which divisions people add depends on the country
                pattern = self._namer.pattern(row) or self._namer.pattern(row) or pattern
        return row, pattern

    def _plain(self, kind: PlaceType | None = None, power: float | None = None) -> Example:
        row, pattern = self._place_and_pattern(kind, power)
        parts = [self._namer.name(row, bool(pattern)), *self._namer.qualifiers(row, pattern)]
        if self._random.random() < 0.003:
            parts.insert(self._random.randint(1, len(parts)), self._namer.qualifier(row))
        return Example(self._namer.join(parts), (row,))

    def _unseen_spelling(self) -> Example:
        """A real spelling that the table lacks, of a place of any size."""
        if not self._unseen:
            return self._plain()
        text, row = max(self._random.choices(self._unseen, k=2), key=lambda pair: self._places.prominences[pair[1]])
        qualifiers = self._namer.qualifiers(row, self._namer.pick({"": 7, "c": 3}))
        return Example(self._namer.join([text, *qualifiers]), (row,))

    def _metro_of(self, row: int) -> int:
        """A town that is too small to name a metro answers as itself."""
        return int(self._places.metros[row]) if self._places.traits[row] & Trait.PRINCIPAL else row

    def _metro(self) -> Example:
        namer, random = self._namer, self._random
        row, pattern = self._place_and_pattern(
            namer.pick({PlaceType.CITY: 94, PlaceType.METRO: 4, PlaceType.ADMIN1: 2}), BARE
        )
        parts = [namer.name(row, bool(pattern)), *namer.qualifiers(row, pattern.replace("m", ""))]
        at = 0 if random.random() < 0.8 else random.randrange(len(parts))
        form = namer.pick(
            {
                "{name} {a}": 55,
                "{a} {name}": 25,
                "{a} {name} {b}": 8,
                "{near} {name}": 8,
                "{name}, {a}": 4,
                "{a} {filler} {name}": 6,
            }
        )
        words = {
            "a": namer.term(Role.METRO),
            "b": namer.term(Role.METRO),
            "near": namer.term(Role.NEAR),
            "filler": self._random.choice(["of", "de", "di", "von", "do"]),
        }
        parts[at] = form.format(
            name=parts[at], **{key: random.choice([word, word.title()]) for key, word in words.items()}
        )
        if random.random() < 0.06:
            parts[0] = f"{namer.term(Role.PART).title()} {parts[0]}"
        return Example(namer.join(parts), (self._metro_of(row),))

    def _wrapped(self) -> Example:
        template = self._random.choice(self._templates)
        text, (row,) = self._plain(power=self._random.choice([BARE, QUALIFIED]))
        wrapping = Phrase(template.replace("{place}", ",").replace("{other}", ","), self._vocabulary)
        text = template.replace("{place}", text).replace("{other}", self._plain(power=BARE).text)
        return Example(text, (self._metro_of(row) if wrapping.metro_words or wrapping.near_words else row,))

    def _container(self) -> tuple[int, list[str]]:
        kind = self._namer.pick({PlaceType.ADMIN1: 50, PlaceType.COUNTRY: 35, PlaceType.CITY: 15})
        row, pattern = self._place_and_pattern(kind, BARE)
        return row, [self._namer.qualifier(row), *self._namer.qualifiers(row, pattern)]

    def _vague(self) -> Example:
        row, parts = self._container()
        word = self._namer.term(self._namer.pick({Role.PART: 92, Role.NOWHERE: 8})).title()
        word = (
            self._random.choice(["NE", "NW", "SE", "SW", "N", "S", "E", "W"]) if self._random.random() < 0.08 else word
        )
        if self._random.random() < 0.2 and self._places.types[row] != PlaceType.CITY:
            word += f" {self._namer.term(self._random.choice([Role.METRO, Role.CITY, Role.DIVISION]))}"
        parts[:1] = [f"{word} {parts[0]}"] if self._random.random() < 0.7 else [word, parts[0]]
        return Example(self._namer.join(parts), (row,))

    def _unknown_in_container(self) -> Example:
        row, parts = self._container()
        unknown = self._namer.pick({self._unknown_name: 55, self._ordinary_words: 30, self._non_place_line: 15})()
        return Example(self._namer.join([unknown, *parts]), (row,))

    def _missing_namesake(self) -> Example:
        """A hamlet that the gazetteer lacks often shares its name with a town elsewhere. Its state is the answer."""
        state, pattern = self._place_and_pattern(PlaceType.ADMIN1, BARE)
        towns = [self._draw(PlaceType.CITY, QUALIFIED) for _ in range(8)]
        town = max(towns, key=lambda row: self._places.region_codes[row] == self._places.region_codes[state])
        parts = [self._places.names[town], self._namer.qualifier(state), *self._namer.qualifiers(state, pattern)]
        return Example(self._namer.join(parts), (town if self._places.contains(state, town) else state,))

    def _wrongly_qualified(self) -> Example:
        """A well-known city with the wrong state or country. Either may be the mistake."""
        row = max((self._draw(PlaceType.CITY, BARE) for _ in range(2)), key=self._places.prominences.__getitem__)
        outer = self._draw(self._random.choice([PlaceType.ADMIN1, PlaceType.COUNTRY]), BARE)
        text = self._namer.join([self._places.names[row], self._namer.qualifier(outer)])
        return Example(text, (row if self._random.random() < 0.65 else outer,))

    def _with_noise(self) -> Example:
        text, answers = self._plain()
        noise = self._namer.pick(
            {self._number: 45, self._ordinary_words: 30, self._letters: 12, self._unknown_name: 13}
        )()
        form = self._namer.pick({"{0} {1}": 4, "{0}, {1}": 3, "{0} ({1})": 2, "{0} - {1}": 1, "{1} {0}": 1.5})
        return Example(form.format(text, noise), answers)

    def _several(self) -> Example:
        namer, random = self._namer, self._random
        kind = namer.pick({PlaceType.CITY: 70, PlaceType.ADMIN1: 18, PlaceType.COUNTRY: 12})
        count = namer.pick({2: 82, 3: 15, 4: 3})
        joiner = namer.pick(JOINERS) if random.random() < 0.93 else f" {namer.term(Role.AND)} "
        if random.random() < 0.55:
            examples = [
                self._plain(kind if random.random() < 0.85 else None, random.choice([BARE, None])) for _ in range(count)
            ]
            if random.random() < 0.15:
                examples[random.randrange(count)] = self._metro()
            return Example(joiner.join(text for text, _ in examples), tuple(row for _, (row,) in examples))
        rows = [self._draw(kind, BARE)]
        country = self._places.region_codes[rows[0]]
        same_country = kind is not PlaceType.COUNTRY and random.random() < 0.7
        for _ in range(100):
            row = self._draw(kind, BARE)
            if (
                len(rows) < count
                and row not in rows
                and (not same_country or self._places.region_codes[row] == country)
            ):
                rows.append(row)
        write = namer.qualifier if kind is PlaceType.ADMIN1 else lambda row: namer.name(row, False)
        shared = namer.qualifiers(rows[0], "c") if same_country and random.random() < 0.35 else []
        return Example(", ".join([joiner.join(map(write, rows)), *shared]), tuple(rows))

    def _no_place(self) -> Example:
        writers = {
            self._non_place_line: 36,
            self._nowhere: 26,
            self._ordinary_words: 20,
            self._letters: 9,
            self._unknown_name: 4,
            self._number: 1,
            lambda: self._namer.term(self._random.choice(list(Role))): 4,
        }
        return Example(self._namer.pick(writers)(), ())

    def _nowhere(self) -> str:
        text = self._random.choice(self._vocabulary.terms[Role.NOWHERE])
        template = self._random.choice(self._templates)
        if self._random.random() < 0.25:
            text += self._random.choice([" ", ", ", "", "land", "ville"]) + self._random.choice(
                ["", self._ordinary_words()]
            )
        elif self._random.random() < 0.3 and "{other}" not in template:
            text = template.replace("{place}", text)
        return text.capitalize()

    def _non_place_line(self) -> str:
        return self._random.choice(self._non_places)

    def _ordinary_words(self) -> str:
        count = self._namer.pick({1: 45, 2: 30, 3: 15, 5: 10})
        words = self._random.choices(self._words, cum_weights=self._word_weights, k=count)
        return " ".join(words).capitalize()

    def _letters(self) -> str:
        keys = self._random.choice([ascii_lowercase, "asdfghjkl", "qwertyasdf"])
        text = "".join(self._random.choices(keys, k=self._random.choice([1, 2, 3, 3, 4, 5, 6, 8, 11])))
        return text.upper() if len(text) < 4 and self._random.random() < 0.5 else text

    def _number(self) -> str:
        return str(self._random.randrange(10 ** self._random.randint(1, 5)))

    def _unknown_name(self) -> str:
        """Sounds like a village, and is not in the gazetteer."""
        first, second = (self._places.names[self._draw(PlaceType.CITY, QUALIFIED)] for _ in range(2))
        name = first[: len(first) // 2] + second[len(second) // 2 :]
        return f"{name}{self._letters()}" if self._aliases.entries(fold(name)) else name
