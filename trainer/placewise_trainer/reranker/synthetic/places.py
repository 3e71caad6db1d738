"""Invented places: a name, categories in one caller's style, and numbers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from string import ascii_uppercase
from typing import Any

from placewise.rerank.request import Candidate
from placewise_trainer.reranker.synthetic.catalogue import Catalogue

BRAND_SHARE = 0.15
SIDELINE = 0.82  # what a kind counts for when it is not the place's main business
SUPPLIER = 0.2
STYLES = ("full", "full", "full", "full", "full", "short", "short", "single", "tagged", "none")
_TRADE_WORD = re.compile(r" (restaurant|shop|store|service|agency|center|contractor)s?$", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    name: str
    categories: list[str]
    kinds: dict[str, float]  # as far as the name and categories show them
    labels: list[str]  # the catalogue's texts that it shows
    chain: bool


class PlaceMaker:
    def __init__(self, catalogue: Catalogue, names: Mapping[str, Any]) -> None:
        self.kinds, self.towns, self.patterns = catalogue.kinds, catalogue.towns, names["patterns"]
        self.written = [name for name, kind in self.kinds.items() if kind.written]
        self.suppliers = names["suppliers"]
        self.parts = {part: names[part].split() for part in ("people", "adjectives", "nouns", "streets")}

    def place(
        self, name: str, style: str, random: Random, hint: str | None = None, brand_share: float = BRAND_SHARE
    ) -> Place:
        """`hint` is a category that the place must have."""
        kind = self.kinds[name]
        main = hint or self._category(name, random)
        kinds, categories = {name: 1.0}, [main]
        for _ in range(0 if style in ("single", "none") else random.choice((0, 0, 1, 1, 2, 2, 3, 4, 6))):
            draw = random.random()
            if draw < 0.3 and kind.parent:
                categories.append(self._category(kind.parent, random))
            elif draw > 0.62 and kind.served_by:
                sideline = random.choice(self.written if draw > 0.95 else list(kind.served_by))
                kinds.setdefault(sideline, SIDELINE)
                categories.append(self._category(sideline, random))
            else:
                categories.append(self._category(name, random))
        chain = bool(kind.brands) and style != "none" and random.random() < brand_share
        word = random.choice(kind.words)
        vague = not chain and not hint and kind.parent is not None and random.random() < 0.1
        if vague:  # only its name says what it is
            kinds, categories = {name: 1.0}, [self._category(kind.parent or name, random)]
        telling = vague or style == "none"
        word = kind.words[0] if telling and random.random() < 0.6 else word
        title = random.choice(kind.brands) if chain else self._name(word, telling, random)
        categories = [] if style == "none" else list(dict.fromkeys(categories))
        if random.random() < 0.5:
            categories[1:] = sorted(categories[1:])
        labels = [*categories, word] if word in title else categories
        return Place(title, _styled(categories, style, random), kinds, [label.lower() for label in labels], chain)

    def supplier(self, name: str, style: str, random: Random) -> Place:
        """A business that serves the trade, not its customers: a "Bowling supply store" is no bowling alley."""
        trade = _TRADE_WORD.sub("", self._category(name, random))
        categories = [f"{trade} {suffix}" for suffix in random.sample(self.suppliers, random.randint(1, 2))]
        title = self._name(random.choice(self.kinds[name].words), False, random)
        return Place(title, _styled(categories, style, random), {name: SUPPLIER}, [], False)

    def _category(self, name: str, random: Random) -> str:
        """The first listed are the commonest."""
        categories = self.kinds[name].categories
        return categories[int(len(categories) * random.random() ** 2.2)]

    def _name(self, word: str, telling: bool, random: Random) -> str:
        pattern: str = random.choice([each for each in self.patterns if "{word}" in each] if telling else self.patterns)
        pools = {
            "person": self.parts["people"],
            "adjective": self.parts["adjectives"],
            "noun": self.parts["nouns"],
            "street": self.parts["streets"],
            "surname": self.towns,
            "town": self.towns,
            "word": [word],
            "initials": [random.choice(("", " & ", ".")).join(random.sample(ascii_uppercase, 2))],
        }
        return re.sub(r"{(\w+)}", lambda slot: random.choice(pools[slot[1]]), pattern)


def borrowing(place: Place, words: str, random: Random) -> Place:
    """The place with the words in its name, in the stead of one that does not say its trade."""
    name = place.name.split()
    name[random.randrange(max(1, len(name) - 1))] = words
    return replace(place, name=" ".join(name), chain=False)


def _styled(categories: list[str], style: str, random: Random) -> list[str]:
    """Callers' vocabularies differ: "Tire shop", "Tires", "tire_shop"."""
    if style == "short":
        return [_TRADE_WORD.sub("", category) for category in random.sample(categories, len(categories))]
    if style == "tagged":
        extras = random.choice(([], ["point_of_interest", "establishment"]))
        return [category.lower().replace(" ", "_") for category in categories] + extras
    return categories


class Numbers:
    """One list's spread of distances and review counts, and which numbers its caller lacks."""

    def __init__(self, random: Random, distances: bool) -> None:
        self.random = random
        self.log_distance = random.uniform(math.log(400), math.log(30_000)) + 4 * (random.random() < 0.03)
        self.spread = random.uniform(0.6, 1.7)
        self.log_reviews = random.uniform(2.5, 5.2) + 3 * (random.random() < 0.05)
        self.absent = [1.0 if random.random() < 0.06 else random.choice((0, 0, 0.03, 0.1)) for _ in range(3)]
        self.absent[0] = self.absent[0] if distances else 1.0

    def candidate(self, number: int, place: Place) -> Candidate:
        random = self.random
        distance = 0.0 if random.random() < 0.005 else random.lognormvariate(self.log_distance, self.spread)
        reviews = int(random.lognormvariate(self.log_reviews + 0.7 * place.chain, 1.6))
        rating = min(5.0, random.gauss(4.4 - 0.35 * place.chain, 0.35 + 0.8 / math.sqrt(reviews + 1)))
        rating = round(random.uniform(0, 5) if random.random() < 0.07 else max(rating, 1.0), 1)
        known = [random.random() >= absent for absent in self.absent]
        return Candidate(
            str(number),
            place.name,
            place.categories,
            distance if known[0] else None,
            rating if known[1] and (reviews or random.random() < 0.3) else None,
            reviews if known[2] else None,
        )
